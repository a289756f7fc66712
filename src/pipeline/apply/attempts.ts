import { LEASE_MS } from "../../domain/decide/record.ts";
import { statusAfter, type Aftermath } from "../../domain/decide/sighting.ts";
import type { Entry } from "../../domain/ledger/entry.ts";
import { succeeded } from "../../domain/ledger/result.ts";
import { sameServed } from "../../domain/snapshot.ts";
import { targetKey } from "../../domain/target.ts";
import { readMany, type Known } from "../readings.ts";
import { conclude, readBack, type Ended, type Open } from "./outcomes.ts";
import type { Run } from "./run.ts";
import { paired, twinsOf } from "./twins.ts";

/** Writes each attempt that this run has just pushed in `known.state`, reads it back, and commits the outcomes. */
export async function carryOut(run: Run, known: Known): Promise<void> {
  const attempts = known.state.entries.filter((entry) => entry.type === "attempt");
  const switchOffs: Ended[] = [];
  for (const attempt of attempts.filter(({ switch_off }) => switch_off))
    switchOffs.push(await send(run, known, attempt));
  await conclude(run, switchOffs);

  const set: Ended[] = [];
  const applied: string[] = [];
  let stopped: Open | undefined;
  for (const attempt of attempts.filter(({ switch_off }) => !switch_off)) {
    if (stopped !== undefined) {
      set.push(
        unsent(attempt, `${stopped.request_id}, of the same set, was not applied, so the set stopped half-way.`),
      );
      continue;
    }
    const ended = await send(run, known, attempt);
    const [status] = statusAfter(attempt, ended.aftermath);
    if (status === "applied") applied.push(attempt.request_id);
    if (!succeeded({ status })) {
      stopped = attempt;
      ended.aftermath.alreadyApplied = [...builtinMembers(known.state.entries, attempt), ...applied];
    }
    set.push(ended);
  }
  await conclude(run, set);
}

/** The built-in provider's share of a set went in with the attempts. */
function builtinMembers(entries: Entry[], { submission: { commit } }: Open): string[] {
  return entries.flatMap((entry) => {
    if (entry.type !== "outcome" || entry.status !== "applied" || entry.submission.commit !== commit) return [];
    return entry.switch_off || sameServed(entry.before ?? {}, entry.observed ?? {}) ? [] : (entry.request_id ?? []);
  });
}

function unsent(attempt: Open, message: string): Ended {
  const receipt: Aftermath["receipt"] = { execution: "not_attempted", provider_request_id: null, replies: [], message };
  return { attempt, aftermath: { receipt, readBack: new Error(message) } };
}

async function send(run: Run, known: Known, attempt: Open): Promise<Ended> {
  const { ports } = run;
  const provider = await ports.providers.at(known.policy, attempt.target);
  const written = new Set(known.state.head.attempts.map(({ target }) => targetKey(target)));
  const twins = twinsOf(known.policy, attempt).filter((twin) => !written.has(targetKey(twin)));
  const earlier = await readMany(ports, known.policy, twins);
  // Past half of the lease, another run could settle the attempt while this write is still on its way.
  const sendBy = Date.parse(attempt.lease_until) - LEASE_MS / 2;
  const obstacle = () => (ports.clock() > sendBy ? "Half of the attempt's lease had passed." : undefined);
  const late = obstacle();
  if (late !== undefined) return unsent(attempt, late);

  ports.progress(`Writing ${targetKey(attempt.target)}`);
  const receipt = await provider.write(attempt.calls, obstacle);
  const aftermath = { receipt, ...(await readBack(run, known, attempt, { sent: receipt.execution !== "refused" })) };
  const later = await readMany(ports, known.policy, statusAfter(attempt, aftermath)[0] === "applied" ? twins : []);
  return { attempt, aftermath, twins: paired(attempt.provider?.type ?? "", twins, earlier, later) };
}
