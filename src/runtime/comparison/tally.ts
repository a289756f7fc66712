import { canonicalText } from "../canonical.ts";
import type { Assignment, Outcome } from "../conversation/outcome.ts";
import type { Json } from "../flag.ts";
import { Moments } from "./statistics.ts";

export const METRICS = ["resolvedWithoutHuman", "turns", "totalCostUsd", "toolErrors", "cameBack"] as const;
export type Metric = (typeof METRICS)[number];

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
export class Tally {
  seen = 0;
  allowlisted = 0;
  ineligible = 0;
  readonly cohorts = new Map<string | null, Cohort[]>();

  add(outcome: Outcome, assignment: Assignment, decidedMs: number): void {
    const { reason } = assignment;
    this.seen++;
    if (reason === "allowlist") this.allowlisted++;
    else if (reason !== "in_slice" && reason !== "out_of_slice" && reason !== "provider") this.ineligible++;
    else count(sideOf(this.#cohortOf(assignment, decidedMs), assignment), outcome, assignment);
  }

  #cohortOf({ revision, rule, percentage }: Assignment, decidedMs: number): Cohort {
    let cohorts = this.cohorts.get(revision);
    if (!cohorts) this.cohorts.set(revision, (cohorts = []));
    let cohort = cohorts.find((known) => known.rule === rule && known.percentage === percentage);
    if (!cohort) cohorts.push((cohort = { revision, rule, percentage, firstMs: decidedMs, variants: new Map() }));
    cohort.firstMs = Math.min(cohort.firstMs, decidedMs);
    return cohort;
  }
}

function sideOf(cohort: Cohort, { on, value }: Assignment): Side {
  if (!on) return (cohort.fallback ??= newSide(value));
  const key = typeof value === "object" ? canonicalText(value) : value;
  let side = cohort.variants.get(key);
  if (!side) cohort.variants.set(key, (side = newSide(value)));
  return side;
}

function newSide(value: Json): Side {
  const counts = { compared: 0, open: 0, converted: 0, killed: 0, toolKilled: 0 };
  return { value, counts, moments: byMetric(() => new Moments()) };
}

function count({ counts, moments }: Side, outcome: Outcome, { converted }: Assignment): void {
  if (converted === "kill_switch" || converted === "force_off") counts.killed++;
  else if (converted) counts.converted++;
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
