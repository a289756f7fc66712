import { sightingOf } from "../../domain/decide/sighting.ts";
import type { Entry } from "../../domain/ledger/entry.ts";
import { append } from "../../domain/ledger/reduce.ts";
import { isOutside, providerOf } from "../../domain/policy/policy.ts";
import type { Target } from "../../domain/served.ts";
import { distinctTargets, targetKey } from "../../domain/target.ts";
import { isoTime } from "../../domain/time.ts";
import { readMany, segmentsIn, type Known } from "../readings.ts";
import type { Run } from "./run.ts";

/**
 * Takes a first reading of each outside segment that these entries' flags use. Without one, `drift` could not tell that
 * it was edited. One that cannot be read now is left for `drift` to begin on.
 */
export async function watchSegments({ ports, writer }: Run, { policy, state }: Known): Promise<void> {
  const unseen = distinctTargets(state.entries.flatMap(segmentsUsed)).filter(
    (target) => isOutside(policy, target) && state.occupant(target) === undefined,
  );
  if (unseen.length === 0) return;
  const readings = await readMany(ports, policy, unseen);
  await writer.transact(async ({ ledger }) => {
    await ledger.loadAround(unseen);
    const draft = ledger.state.fork();
    for (const target of unseen.filter((each) => draft.occupant(each) === undefined)) {
      const reading = readings.get(targetKey(target));
      if (reading === undefined || reading instanceof Error) continue;
      const sighting = sightingOf(draft, target, providerOf(policy, target), reading);
      if (sighting) append(draft, sighting, isoTime(ports.clock()));
    }
    return { draft, value: undefined };
  });
}

function segmentsUsed(entry: Entry): Target[] {
  if (entry.type === "attempt") return segmentsIn(entry.target, entry.wanted);
  const applied = entry.type === "outcome" && entry.status === "applied";
  return applied && entry.target && entry.observed ? segmentsIn(entry.target, entry.observed) : [];
}
