import type { Condition, Flag, Rule, Segment } from "../runtime/flag.ts";
import { canonicalJson } from "./canonical-json.ts";

/** Sorted and without repeats, so that two spellings of one set are equal. */
export function canonicalSet<T>(items: readonly T[]): T[] {
  if (items.length < 2) return [...items];
  const byText = new Map(items.map((item) => [canonicalJson(item), item]));
  return [...byText].sort(([one], [other]) => (one < other ? -1 : 1)).map(([, item]) => item);
}

function canonicalCondition(condition: Condition): Condition {
  switch (condition.op) {
    case "in":
    case "not_in":
      return { ...condition, values: canonicalSet(condition.values) };
    case "starts_with":
    case "ends_with":
      return { ...condition, values: canonicalSet(condition.values) };
    case "before":
    case "after":
      return { ...condition, value: new Date(condition.value).toISOString() };
    default:
      return condition;
  }
}

export function canonicalConditions(conditions: readonly Condition[]): Condition[] {
  return canonicalSet(conditions.map(canonicalCondition));
}

export function canonicalRule(rule: Rule): Rule {
  return { ...rule, when: canonicalConditions(rule.when) };
}

export function canonicalSegment(segment: Segment): Segment {
  const conditions = canonicalConditions(segment.conditions);
  return { match: conditions.length === 1 ? "all" : segment.match, conditions };
}

/** Sets are sorted. Rules keep their order, which decides who is served. */
export function canonicalFlag(flag: Flag): Flag {
  return {
    ...flag,
    exclude: canonicalConditions(flag.exclude),
    prerequisites: canonicalSet(flag.prerequisites),
    allowlist: canonicalConditions(flag.allowlist),
    rules: flag.rules.map(canonicalRule),
  };
}
