import type { Condition } from "./flag.ts";
import { cached } from "./record.ts";
import { timeMs } from "./time.ts";
import { compareVersions } from "./version.ts";

export type AttributeCondition = Extract<Condition, { attribute: string }>;

const LONGEST_SCANNED_LIST = 16;
const setOf = cached((values: readonly unknown[]) => new Set(values));

/** Whether an attribute's value passes a condition. */
export function passes(condition: AttributeCondition, actual: unknown): boolean {
  switch (condition.op) {
    case "in":
      return isAmong(condition.values, actual);
    case "not_in":
      return !isAmong(condition.values, actual);
    case "starts_with":
      return typeof actual === "string" && condition.values.some((value) => actual.startsWith(value));
    case "ends_with":
      return typeof actual === "string" && condition.values.some((value) => actual.endsWith(value));
    case "lt":
    case "version_lt":
      return order(actual, condition) < 0;
    case "lte":
    case "version_lte":
      return order(actual, condition) <= 0;
    case "gt":
    case "version_gt":
      return order(actual, condition) > 0;
    case "gte":
    case "version_gte":
      return order(actual, condition) >= 0;
    case "version_eq":
      return order(actual, condition) === 0;
    case "before":
      return typeof actual === "string" && timeMs(actual) < Date.parse(condition.value);
    case "after":
      return typeof actual === "string" && timeMs(actual) > Date.parse(condition.value);
  }
}

function isAmong(values: readonly unknown[], actual: unknown): boolean {
  return values.length > LONGEST_SCANNED_LIST ? setOf(values).has(actual) : values.includes(actual);
}

/** NaN, which fails every comparison, when the attribute is not a number or a version as the condition is. */
function order(actual: unknown, { value }: { value: number | string }): number {
  if (typeof value === "number") return typeof actual === "number" ? actual - value : NaN;
  return typeof actual === "string" ? compareVersions(actual, value) : NaN;
}
