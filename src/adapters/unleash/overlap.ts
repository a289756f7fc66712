import { sameJson } from "../../domain/canonical-json.ts";
import type { Condition } from "../../runtime/flag.ts";
import type { Fit, Layout } from "./layout.ts";

/**
 * In the model the first rule that matches decides. In Unleash, someone outside a strategy's percentage goes on to the
 * next. These are the rules for which the two differ.
 */
export function leakingRules({ rules, everyoneElse }: Layout): string[] {
  return rules.flatMap(({ id, fit }, at) => {
    const later = [...rules.slice(at + 1), everyoneElse].flatMap((entry) => entry?.fit ?? []);
    return fit && later.some((other) => canAdmitThoseLeftOut(fit, other)) ? [id] : [];
  });
}

export function leakNote(id: string): string {
  return `Someone whom rule "${id}" leaves out can still be served by a later strategy: Unleash tries them all.`;
}

function canAdmitThoseLeftOut(rule: Fit, later: Fit): boolean {
  if (rule.percentage === 100 || later.percentage === 0) return false;
  if (rule.when.some((one) => later.when.some((other) => rulesOut(one, other) || rulesOut(other, one)))) return false;
  const sameBuckets = sameJson(rule.bucketing, later.bucketing) && rule.bucketing?.stickiness !== "random";
  return !sameBuckets || later.percentage > rule.percentage;
}

function rulesOut(one: Condition, other: Condition): boolean {
  if (one.op !== "in" || (other.op !== "in" && other.op !== "not_in") || one.attribute !== other.attribute)
    return false;
  return one.values.every((value) => other.values.includes(value) === (other.op === "not_in"));
}
