import type { Change } from "../change.ts";
import { listed, type Problem } from "../finding.ts";
import { lifecycleProblems, type Setting } from "../policy/lifecycle.ts";
import { environmentOf } from "../policy/policy.ts";
import type { Target } from "../served.ts";
import { sameServed, serving } from "../snapshot.ts";
import { samePlace, targetKey } from "../target.ts";
import type { Decision } from "./decision.ts";
import type { Live, World } from "./world.ts";

const UNRECORDED_EDIT: Problem = {
  code: "archive-too-early",
  message: "It has changed there since the ledger last read it, and conversations from before then may be running.",
  fix: "Record that with flagwright drift, and wait for them to end.",
  at: ["operation"],
};

/** What else an outside provider changes with a write. Most writes stay in their own environment. */
export function reachOf(
  { request, everywhere }: Pick<Change, "request" | "everywhere">,
  live: Live | undefined,
): Target[] {
  const { dependents = [], siblings = [] } = live ?? {};
  if (everywhere) return [...dependents, ...siblings];
  return dependents.filter((each) => samePlace(each, request.target));
}

/** The same flag in the other live environments, if the change archives it there. */
function archivedTwins({ request, touched, after }: Change, policy: Setting["policy"]): Target[] {
  const twins = touched.filter((each) => each.name === request.target.name && environmentOf(policy, each)?.live);
  return after.archived ? twins : [];
}

/** Why it cannot be told whether an archive is due in another environment. */
export function unreadElsewhere(change: Change, { policy, live }: World): string[] {
  const readings = archivedTwins(change, policy).map((target) => live.get(targetKey(target)));
  return readings.flatMap((reading) => (reading instanceof Error ? reading.message : []));
}

/** An archive that spans environments is too early if it would be in any live one. */
export function earlyElsewhere(change: Change, setting: Setting, live: World["live"]): Problem[] {
  return archivedTwins(change, setting.policy).flatMap((target) => {
    const known = setting.state.snapshot(target);
    const reading = live.get(targetKey(target));
    if (reading instanceof Error) return [];
    const before = reading === undefined ? known : serving(known, reading.served);
    if (before.flag === undefined || before.archived) return [];
    const there = { ...change, request: { ...change.request, target }, before };
    const problems = lifecycleProblems(there, { ...setting, codeUses: undefined });
    return (problems.length > 0 || sameServed(known, before) ? problems : [UNRECORDED_EDIT]).map((problem) => ({
      ...problem,
      message: `It would be archived in ${target.environment} too. ${problem.message}`,
    }));
  });
}

/** The first of two changes to one flag would move the other's environment, which would then fail half-way. */
export function overlaps(decisions: Decision[]): [Decision[], Problem][] {
  const groups = Map.groupBy(decisions, ({ change }) => {
    const { project, type, name } = change?.request.target ?? {};
    return `${project} ${type} ${name}`;
  });
  return [...groups.values()].flatMap((group): [Decision[], Problem][] => {
    const environments = [...new Set(group.map(({ change }) => change?.request.target.environment ?? ""))];
    if (environments.length < 2 || !group.some(({ change }) => change?.everywhere)) return [];
    const message = `This is changed in ${listed(environments, "and")}, and the provider makes one of those changes in every environment.`;
    return [
      [group, { code: "same-flag-twice", message, fix: "Keep one, and propose what is left once it is applied." }],
    ];
  });
}
