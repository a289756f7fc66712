import { canonicalConditions, canonicalSet } from "../../domain/canonical-flag.ts";
import type { Condition, Json, Scalar } from "../../runtime/flag.ts";
import { refuse } from "../mapping/plan.ts";
import { compact } from "../mapping/unmodelled.ts";
import type { Clause } from "./shapes.ts";
import { USER } from "./state.ts";

const OPERATORS = [
  ["in", "in"],
  ["not_in", "in"],
  ["starts_with", "startsWith"],
  ["ends_with", "endsWith"],
  ["lt", "lessThan"],
  ["lte", "lessThanOrEqual"],
  ["gt", "greaterThan"],
  ["gte", "greaterThanOrEqual"],
  ["version_eq", "semVerEqual"],
  ["version_lt", "semVerLessThan"],
  ["version_gt", "semVerGreaterThan"],
  ["before", "before"],
  ["after", "after"],
] as const;

export const SEGMENT_MATCH = "segmentMatch";
/** `plan` for a user's attribute, `organization:plan` for another kind's. A leading slash would make it a path. */
const ATTRIBUTE = /^(?:(?!user:)(?<kind>[\w.-]+):)?(?!kind$)(?<name>[^/:][^:]*)$/;

const NOT_IN_NOTE = "In LaunchDarkly, a context that lacks the attribute does not match not_in.";

export function notesOn(conditions: Condition[]): string[] {
  return conditions.some(({ op }) => op === "not_in") ? [NOT_IN_NOTE] : [];
}

/** The conditions for all the clauses, or nothing if one has no counterpart. */
export function conditionsOf(clauses: Clause[]): Condition[] | undefined {
  const conditions = clauses.map(conditionOf);
  return conditions.every((condition) => condition !== undefined) ? canonicalConditions(conditions) : undefined;
}

function conditionOf(clause: Clause): Condition | undefined {
  const { values, negate, contextKind = USER } = clause;
  const only = values.length === 1 ? values[0] : undefined;
  if (clause.op === SEGMENT_MATCH) {
    return typeof only === "string" ? { op: negate ? "not_in_segment" : "in_segment", segment: only } : undefined;
  }
  const attribute = contextKind === USER ? clause.attribute : `${contextKind}:${clause.attribute}`;
  const op = OPERATORS.find(([, theirs]) => theirs === clause.op)?.[0];
  if (op === undefined || ATTRIBUTE.exec(attribute)?.groups?.name !== clause.attribute) return undefined;
  if (op === "in" || op === "not_in") {
    return values.every(isScalar) ? { attribute, op: negate ? "not_in" : "in", values } : undefined;
  }
  if (negate) return undefined;
  switch (op) {
    case "starts_with":
    case "ends_with":
      return values.every((value) => typeof value === "string") ? { attribute, op, values } : undefined;
    case "version_eq":
    case "version_lt":
    case "version_gt":
      return typeof only === "string" ? { attribute, op, value: only } : undefined;
    case "before":
    case "after": {
      const time = typeof only === "number" || typeof only === "string" ? new Date(only) : undefined;
      return time && !Number.isNaN(time.getTime()) ? { attribute, op, value: time.toISOString() } : undefined;
    }
    default:
      return typeof only === "number" ? { attribute, op, value: only } : undefined;
  }
}

function isScalar(value: Json): value is Scalar {
  return typeof value !== "object";
}

export function clauseOf(condition: Condition): Clause {
  if ("segment" in condition) {
    const negate = condition.op === "not_in_segment";
    return { attribute: SEGMENT_MATCH, op: SEGMENT_MATCH, values: [condition.segment], negate };
  }
  const op =
    OPERATORS.find(([ours]) => ours === condition.op)?.[1] ??
    refuse(
      `LaunchDarkly has no operator like ${condition.op}.`,
      "Use version_lt or version_gt with the neighbouring version.",
    );
  const { kind = USER, name } = ATTRIBUTE.exec(condition.attribute)?.groups ?? {};
  if (name === undefined) {
    refuse(
      `"${condition.attribute}" does not name an attribute in LaunchDarkly.`,
      'Write a user\'s attribute as "plan", and that of another kind of context as "organization:plan".',
    );
  }
  return { contextKind: kind, attribute: name, op, values: valuesOf(condition), negate: condition.op === "not_in" };
}

function valuesOf(condition: Exclude<Condition, { segment: string }>): Json[] {
  if ("values" in condition) return condition.values;
  return [condition.op === "before" || condition.op === "after" ? Date.parse(condition.value) : condition.value];
}

export function segmentsIn(rules: { clauses: Clause[] }[]): string[] {
  const clauses = rules.flatMap((rule) => rule.clauses).filter(({ op }) => op === SEGMENT_MATCH);
  return clauses.flatMap(({ values }) => values.filter((value) => typeof value === "string"));
}

/** In full, in one spelling, for `unmodelled`. */
export function describeClauses(clauses: Clause[]): Json[] {
  return canonicalSet(
    clauses.map(({ contextKind = USER, attribute, op, values, negate }) =>
      compact({ contextKind, attribute, op, values: canonicalSet(values), negate: negate || undefined }),
    ),
  );
}

export function keysCondition(keys: string[]): Condition[] {
  return keys.length === 0 ? [] : [{ attribute: "key", op: "in", values: canonicalSet(keys) }];
}

/** Takes out the first list of user keys, which LaunchDarkly holds as individual targets. */
export function splitKeys(conditions: Condition[]): { keys: string[]; rest: Condition[] } {
  for (const condition of conditions) {
    if (condition.op !== "in" || condition.attribute !== "key" || condition.values.length === 0) continue;
    const keys = condition.values;
    if (keys.every((key) => typeof key === "string"))
      return { keys, rest: conditions.filter((each) => each !== condition) };
  }
  return { keys: [], rest: conditions };
}
