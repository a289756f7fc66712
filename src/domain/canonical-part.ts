import type { Condition, Rule, Segment } from "../runtime/flag.ts";
import { canonicalConditions, canonicalRule, canonicalSegment, canonicalSet } from "./canonical-flag.ts";
import type { Part, WrittenCondition, WrittenRule } from "./part.ts";
import { canonicalMoment } from "./time.ts";

function conditionFrom(written: WrittenCondition): Condition {
  switch (written.op) {
    case "equals":
    case "not_equals":
      return { attribute: written.attribute, op: written.op === "equals" ? "in" : "not_in", values: [written.value] };
    case "before":
    case "after":
      return { ...written, value: canonicalMoment(written.value) ?? written.value };
    default:
      return written;
  }
}

export function conditionsFrom(written: readonly WrittenCondition[] = []): Condition[] {
  return canonicalConditions(written.map(conditionFrom));
}

export function ruleFrom(written: WrittenRule): Rule {
  return canonicalRule({ ...written, when: (written.when ?? []).map(conditionFrom) });
}

export function segmentFrom({ match = "all", conditions = [] }: Part): Segment {
  return canonicalSegment({ match, conditions: conditions.map(conditionFrom) });
}

/** `Data Retention` and `data-retention` are one tag. */
export function canonicalTag(tag: string): string {
  return tag
    .trim()
    .toLowerCase()
    .replace(/[\s-]+/g, "_");
}

/** Two parts that mean the same are equal in this form. Keys that are not a part's pass through. */
export function canonicalPart<Written extends Part>(part: Written): Written {
  return {
    ...part,
    ...(part.rule && { rule: ruleFrom(part.rule) }),
    ...(part.rules && { rules: part.rules.map(ruleFrom) }),
    ...(part.allowlist && { allowlist: conditionsFrom(part.allowlist) }),
    ...(part.exclude && { exclude: conditionsFrom(part.exclude) }),
    ...(part.conditions && segmentFrom(part)),
    ...(part.prerequisites && { prerequisites: canonicalSet(part.prerequisites) }),
    ...(part.tags && { tags: canonicalSet(part.tags.map(canonicalTag)) }),
    ...(part.tools && { tools: canonicalSet(part.tools) }),
    ...(part.guards && { guards: canonicalSet(part.guards) }),
    ...(part.expires_at && { expires_at: canonicalMoment(part.expires_at) }),
  };
}
