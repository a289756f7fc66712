import type { Condition, Flag } from "../runtime/flag.ts";
import { sameJson } from "./canonical-json.ts";
import { serves, type Change } from "./change.ts";
import { endOfRollout } from "./effect.ts";
import { counted, listed } from "./finding.ts";
import { environmentOf } from "./policy/policy.ts";
import type { Selected } from "./policy/rules.ts";
import type { PolicyFile } from "./policy/schema.ts";
import { sameServed } from "./snapshot.ts";

export const RISK_LEVELS = ["high", "medium", "low"] as const;

export interface Risk {
  level: (typeof RISK_LEVELS)[number];
  reasons: string[];
  /** A limit on who is served that this change takes away. */
  openings: Opening[];
}

export interface Opening {
  where: string;
  dropped: Condition[];
  /** No condition is left. */
  everyone: boolean;
}

/** From the real diff and the policy, never from the proposer's words. */
export function riskOf(change: Change, rules: readonly Selected[], policy: PolicyFile): Risk {
  const { before, after, subjects, touched, narrows } = change;
  const openings = openingsOf(change);
  const widens = serves(change) && !narrows && !sameServed(before, after);
  const marked = rules.filter(({ rule }) => rule.high_risk);
  const tags = [...new Set(marked.flatMap((each) => each.subjects.flatMap((subject) => subject.tags)))];
  const reached = (flag: Flag | undefined) => flag !== undefined && endOfRollout(flag) === 100;
  const high = [
    ...(subjects.some(({ kind }) => kind === "permission") ? ["it changes a permission flag"] : []),
    ...(marked.length > 0 ? [tags.length > 0 ? `tagged ${listed(tags, "and")}` : "policy marks it so"] : []),
    ...(openings.length > 0 ? ["it drops a limit on who is served"] : []),
    ...(widens && before.flag && !reached(before.flag) && reached(after.flag) ? ["it reaches 100%"] : []),
    ...(widens && after.metadata?.writes_data ? ["the flag guards writes"] : []),
    ...(change.effects.length > 0 ? ["the provider adds a side effect"] : []),
  ];
  const others =
    touched.length > 0
      ? [`it changes ${counted(touched.length, "other flag or segment", "other flags and segments")}`]
      : [];
  if (!subjects.some(({ target }) => environmentOf(policy, target)?.live))
    return { level: "low", reasons: ["the environment is not live"], openings };
  if (high.length > 0) return { level: "high", reasons: [...high, ...others], openings };
  if (widens || others.length > 0)
    return {
      level: "medium",
      reasons: [...(widens ? ["it changes what live traffic is served"] : []), ...others],
      openings,
    };
  return {
    level: "low",
    reasons: [sameServed(before, after) ? "nothing that is served changes" : "it only takes the variant away"],
    openings,
  };
}

function openingsOf({ before, after, narrows }: Change): Opening[] {
  if (narrows) return [];
  const subject = (condition: Condition) => ("segment" in condition ? condition.segment : condition.attribute);
  const droppedFrom = (was: Condition[], is: Condition[]) =>
    was.filter((old) => !is.some((kept) => subject(kept) === subject(old)));
  const openings = (after.flag?.rules ?? []).flatMap((rule): Opening[] => {
    const old = before.flag?.rules.find(({ id }) => id === rule.id);
    const everyone = rule.when.length === 0 && !sameJson(old?.when, []) && before.flag !== undefined;
    const dropped = droppedFrom(old?.when ?? [], rule.when);
    return everyone || dropped.length > 0 ? [{ where: `The rule ${rule.id}`, dropped, everyone }] : [];
  });
  const exclusions = droppedFrom(before.flag?.exclude ?? [], after.flag?.exclude ?? []);
  const [was, is] = [before.segment, after.segment];
  const loosened =
    was?.match !== "all" || is === undefined
      ? []
      : is.match === "any"
        ? was.conditions
        : droppedFrom(was.conditions, is.conditions);
  return [
    ...openings,
    ...(exclusions.length > 0 ? [{ where: "The list of exclusions", dropped: exclusions, everyone: false }] : []),
    ...(loosened.length > 0 ? [{ where: "The segment", dropped: loosened, everyone: false }] : []),
  ];
}
