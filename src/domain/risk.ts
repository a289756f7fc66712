import type { Condition, Flag, Segment } from "../runtime/flag.ts";
import { sameJson } from "./canonical-json.ts";
import { serves, widens, type Change } from "./change.ts";
import { endOfRollout } from "./effect.ts";
import { counted, listed } from "./finding.ts";
import { environmentOf } from "./policy/policy.ts";
import type { Selected } from "./policy/rules.ts";
import type { PolicyFile } from "./policy/schema.ts";
import { isKilled, killedBy, sameServed } from "./snapshot.ts";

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
  /** Nothing is left that picks anyone out. */
  everyone: boolean;
  /** The conditions that are left then, which only leave some out. */
  only: Condition[];
  exclusion?: true;
  /** The dropped conditions were all required, and now any one condition is enough. */
  loosened?: true;
}

/** From the real diff and the policy, never from the proposer's words. */
export function riskOf(change: Change, rules: readonly Selected[], policy: PolicyFile): Risk {
  const { before, after, subjects, touched } = change;
  const openings = openingsOf(change);
  const widening = widens(change);
  const marked = rules.filter(({ rule }) => rule.high_risk);
  const tags = [...new Set(marked.flatMap((each) => each.subjects.flatMap((subject) => subject.tags)))];
  const reached = (flag: Flag | undefined) => flag !== undefined && endOfRollout(flag) === 100;
  const high = [
    ...(subjects.some(({ kind }) => kind === "permission") ? ["it changes a permission flag"] : []),
    ...(marked.length > 0 ? [tags.length > 0 ? `tagged ${listed(tags, "and")}` : "policy marks it so"] : []),
    ...(openings.length > 0 ? ["it drops a limit on who is served"] : []),
    ...(widening && before.flag && !reached(before.flag) && reached(after.flag) ? ["it reaches 100%"] : []),
    ...(widening && after.metadata?.writes_data ? ["the flag guards writes"] : []),
    ...(killedBy(before).some((name) => !killedBy(after).includes(name)) ? ["it lifts a kill"] : []),
    ...(change.effects.length > 0 ? ["the provider adds a side effect"] : []),
  ];
  const others =
    touched.length > 0
      ? [
          `it changes ${counted(touched.length, touched.every(({ type }) => type === "flag") ? "other flag" : "dependent")}`,
        ]
      : [];
  if (!subjects.some(({ target }) => environmentOf(policy, target)?.live))
    return { level: "low", reasons: ["the environment is not live"], openings };
  if (high.length > 0) return { level: "high", reasons: [...high, ...others], openings };
  const kills =
    (isKilled(after) && !isKilled(before)) || killedBy(after).some((name) => !killedBy(before).includes(name));
  const medium = [
    ...(widening ? ["it changes what live traffic is served"] : []),
    ...(kills && !serves(change) ? ["it puts a kill in force"] : []),
    ...(before.metadata?.expires_at && !after.metadata?.expires_at ? ["it makes the flag permanent"] : []),
    ...others,
  ];
  if (medium.length > 0) return { level: "medium", reasons: medium, openings };
  return {
    level: "low",
    reasons: [sameServed(before, after) ? "nothing that is served changes" : "it only takes the variant away"],
    openings,
  };
}

const isNegative = ({ op }: Condition) => op === "not_in" || op === "not_in_segment";

/** The conditions that have no successor: none with the same test on the same attribute or segment. */
function droppedFrom(was: Condition[], is: Condition[]): Condition[] {
  const test = (condition: Condition) =>
    `${condition.op} ${"segment" in condition ? condition.segment : condition.attribute}`;
  return was.filter((old) => !is.some((kept) => test(kept) === test(old)));
}

/** For a list of conditions that must all hold. `was` is undefined where the list is new. */
function openingIn(where: string, was: Condition[] | undefined, is: Condition[]): Opening[] {
  const dropped = droppedFrom(was ?? [], is);
  const everyone = is.every(isNegative) && (was === undefined || dropped.length > 0);
  return everyone || dropped.length > 0 ? [{ where, dropped, everyone, only: everyone ? is : [] }] : [];
}

function openingsOf({ before, after, narrows }: Change): Opening[] {
  if (narrows || after.archived) return [];
  const exclusions = droppedFrom(before.flag?.exclude ?? [], after.flag?.exclude ?? []);
  return [
    ...(after.flag?.rules ?? []).flatMap(({ id, when, percentage }) => {
      const old = before.flag?.rules.find((rule) => rule.id === id);
      return old === undefined && percentage === 0 ? [] : openingIn(`The rule ${id}`, old?.when, when);
    }),
    ...alternatives("The allowlist", before.flag?.allowlist ?? [], after.flag?.allowlist ?? []),
    ...(exclusions.length > 0
      ? [{ where: "The flag", dropped: exclusions, everyone: false, only: [], exclusion: true as const }]
      : []),
    ...(before.segment && after.segment ? segmentOpenings(before.segment, after.segment) : []),
  ];
}

/** For a list of conditions of which any one is enough. */
function alternatives(where: string, was: Condition[], is: Condition[]): Opening[] {
  return is
    .filter((condition) => !was.some((old) => sameJson(old, condition)))
    .flatMap((condition) => openingIn(where, undefined, [condition]));
}

function segmentOpenings(was: Segment, is: Segment): Opening[] {
  const where = "The segment";
  if (is.match === "all") return openingIn(where, was.match === "all" ? was.conditions : undefined, is.conditions);
  if (was.match === "any") return alternatives(where, was.conditions, is.conditions);
  return [
    { where, dropped: was.conditions, everyone: false, only: [], loosened: true },
    ...alternatives(where, [], is.conditions),
  ];
}
