import { canonicalJson } from "../domain/canonical-json.ts";
import type { Target } from "../domain/served.ts";
import { bindingOf, METADATA_KEYS, type Snapshot } from "../domain/snapshot.ts";
import { MONTHS } from "../domain/time.ts";
import type { Condition, Flag, Json, Segment } from "../runtime/flag.ts";

const PHRASES = {
  in: "is one of",
  not_in: "is none of",
  starts_with: "starts with",
  ends_with: "ends with",
  lt: "<",
  lte: "≤",
  gt: ">",
  gte: "≥",
  version_eq: "is version",
  version_lt: "is a version below",
  version_lte: "is a version up to",
  version_gt: "is a version above",
  version_gte: "is a version from",
  before: "is before",
  after: "is after",
};

/** Values keep their JSON spelling, so that `"5"` and `5` read as different as they are. */
export function conditionText(condition: Condition): string {
  if ("segment" in condition) return `${condition.op === "in_segment" ? "in" : "not in"} segment ${condition.segment}`;
  const attribute = /^[A-Za-z_][\w.]*$/.test(condition.attribute)
    ? condition.attribute
    : JSON.stringify(condition.attribute);
  if ("value" in condition) return `${attribute} ${PHRASES[condition.op]} ${JSON.stringify(condition.value)}`;
  const values = condition.values.map((value) => JSON.stringify(value));
  if (values.length > 1) return `${attribute} ${PHRASES[condition.op]} [${values.join(", ")}]`;
  return `${attribute} ${condition.op === "in" ? "is" : condition.op === "not_in" ? "is not" : PHRASES[condition.op]} ${values.join("")}`;
}

function jsonLines(label: string, value: Json): string[] {
  const text = canonicalJson(value);
  return `${label}${text.length <= 80 ? text : JSON.stringify(JSON.parse(text), undefined, 2)}`.split("\n");
}

function flagLines(flag: Flag): string[] {
  return [
    flag.enabled ? "switched on" : "switched OFF: everyone gets the fallback",
    ...flag.exclude.map((condition) => `exclude: ${conditionText(condition)} → fallback`),
    ...flag.prerequisites.map((name) => `only where ${name} is on`),
    ...flag.allowlist.map((condition) => `allowlist: ${conditionText(condition)} → variant`),
    ...flag.rules.map(({ id, when, percentage, variant }) => {
      const served = variant === undefined ? "variant" : canonicalJson(variant);
      return `rule ${id}: ${when.length === 0 ? "EVERYONE" : when.map(conditionText).join(" and ")} → ${served} for ${percentage}%`;
    }),
    `everyone else → variant for ${flag.percentage}%`,
    ...jsonLines("variant: ", flag.variant),
    ...jsonLines("fallback: ", flag.fallback),
  ];
}

export function segmentLines({ match, conditions }: Segment): string[] {
  return [
    `whoever matches ${match === "all" ? "ALL" : "ANY"} of:`,
    ...conditions.map((condition) => `  ${conditionText(condition)}`),
  ];
}

/** The whole of what a target serves, in the order of evaluation. No clause is ever cut. */
export function servedLines({ flag, segment, unmodelled, archived }: Snapshot): string[] {
  return [
    ...(archived ? ["ARCHIVED: applications get the default in their own code"] : []),
    ...(flag ? flagLines(flag) : []),
    ...(segment ? segmentLines(segment) : []),
    ...(unmodelled ? jsonLines("also, in the provider's own terms: ", unmodelled) : []),
  ];
}

export function metadataLines({ metadata }: Snapshot): string[] {
  const known = metadata && { ...metadata, binding: bindingOf(metadata) };
  return METADATA_KEYS.flatMap((key) => (known?.[key] === undefined ? [] : [`${key}: ${JSON.stringify(known[key])}`]));
}

export function targetHeading({ project, environment, name, type }: Target, { revision }: Snapshot): string {
  return `${project} / ${environment} / ${type === "segment" ? "segment " : ""}${name}${revision === null ? "" : `   revision ${revision}`}`;
}

/** `4 Jan 2027, 17:02 UTC`, or the date alone, whatever the machine's time zone. */
export function momentText(moment: string): string {
  const [year, month, day] = moment.slice(0, 10).split("-").map(Number);
  return `${day} ${MONTHS[(month ?? 1) - 1]?.slice(0, 3)} ${year}${moment.includes("T") ? `, ${moment.slice(11, 16)} UTC` : ""}`;
}
