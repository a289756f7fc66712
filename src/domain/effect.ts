import type { Condition, Flag, Rule } from "../runtime/flag.ts";
import { isRecord } from "../runtime/record.ts";
import { canonicalJson, sameJson } from "./canonical-json.ts";
import type { Served } from "./served.ts";
import { sameServed } from "./snapshot.ts";

/**
 * Whether `after` can only take the variant away: each conversation keeps its value or gets the fallback. It is proved
 * from the structure, so it may say no to a change that narrows, but never yes to one that does not.
 */
export function onlyTakesAway(before: Served, after: Served): boolean {
  const [was, is] = [before.flag, after.flag];
  if (was === undefined || is === undefined || before.archived !== after.archived) return false;
  if (sameServed(before, after)) return true;
  // Where the fallback is `true`, taking the variant away turns people on.
  if (was.fallback === true || !sameJson(was.fallback, is.fallback)) return false;
  const switched = { ...was, enabled: is.enabled };
  return (
    (was.enabled || !is.enabled) &&
    sameJson(before.unmodelled, after.unmodelled) &&
    // Rules that we do not model could catch whoever falls out of ours.
    (before.unmodelled === undefined ? narrows(switched, is) : onlyLowers(switched, is, before.unmodelled))
  );
}

function narrows(was: Flag, is: Flag): boolean {
  const oneVariant = [...was.rules, ...is.rules].every((rule) => rule.variant === undefined);
  return (
    sameJson(was.variant, is.variant) &&
    was.prerequisites.every((name) => is.prerequisites.includes(name)) &&
    anyImplies(was.exclude, is.exclude) &&
    anyImplies(is.allowlist, was.allowlist) &&
    // Whoever leaves the allowlist or a rule falls to a later rule, which must not serve them something else.
    (oneVariant || sameJson(was.allowlist, is.allowlist)) &&
    (slicesShrink(was, is) || (oneVariant && oneRuleNarrows(was, is)))
  );
}

function onlyLowers(was: Flag, is: Flag, unmodelled: NonNullable<Served["unmodelled"]>): boolean {
  const { rules, percentage, exclude, allowlist } = is;
  // Exclusions do not come before these.
  const excludesAll = !("targets" in unmodelled || "release_plans" in unmodelled);
  const oneVariant = rules.every((rule) => rule.variant === undefined) && !mayServeOthers(unmodelled);
  return (
    slicesShrink(was, is) &&
    (sameJson(was.exclude, exclude) || (excludesAll && anyImplies(was.exclude, exclude))) &&
    (sameJson(was.allowlist, allowlist) || (oneVariant && anyImplies(allowlist, was.allowlist))) &&
    sameJson({ ...was, rules, percentage, exclude, allowlist }, is)
  );
}

/** Whether what is not modelled could serve another variant. A key that is not known here could. */
function mayServeOthers({ settings, ...rest }: NonNullable<Served["unmodelled"]>): boolean {
  const harmless = ["disabled_strategies", "dependencies", "prerequisites", "notes"];
  const bucketing = ["groupId", "stickiness", "contextKind", "bucketBy", "seed", "variantLast"];
  const set = Object.values(isRecord(settings) ? settings : {}).flatMap((each) =>
    isRecord(each) ? Object.keys(each) : [],
  );
  return Object.keys(rest).some((key) => !harmless.includes(key)) || set.some((key) => !bucketing.includes(key));
}

function slicesShrink(was: Flag, is: Flag): boolean {
  const shape = (flag: Flag) => flag.rules.map((rule) => ({ ...rule, percentage: 0 }));
  return (
    is.percentage <= was.percentage &&
    sameJson(shape(was), shape(is)) &&
    is.rules.every((rule, index) => rule.percentage <= (was.rules[index]?.percentage ?? 0))
  );
}

