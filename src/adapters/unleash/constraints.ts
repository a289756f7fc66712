import { canonicalSet } from "../../domain/canonical-flag.ts";
import type { Condition, Json, Scalar } from "../../runtime/flag.ts";
import { refuse } from "../mapping/plan.ts";
import { compact } from "../mapping/unmodelled.ts";
import type { Constraint } from "./shapes.ts";

const OPERATORS = [
  ["in", "IN"],
  ["not_in", "NOT_IN"],
  ["starts_with", "STR_STARTS_WITH"],
  ["ends_with", "STR_ENDS_WITH"],
  ["lt", "NUM_LT"],
  ["lte", "NUM_LTE"],
  ["gt", "NUM_GT"],
  ["gte", "NUM_GTE"],
  ["version_eq", "SEMVER_EQ"],
  ["version_lt", "SEMVER_LT"],
  ["version_gt", "SEMVER_GT"],
  ["before", "DATE_BEFORE"],
  ["after", "DATE_AFTER"],
] as const;

/** SDKs compare a date with this field, whichever one the constraint names. */
const TIME_FIELD = "currentTime";
const MAX_VALUE_LENGTH = 100;

/** The condition that holds exactly when the constraint does, if there is one. */
export function conditionOf(constraint: Constraint): Condition | undefined {
  const { contextName: attribute, values = [], value, inverted = false } = constraint;
  const op = OPERATORS.find(([, operator]) => operator === constraint.operator)?.[0];
  if (op === undefined || !values.every(isPlainValue)) return undefined;
  if (op === "in" || op === "not_in") {
    return { attribute, op: (op === "in") === inverted ? "not_in" : "in", values: canonicalSet(values) };
  }
  if (inverted) return undefined;
  if (op === "starts_with" || op === "ends_with") {
    return constraint.caseInsensitive ? undefined : { attribute, op, values: canonicalSet(values) };
  }
  if (typeof value !== "string" || value.trim() === "") return undefined;
  switch (op) {
    case "before":
    case "after":
      if (attribute !== TIME_FIELD || Number.isNaN(Date.parse(value))) return undefined;
      return { attribute, op, value: new Date(value).toISOString() };
    case "version_eq":
    case "version_lt":
    case "version_gt":
      return { attribute, op, value };
    default:
      return Number.isFinite(Number(value)) ? { attribute, op, value: Number(value) } : undefined;
  }
}

/** The condition whose matches an inverted constraint keeps out. */
export function excludedBy(constraint: Constraint): Condition | undefined {
  return constraint.inverted ? conditionOf({ ...constraint, inverted: false }) : undefined;
}

export function constraintOf(condition: Condition): Constraint {
  if ("segment" in condition) {
    refuse(
      `Unleash can use the segment "${condition.segment}" only to let its members into a rule or the allowlist.`,
      "Write the segment's conditions out.",
    );
  }
  const { attribute: contextName, op } = condition;
  const operator =
    OPERATORS.find(([ours]) => ours === op)?.[1] ??
    refuse(`Unleash has no operator like ${op}.`, "Use version_lt or version_gt with the neighbouring version.");
  if ("values" in condition) return { contextName, operator, values: condition.values.map(writableValue) };
  if ((op === "before" || op === "after") && contextName !== TIME_FIELD) {
    refuse(`Unleash compares dates only with ${TIME_FIELD}, not ${contextName}.`, `Use the attribute ${TIME_FIELD}.`);
  }
  return { contextName, operator, values: [], value: String(condition.value) };
}

/** In full, in one spelling, for `unmodelled`. */
export function describeConstraints(constraints: Constraint[]): Json[] {
  return canonicalSet(
    constraints.map(({ contextName, operator, values = [], value, inverted, caseInsensitive }) =>
      compact({
        contextName,
        operator,
        values: canonicalSet(values),
        value: value ?? undefined,
        inverted: inverted || undefined,
        caseInsensitive: caseInsensitive || undefined,
      }),
    ),
  );
}

// SDKs trim the values and drop the empty ones.
function isPlainValue(value: string): boolean {
  return value !== "" && value === value.trim();
}

function writableValue(value: Scalar): string {
  if (typeof value !== "string") {
    refuse(`Unleash compares text only, and ${value} is a ${typeof value}.`, `Write it as "${value}".`);
  }
  if (!isPlainValue(value) || value.length > MAX_VALUE_LENGTH) {
    refuse(
      `Unleash cannot compare with ${JSON.stringify(value)}.`,
      `Use 1 to ${MAX_VALUE_LENGTH} characters, with no space at either end.`,
    );
  }
  return value;
}
