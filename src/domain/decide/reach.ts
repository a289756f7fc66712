import type { Change } from "../change.ts";
import { listed, type Problem } from "../finding.ts";
import { groupBy } from "../group-by.ts";
import { lifecycleProblems, type Setting } from "../policy/lifecycle.ts";
import { environmentOf } from "../policy/policy.ts";
import type { Target } from "../served.ts";
import { placeKey } from "../target.ts";
import type { Decision } from "./decision.ts";
import type { Live } from "./world.ts";

/** What else an outside provider changes with a write. Most writes stay in their own environment. */
export function reachOf(
  { request, everywhere }: Pick<Change, "request" | "everywhere">,
  live: Live | undefined,
): Target[] {
  const { dependents = [], siblings = [] } = live ?? {};
  if (everywhere) return [...dependents, ...siblings];
  return dependents.filter((each) => placeKey(each) === placeKey(request.target));
}

/** An archive that spans environments is too early if it would be in any live one that the ledger knows. */
export function earlyElsewhere(change: Change, world: Setting): Problem[] {
  const { request, touched, after } = change;
  const twins = touched.filter((each) => each.name === request.target.name && environmentOf(world.policy, each)?.live);
  return (after.archived ? twins : []).flatMap((target) => {
    const before = world.state.snapshot(target);
    if (before.flag === undefined) return [];
    const there = { ...change, request: { ...request, target }, before };
    return lifecycleProblems(there, { ...world, codeUses: undefined }).map((problem) => ({
      ...problem,
      message: `It would be archived in ${target.environment} too. ${problem.message}`,
    }));
  });
}

/** The first of two changes to one flag would move the other's environment, which would then fail half-way. */
export function overlaps(decisions: Decision[]): [Decision[], Problem][] {
  const groups = groupBy(decisions, ({ change }) => {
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
