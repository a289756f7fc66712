import { counted, quoted } from "../domain/finding.ts";
import type { ComparisonReport, FlagReport } from "../runtime/comparison/comparison.ts";
import type { Interval } from "../runtime/comparison/statistics.ts";
import { isRate, METRICS, type Counts, type Metric } from "../runtime/comparison/tally.ts";
import type { CohortReport, SideReport, VariantReport } from "../runtime/comparison/verdict.ts";
import { strong, type Block } from "./page.ts";

export const METRIC_NAMES: Record<Metric, string> = {
  resolvedWithoutHuman: "Resolved without a person",
  turns: "Turns",
  totalCostUsd: "Total cost",
  toolErrors: "Tool errors",
  cameBack: "Came back",
};

const COUNT_NAMES: [keyof Counts, string][] = [
  ["compared", "Compared"],
  ["open", "Still open"],
  ["converted", "Converted"],
  ["killed", "Killed"],
  ["toolKilled", "Lost a tool"],
];

const amount = (value: number) =>
  value.toLocaleString(
    "en-US",
    Math.abs(value) < 100
      ? { minimumSignificantDigits: value === 0 ? 1 : 3, maximumSignificantDigits: 3 }
      : { maximumFractionDigits: 0 },
  );

export function meanText(metric: Metric, mean: number | null | undefined): string {
  if (mean === null || mean === undefined) return "–";
  return isRate(metric) ? `${(mean * 100).toFixed(1)}%` : `${metric === "totalCostUsd" ? "$" : ""}${amount(mean)}`;
}

function signed(metric: Metric, value: number): string {
  return `${value < 0 ? "-" : "+"}${meanText(metric, Math.abs(value)).replace("%", "")}`;
}

/** The difference, and its interval. */
export function differenceTexts(metric: Metric, interval: Interval | null): [string, string] {
  if (interval === null) return ["", "too few to tell"];
  return [
    `${signed(metric, interval.difference)}${isRate(metric) ? " points" : ""}`,
    `${signed(metric, interval.low)} to ${signed(metric, interval.high)}`,
  ];
}

export function confidenceText({ alpha }: ComparisonReport): string {
  return `${Number((100 - alpha * 100).toPrecision(6))}% interval`;
}

export function cohortTitle({ revision, rule, percentage }: CohortReport): string {
  const parts = [revision === null ? "no revision" : `revision ${revision}`, rule && `rule ${rule}`];
  return [...parts, percentage !== null && `${percentage}%`].filter(Boolean).join(", ");
}

export function verdictText(variant: VariantReport, { fallback }: CohortReport, metric: Metric): string {
  const [name, by] = [quoted(variant.value), METRIC_NAMES[metric].toLowerCase()];
  if (fallback === null) return `Nobody got the fallback, so there is nothing to compare ${name} with.`;
  const verdicts = { variant: `The variant ${name} wins`, fallback: `The fallback wins over ${name}` };
  return `${variant.winner ? verdicts[variant.winner] : `No winner between ${name} and the fallback`} (metric: ${by}).`;
}

export function countsTable({ fallback, variants }: CohortReport): { header: string[]; rows: string[][] } {
  const row = (label: string, side: SideReport) => [
    `${label} ${quoted(side.value)}`,
    ...COUNT_NAMES.map(([key]) => String(side[key])),
  ];
  return {
    header: ["Conversations", ...COUNT_NAMES.map(([, name]) => name)],
    rows: [...variants.map((side) => row("variant", side)), ...(fallback ? [row("fallback", fallback)] : [])],
  };
}

export function apartText({ absent, allowlisted, ineligible }: FlagReport): string {
  return `Outside every cohort: ${allowlisted} allowlisted, ${ineligible} ineligible, ${absent} begun without the flag.`;
}

export function methodText({ conversations }: ComparisonReport): string {
  return `${counted(conversations, "conversation")}. A difference is the variant less the fallback. The intervals hold however often you look.`;
}

export function comparisonBlocks(report: ComparisonReport): Block[] {
  const flags = report.flags.flatMap((flag): Block[] => [
    ...flag.cohorts.flatMap((cohort) => cohortBlocks(report, flag, cohort)),
    ...(flag.cohorts.length === 0 ? [{ heading: [`${flag.flag}: no conversation is in the sample`] }] : []),
    { paragraph: [apartText(flag)] },
  ]);
  return [
    ...(flags.length > 0 ? flags : [{ paragraph: ["No outcome has a flag."] }]),
    { footnote: [methodText(report)] },
  ];
}

function cohortBlocks(report: ComparisonReport, { flag }: FlagReport, cohort: CohortReport): Block[] {
  const table = (header: string[], rows: string[][]): Block => ({
    table: header,
    rows: rows.map((cells) => cells.map((cell) => [cell])),
  });
  const variantBlocks = (variant: VariantReport): Block[] => [
    { alert: variant.winner ? "tip" : "note", lines: [[strong(verdictText(variant, cohort, report.metric))]] },
    table(
      ["Metric", "Variant", "Fallback", "Difference", confidenceText(report)],
      METRICS.map((metric) => [
        METRIC_NAMES[metric],
        meanText(metric, variant.means[metric]),
        meanText(metric, cohort.fallback?.means[metric]),
        ...differenceTexts(metric, variant.differences[metric]),
      ]),
    ),
  ];
  const warnings = cohort.warnings.map(({ code, message }) => [`${code}: ${message}`]);
  const { header, rows } = countsTable(cohort);
  return [
    { heading: [`${flag}: ${cohortTitle(cohort)}`] },
    ...(warnings.length > 0 ? [{ alert: "warning" as const, lines: warnings }] : []),
    ...cohort.variants.flatMap(variantBlocks),
    table(header, rows),
  ];
}
