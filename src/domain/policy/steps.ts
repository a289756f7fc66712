import { isRollback, type Change } from "../change.ts";
import { EVERYONE, inherited, movesOf } from "../effect.ts";
import type { Problem } from "../finding.ts";
import type { TargetRecord } from "../ledger/state.ts";
import { isTransient } from "../snapshot.ts";
import { durationMs } from "../time.ts";
import { stepWindowOf } from "./policy.ts";
import type { Selected } from "./rules.ts";

const rounded = (points: number) => Math.round(points * 1000) / 1000;

/**
 * A step is measured from the farthest point of the window, so that small ones cannot add up to a big one. It counts
 * while the flag is off too, or a flag could be raised in the dark and then switched on.
 */
export function oversteps(
  { rule, label, subjects }: Selected,
  change: Change,
  record: TargetRecord | undefined,
  now: number,
): Problem[] {
  const limit = rule.max_percentage_step;
  const born = change.before.flag === undefined;
  if (limit === undefined || change.switchOff || isRollback(change.request)) return [];
  // A kill switch or an operational flag is born at 100%, and is not being rolled out.
  if (born && !isTransient(change.after.metadata)) return [];
  const window = stepWindowOf(rule);
  const recent = inherited(record?.steps ?? [], change.before, change.after).filter(
    ({ at }) => now - Date.parse(at) < durationMs(window),
  );
  const guardsAccess = subjects.some(({ kind }) => kind === "permission");
  return movesOf(change.before, change.after).flatMap(({ audience, from, to }) => {
    const rising = to > from;
    if (!rising && !guardsAccess) return [];
    const past = recent.filter((step) => step.audience === audience).map((step) => step.from);
    const start = rising ? Math.min(from, ...past) : Math.max(from, ...past);
    if (rounded(Math.abs(to - start)) <= limit) return [];
    const bound = rounded(rising ? start + limit : start - limit);
    const room = rising ? bound > from : bound < from;
    const what = audience === EVERYONE ? "The rollout" : `The rule ${audience}`;
    const earlier = start === from ? "" : `, and was at ${start}% within the last ${window}`;
    return {
      code: "step-too-large",
      message: `${what} goes from ${from}% to ${to}%${earlier}; policy allows ${limit} points in ${window} (${label}).`,
      fix: room
        ? `Request ${bound}% or ${rising ? "less" : "more"}.`
        : "Wait until the earlier steps leave the window.",
      at: ["requested", change.request.requested.rule ? "rule" : "percentage"],
    };
  });
}
