import { sameJson } from "../../domain/canonical-json.ts";
import { sightingOf, type TimedReading } from "../../domain/decide/sighting.ts";
import type { Attempt } from "../../domain/ledger/entry.ts";
import { append } from "../../domain/ledger/reduce.ts";
import type { LedgerState } from "../../domain/ledger/state.ts";
import { environmentsOf, type Policy } from "../../domain/policy/policy.ts";
import type { Target } from "../../domain/served.ts";
import { killedBy, sameServed } from "../../domain/snapshot.ts";
import { targetKey } from "../../domain/target.ts";
import type { Readings } from "../readings.ts";

/** The same flag or segment in another environment, as read on either side of a write. */
export interface Twin {
  target: Target;
  provider: string;
  before: TimedReading;
  after: TimedReading;
}

/** Services keep a flag's existence, archive and prerequisites, and some keep segments, for all environments at once. */
export function twinsOf(policy: Policy, { target, before, wanted }: Attempt): Target[] {
  const shared = ({ archived, flag }: Attempt["before"]) => [archived === true, flag?.prerequisites ?? null];
  if (target.type === "flag" && sameJson(shared(before), shared(wanted))) return [];
  return environmentsOf(policy)
    .filter(({ project, environment }) => project === target.project && environment !== target.environment)
    .map(({ environment }) => ({ ...target, environment }));
}

/** A twin that could not be read is left for `drift` to find. */
export function paired(provider: string, targets: Target[], earlier: Readings, later: Readings): Twin[] {
  return targets.flatMap((target) => {
    const [before, after] = [earlier.get(targetKey(target)), later.get(targetKey(target))];
    return before && after && !(before instanceof Error) && !(after instanceof Error)
      ? { target, provider, before, after }
      : [];
  });
}

/** What changed before our write is drift. What changed with it is its side effect, which the card showed. */
export function recordTwin(draft: LedgerState, { target, provider, before, after }: Twin, at: string): void {
  const earlier = draft.record(target) && sightingOf(draft, target, provider, before);
  if (earlier !== undefined) append(draft, earlier, at);
  const effect = sightingOf(draft, target, provider, after);
  if (effect === undefined || sameServed(before.served, after.served)) return;
  // Nobody approved lifting this environment's kill. As drift it stays in force until a person acknowledges it.
  append(draft, killedBy(effect.before).length > 0 ? effect : { ...effect, type: "observation" }, at);
}
