import type { Outcome } from "../conversation/outcome.ts";
import { demand } from "../demand.ts";
import { ensure, own } from "../record.ts";
import { HOUR_MS } from "../time.ts";
import { Moments } from "./statistics.ts";
import { METRICS, newTally, tally, type Metric, type Tally } from "./tally.ts";
import { judge, type CohortReport } from "./verdict.ts";

export interface CompareOptions {
  /** By default, every flag in the outcomes. */
  flag?: string;
  /** What a winner is named by; choose it before looking. `resolvedWithoutHuman` by default. */
  metric?: Metric;
  /** The chance that a cohort of equal variants ever names a winner. 0.05 by default. */
  alpha?: number;
  /** How long a conversation lives. By default a day, or the closed conversations' mean if that is longer. */
  lifetimeHours?: number;
}

export interface FlagReport {
  flag: string;
  /** Conversations that began without this flag. */
  absent: number;
  allowlisted: number;
  /** Excluded, short of a prerequisite, or begun while the flag was off or its provider failed. */
  ineligible: number;
  /** Oldest first. */
  cohorts: CohortReport[];
}

export interface ComparisonReport {
  conversations: number;
  metric: Metric;
  alpha: number;
  lifetimeHours: number;
  flags: FlagReport[];
}

export interface Comparison {
  /** Once for each conversation. Pass outside data through an `outcomeParser` first. */
  add(outcome: Outcome): void;
  /** The comparison so far. It may be read as often as wanted. */
  report(): ComparisonReport;
}

/** Compares a stream of outcomes, keeping only totals. Throws a TypeError for an option that is not valid. */
export function startComparison(options: CompareOptions = {}): Comparison {
  const { flag: only, metric = "resolvedWithoutHuman", alpha = 0.05 } = options;
  demand(METRICS.includes(metric), `metric must be one of ${METRICS.join(", ")}.`);
  demand(alpha > 0 && alpha < 1, "alpha must be between 0 and 1.");
  demand((options.lifetimeHours ?? 0) >= 0, "lifetimeHours must be 0 or more.");
  const tallies = new Map<string, Tally>(only ? [[only, newTally()]] : []);
  const livedMs = new Moments();
  let conversations = 0;
  let lastMs = 0;

  function add(outcome: Outcome): void {
    conversations++;
    const decidedMs = Date.parse(outcome.decidedAt);
    const endMs = outcome.closedAt ? Date.parse(outcome.closedAt) : decidedMs;
    if (outcome.closedAt) livedMs.add(endMs - decidedMs);
    lastMs = Math.max(lastMs, endMs);
    for (const flag of only ? [only] : Object.keys(outcome.flags)) {
      const assignment = own(outcome.flags, flag);
      if (assignment) tally(ensure(tallies, flag, newTally), outcome, assignment, decidedMs);
    }
  }

  function report(): ComparisonReport {
    const { lifetimeHours = Math.max(24, livedMs.mean / HOUR_MS) } = options;
    const standard = { metric, alpha, lifetimeHours };
    const flags = [...tallies].map(([flag, { seen, cohorts, ...apart }]) => ({
      flag,
      absent: conversations - seen,
      ...apart,
      cohorts: [...cohorts.values()]
        .flat()
        .sort((one, other) => one.firstMs - other.firstMs)
        .map((cohort) => judge(cohort, standard, (lastMs - cohort.firstMs) / HOUR_MS)),
    }));
    return { conversations, ...standard, flags };
  }

  return { add, report };
}

/** Compares each flag's variants with its fallback, by revision and rule. */
export function compareVariants(outcomes: Iterable<Outcome>, options?: CompareOptions): ComparisonReport {
  const comparison = startComparison(options);
  for (const outcome of outcomes) comparison.add(outcome);
  return comparison.report();
}