/** All slices of a flag share one bucket, so a smaller slice lies inside a larger one. */
function oneRuleNarrows(was: Flag, is: Flag): boolean {
  const longer = was.rules.length >= is.rules.length ? was.rules : is.rules;
  const at = longer.findIndex((_, index) => !sameJson(was.rules[index], is.rules[index]));
  const later = longer.slice(at + 1);
  const tail = (rules: Rule[]) => rules.slice(rules.length - later.length);
  if (was.percentage !== is.percentage || !sameJson(tail(was.rules), tail(is.rules))) return false;
  const own = (rules: Rule[]) => rules.slice(at, rules.length - later.length);
  const [[old], [replacement]] = [own(was.rules), own(is.rules)];
  const below = [...later.map((rule) => rule.percentage), is.percentage];
  if (Math.min(was.rules.length, is.rules.length) < longer.length - 1) return false;
  if (old === undefined) return below.every((percentage) => (replacement?.percentage ?? 0) <= percentage);
  return (
    below.every((percentage) => percentage <= old.percentage) &&
    (replacement === undefined ||
      (replacement.percentage <= old.percentage &&
        old.when.every((condition) => replacement.when.some((stricter) => implies(stricter, condition)))))
  );
}

/** Whoever matches any of `some` matches any of `others`. */
function anyImplies(some: Condition[], others: Condition[]): boolean {
  return some.every((condition) => others.some((other) => implies(condition, other)));
}

function implies(one: Condition, other: Condition): boolean {
  if (!("values" in one && "values" in other)) return sameJson(one, other);
  if (one.op !== other.op || one.attribute !== other.attribute) return false;
  const [fewer, more] = one.op === "not_in" ? [other, one] : [one, other];
  const known = new Set(more.values.map(canonicalJson));
  return fewer.values.every((value) => known.has(canonicalJson(value)));
}

export const EVERYONE = "";

/** The rules that someone can reach. The last has the id `EVERYONE`, and is for whoever no narrower one catches. */
export function slicesOf(flag: Flag | undefined): Rule[] {
  const rules = flag?.rules ?? [];
  const catchAll = rules.findIndex((rule) => rule.when.length === 0);
  const last = { when: [], percentage: flag?.percentage ?? 0, ...rules[catchAll], id: EVERYONE };
  return [...(catchAll < 0 ? rules : rules.slice(0, catchAll)), last];
}

function sharesOf(flag: Flag | undefined): Map<string, number> {
  return new Map(slicesOf(flag).map(({ id, percentage }) => [id, percentage]));
}

export interface Move {
  audience: string;
  from: number;
  to: number;
}

/** The audiences whose percentage differs. One without a rule of its own has everyone's. */
export function movesOf(before: Served, after: Served): Move[] {
  const [was, is] = [sharesOf(before.flag), sharesOf(after.flag)];
  const share = (shares: Map<string, number>, audience: string) => shares.get(audience) ?? shares.get(EVERYONE) ?? 0;
  return [...new Set([...was.keys(), ...is.keys()])]
    .map((audience) => ({ audience, from: share(was, audience), to: share(is, audience) }))
    .filter(({ from, to }) => from !== to);
}

/** `steps` as they stand after a change. A new rule's audience has so far come the way that everyone has. */
export function inherited<Step extends Move>(steps: readonly Step[], before: Served, after: Served): Step[] {
  if (!after.flag?.rules.length) return [...steps];
  const was = sharesOf(before.flag);
  const born = [...sharesOf(after.flag).keys()].filter((audience) => !was.has(audience));
  const common = steps.filter(({ audience }) => audience === EVERYONE);
  return [...steps, ...born.flatMap((audience) => common.map((step) => ({ ...step, audience })))];
}

/** 100 or 0 where the rollout has ended, one way or the other. */
export function endOfRollout(flag: Flag): 0 | 100 | undefined {
  const shares = [...sharesOf(flag).values()];
  if (!flag.enabled || shares.every((share) => share === 0)) return 0;
  return shares.every((share) => share === 100) ? 100 : undefined;
}

/** Whether an outside provider may be serving some by rules that the percentages do not show. */
export function servesUnmodelled({ flag, unmodelled = {} }: Served): boolean {
  return flag?.enabled === true && ["rules", "targets", "release_plans"].some((key) => key in unmodelled);
}
