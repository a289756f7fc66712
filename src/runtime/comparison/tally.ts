import { canonicalText } from "../canonical.ts";
import type { Assignment, Outcome } from "../conversation/outcome.ts";
import type { Json } from "../flag.ts";
import { ensure } from "../record.ts";
import { Moments } from "./statistics.ts";

export const METRICS = ["resolvedWithoutHuman", "turns", "totalCostUsd", "toolErrors", "cameBack"] as const;
export type Metric = (typeof METRICS)[number];

export const isRate = (metric: Metric): boolean => metric === "resolvedWithoutHuman" || metric === "cameBack";

export function byMetric<T>(make: (metric: Metric) => T): Record<Metric, T> {
  return Object.fromEntries(METRICS.map((metric) => [metric, make(metric)])) as Record<Metric, T>;
}

/** Each conversation that got a value is in exactly one of these. Only `compared` ones enter the means. */
export interface Counts {
  compared: number;
  open: number;
  converted: number;
  killed: number;
  toolKilled: number;
}

export interface Side {
  value: Json;
  counts: Counts;
  moments: Record<Metric, Moments>;
}

/** Conversations that one revision and rule split by chance. Pooling several would mix unlike populations. */
export interface Cohort extends Pick<Assignment, "revision" | "rule" | "percentage"> {
  firstMs: number;
  fallback?: Side;
  variants: Map<unknown, Side>;
}

/** All that a comparison keeps about one flag. */
export interface Tally {
  seen: number;
  allowlisted: number;
  ineligible: number;
  /** By revision. */
  cohorts: Map<string | null, Cohort[]>;
}

export function newTally(): Tally {
  return { seen: 0, allowlisted: 0, ineligible: 0, cohorts: new Map() };
}

const IN_THE_SAMPLE: Assignment["reason"][] = ["in_slice", "out_of_slice", "provider"];

export function tally(totals: Tally, outcome: Outcome, assignment: Assignment, decidedMs: number): void {
  const { reason } = assignment;
  totals.seen++;
  if (IN_THE_SAMPLE.includes(reason)) count(sideOf(totals, assignment, decidedMs), outcome, assignment);
  else totals[reason === "allowlist" ? "allowlisted" : "ineligible"]++;
}

function sideOf(totals: Tally, { revision, rule, percentage, on, value }: Assignment, decidedMs: number): Side {
  const cohorts = ensure(totals.cohorts, revision, (): Cohort[] => []);
  let cohort = cohorts.find((known) => known.rule === rule && known.percentage === percentage);
  if (!cohort) cohorts.push((cohort = { revision, rule, percentage, firstMs: decidedMs, variants: new Map() }));
  cohort.firstMs = Math.min(cohort.firstMs, decidedMs);
  const newSide = (): Side => ({
    value,
    counts: { compared: 0, open: 0, converted: 0, killed: 0, toolKilled: 0 },
    moments: byMetric(() => new Moments()),
  });
  if (!on) return (cohort.fallback ??= newSide());
  return ensure(cohort.variants, typeof value === "object" ? canonicalText(value) : value, newSide);
}

function count({ counts, moments }: Side, outcome: Outcome, { converted }: Assignment): void {
  if (converted) counts[converted === "kill_switch" || converted === "force_off" ? "killed" : "converted"]++;
  else if (outcome.toolKilled) counts.toolKilled++;
  else if (!outcome.closedAt) counts.open++;
  else {
    counts.compared++;
    for (const metric of METRICS) {
      const value = outcome[metric];
      if (value !== null) moments[metric].add(Number(value));
    }
  }
}
