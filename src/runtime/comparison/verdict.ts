import type { Json } from "../flag.ts";
import { intervalBetween, isSplitOff, type Interval } from "./statistics.ts";
import { byMetric, isRate, type Cohort, type Counts, type Metric, type Side } from "./tally.ts";

export interface Warning {
  code: "split_mismatch" | "split_unknown" | "too_early" | "contaminated";
  message: string;
}

export interface SideReport extends Counts {
  value: Json;
  means: Record<Metric, number | null>;
}

export interface VariantReport extends SideReport {
  differences: Record<Metric, Interval | null>;
  /** Which side did better on the chosen metric, or null without evidence. */
  winner: "variant" | "fallback" | null;
}

export interface CohortReport extends Pick<Cohort, "revision" | "rule" | "percentage"> {
  fallback: SideReport | null;
  variants: VariantReport[];
  warnings: Warning[];
}

export interface Standard {
  metric: Metric;
  alpha: number;
  lifetimeHours: number;
}

const MOST_CONTAMINATED = 0.05;

/** `hours` is the time from the cohort's first conversation to the latest outcome. */
export function judge(cohort: Cohort, standard: Standard, hours: number): CohortReport {
  const { firstMs: _, fallback, ...key } = cohort;
  const warnings = warningsFor(cohort, standard, hours);
  const isSound = warnings.every(({ code }) => code === "contaminated");
  const alpha = standard.alpha / cohort.variants.size;
  const variants = [...cohort.variants.values()].map((side) => {
    const differences = byMetric((metric) =>
      fallback ? intervalBetween(side.moments[metric], fallback.moments[metric], alpha) : null,
    );
    const interval = isSound && differences[standard.metric];
    const winner = interval && fallback ? winnerBy(standard.metric, interval, [side, fallback]) : null;
    return { ...describe(side), differences, winner };
  });
  return { ...key, fallback: fallback ? describe(fallback) : null, variants, warnings };
}

function describe({ value, counts, moments }: Side): SideReport {
  return { value, ...counts, means: byMetric((metric) => (moments[metric].count ? moments[metric].mean : null)) };
}

function winnerBy(metric: Metric, { low, high }: Interval, sides: Side[]): VariantReport["winner"] {
  // A retreat removes the long conversations of one side only. They could have moved a rate by their share, and an
  // unbounded mean by any amount.
  const lost = sum(sides, ({ converted, killed, compared }) => (converted + killed) / (converted + killed + compared));
  const doubt = lost === 0 || isRate(metric) ? lost : Infinity;
  if (low <= doubt && high >= -doubt) return null;
  return low > 0 === (metric === "resolvedWithoutHuman") ? "variant" : "fallback";
}

function warningsFor(cohort: Cohort, { lifetimeHours }: Standard, hours: number): Warning[] {
  const { percentage } = cohort;
  const variants = [...cohort.variants.values()];
  const sides = cohort.fallback ? [...variants, cohort.fallback] : variants;
  const on = sum(variants, everyone);
  const total = sum(sides, everyone);
  const contaminated = Math.max(...sides.map(({ counts }) => changed(counts) / everyone(counts)));
  const warnings: Warning[] = [];
  const warn = (code: Warning["code"], message: string) => warnings.push({ code, message });

  if (percentage === null) warn("split_unknown", "With no percentage, the split may not be random.");
  else if (isSplitOff(on, total, percentage)) {
    warn("split_mismatch", `${on} of ${total} got a variant, not ${percentage}%. Look for lost outcomes.`);
  }
  if (hours < lifetimeHours) {
    warn("too_early", `${hours.toFixed(1)} hours have passed; a conversation lives ${lifetimeHours.toFixed(1)}.`);
  }
  if (contaminated > MOST_CONTAMINATED) {
    warn("contaminated", `${(contaminated * 100).toFixed(1)}% of one side changed midway. Slow the rollout.`);
  }
  return warnings;
}

function changed({ converted, killed, toolKilled }: Counts): number {
  return converted + killed + toolKilled;
}

function everyone(counts: Counts): number {
  return counts.compared + counts.open + changed(counts);
}

function sum(sides: Side[], of: (counts: Counts) => number): number {
  return sides.reduce((total, { counts }) => total + of(counts), 0);
}
