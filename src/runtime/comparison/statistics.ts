/** A running mean and variance, by Welford's method, which stays exact where sums of squares would cancel. */
export class Moments {
  count = 0;
  mean = 0;
  squares = 0;

  add(value: number): void {
    const step = value - this.mean;
    this.mean += step / ++this.count;
    this.squares += step * (value - this.mean);
  }
}

export interface Interval {
  /** The variant's mean less the fallback's. */
  difference: number;
  low: number;
  high: number;
}

const FEWEST_A_SIDE = 30;
const TIGHTEST_AT_A_SIDE = 1000;
const SPLIT_ALPHA = 0.001;
const SPLIT_TIGHTEST_AT = 100;

/**
 * The two-sided normal-mixture boundary: a sum of mean zero whose variance has grown to `variance` stays inside it at
 * all times, except with chance `alpha`. That is what lets someone look every day.
 */
function boundary(variance: number, alpha: number, tightestAt: number): number {
  const level = -2 * Math.log(alpha);
  const spread = tightestAt / (level + Math.log1p(level));
  return Math.sqrt((variance + spread) * (level + Math.log1p(variance / spread)));
}

/** An interval for the difference of two means that holds however often it is read. Null while a side is too small. */
export function intervalBetween(variant: Moments, fallback: Moments, alpha: number): Interval | null {
  const n = variant.count;
  const m = fallback.count;
  if (Math.min(n, m) < FEWEST_A_SIDE) return null;
  // A small side that has not yet met a rare event shows no variance of its own, so the pooled one is a floor.
  const separate = variant.squares / (n - 1) / n + fallback.squares / (m - 1) / m;
  const pooled = ((variant.squares + fallback.squares) / (n + m - 2)) * (1 / n + 1 / m);
  const aSide = (2 * n * m) / (n + m);
  const margin = Math.sqrt(Math.max(separate, pooled) / aSide) * boundary(aSide, alpha, TIGHTEST_AT_A_SIDE);
  const difference = variant.mean - fallback.mean;
  return { difference, low: difference - margin, high: difference + margin };
}

/** Whether `on` of `total` is further from the percentage than chance explains. */
export function isSplitOff(on: number, total: number, percentage: number): boolean {
  const share = percentage / 100;
  return Math.abs(on - total * share) > boundary(total * share * (1 - share), SPLIT_ALPHA, SPLIT_TIGHTEST_AT);
}
