import type { Condition } from "./flag.ts";
import { cached } from "./record.ts";
import { timeMs } from "./time.ts";
import { compareVersions, parseVersion } from "./version.ts";

export type AttributeCondition = Extract<Condition, { attribute: string }>;

const LONGEST_SCANNED_LIST = 16;
const setOf = cached((values: readonly unknown[]) => new Set(values));
const versionOf = cached((condition: { value: string }) => parseVersion(condition.value));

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
      return typeof actual === "number" && actual < condition.value;
    case "lte":
      return typeof actual === "number" && actual <= condition.value;
    case "gt":
      return typeof actual === "number" && actual > condition.value;
    case "gte":
      return typeof actual === "number" && actual >= condition.value;
    case "version_eq":
      return versionOrder(actual, condition) === 0;
    case "version_lt":
      return versionOrder(actual, condition) < 0;
    case "version_lte":
      return versionOrder(actual, condition) <= 0;
    case "version_gt":
      return versionOrder(actual, condition) > 0;
    case "version_gte":
      return versionOrder(actual, condition) >= 0;
    case "before":
      return typeof actual === "string" && timeMs(actual) < Date.parse(condition.value);
    case "after":
      return typeof actual === "string" && timeMs(actual) > Date.parse(condition.value);
  }
}

function isAmong(values: readonly unknown[], actual: unknown): boolean {
  return values.length > LONGEST_SCANNED_LIST ? setOf(values).has(actual) : values.includes(actual);
}

/** NaN, which fails every comparison, when the attribute is not a version. */
function versionOrder(actual: unknown, condition: { value: string }): number {
  const version = typeof actual === "string" ? parseVersion(actual) : undefined;
  const stated = versionOf(condition);
  return version && stated ? compareVersions(version, stated) : NaN;
}
