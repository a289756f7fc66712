import type { Assignment, Outcome } from "../conversation/outcome.ts";
import { CAUSES } from "../conversation/state.ts";
import { REASONS } from "../evaluate.ts";
import * as is from "../shape.ts";
import { HOUR_MS } from "../time.ts";
import { Moments } from "./statistics.ts";
import { METRICS, Tally, type Metric } from "./tally.ts";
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
  /** Outcomes of a conversation that was already counted. Only its first one counts. */
  repeated: number;
  metric: Metric;
  alpha: number;
  lifetimeHours: number;
  flags: FlagReport[];
}

const optionsShape = is.fields({
  metric: is.optional(is.oneOf(...METRICS)),
  alpha: is.optional(is.expecting("between 0 and 1", (value) => typeof value === "number" && value > 0 && value < 1)),
  lifetimeHours: is.optional(is.amount),
});

const outcomeShape = is.fields({
  format: is.oneOf(1),
  conversationId: is.text,
  decidedAt: is.time,
  closedAt: is.nullable(is.time),
  resolvedWithoutHuman: is.truth,
  turns: is.amount,
  totalCostUsd: is.amount,
  toolErrors: is.amount,
  cameBack: is.nullable(is.truth),
  toolKilled: is.truth,
  flags: is.recordOf(
    is.fields({
      value: is.anyJson,
      on: is.truth,
      reason: is.oneOf(...REASONS, "provider", "provider_error"),
      rule: is.nullable(is.text),
      percentage: is.nullable(is.percentage),
      revision: is.nullable(is.text),
      converted: is.nullable(is.oneOf(...CAUSES)),
    }),
  ),
});

/** Compares variants over a stream of outcomes. It keeps totals and the ids that it has seen, not the outcomes. */
export class Comparison {
  readonly #options: CompareOptions;
  readonly #tallies = new Map<string, Tally>();
  readonly #ids = new Set<string>();
  readonly #livedMs = new Moments();
  #repeated = 0;
  #lastMs = -Infinity;

  /** Throws a TypeError that names an option which is not valid. */
  constructor(options: CompareOptions = {}) {
    is.assertShape(optionsShape, options, "options");
    this.#options = options;
    if (options.flag !== undefined) this.#tallies.set(options.flag, new Tally());
  }

  /** Counts one parsed line. If that is not an outcome, it counts nothing and throws a TypeError that names the field. */
  add(outcome: unknown): void {
    is.assertShape<Outcome>(outcomeShape, outcome, "outcome");
    if (this.#ids.size === this.#ids.add(outcome.conversationId).size) {
      this.#repeated++;
      return;
    }
    const decidedMs = Date.parse(outcome.decidedAt);
    const lastMs = outcome.closedAt ? Date.parse(outcome.closedAt) : decidedMs;
    if (outcome.closedAt) this.#livedMs.add(lastMs - decidedMs);
    this.#lastMs = Math.max(this.#lastMs, lastMs);
    for (const [flag, assignment] of Object.entries<Assignment>(outcome.flags)) {
      let tally = this.#tallies.get(flag);
      if (!tally && this.#options.flag === undefined) this.#tallies.set(flag, (tally = new Tally()));
      tally?.add(outcome, assignment, decidedMs);
    }
  }

  /** The comparison so far. It may be read as often as wanted. */
  report(): ComparisonReport {
    const { metric = "resolvedWithoutHuman", alpha = 0.05 } = this.#options;
    const { lifetimeHours = Math.max(24, this.#livedMs.mean / HOUR_MS) } = this.#options;
    const conversations = this.#ids.size;
    const flags = [...this.#tallies].map(([flag, { seen, allowlisted, ineligible, cohorts }]) => ({
      flag,
      absent: conversations - seen,
      allowlisted,
      ineligible,
      cohorts: [...cohorts.values()]
        .flat()
        .sort((one, other) => one.firstMs - other.firstMs)
        .map((cohort) => judge(cohort, { metric, alpha, lifetimeHours, lastMs: this.#lastMs })),
    }));
    return { conversations, repeated: this.#repeated, metric, alpha, lifetimeHours, flags };
  }
}

/** Compares each flag's variants with its fallback, by revision and rule. */
export function compareVariants(outcomes: Iterable<Outcome>, options?: CompareOptions): ComparisonReport {
  const comparison = new Comparison(options);
  for (const outcome of outcomes) comparison.add(outcome);
  return comparison.report();
}
