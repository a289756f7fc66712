import { expect, test } from "vitest";
import { compareVariants, startComparison, type Metric } from "../../src/runtime/index.ts";
import { seeded } from "./support/configs.ts";
import { outcome, times } from "./support/outcomes.ts";

// The two-sided normal-mixture bound at alpha 0.05 and the variance that it is tuned for, 100, is 30.35209:
// github.com/gostevehoward/confseq at 89ecbfd, test/uniform_boundaries_unittest.cpp. That is this many standard errors.
const REFERENCE_STANDARD_ERRORS = 30.35209 / Math.sqrt(100);

test.for([0, 1e9])("the interval matches the published bound, with costs around %d", (base) => {
  const side = (on: boolean, mean: number, spread: number) =>
    times(1000, (at) => outcome(on, { totalCostUsd: base + mean + (at % 2 ? spread : -spread) }));
  const standardError = Math.sqrt((3 ** 2 + 4 ** 2) / 999);

  const [variant] = compareVariants([...side(true, 12, 3), ...side(false, 10, 4)]).flags[0]!.cohorts[0]!.variants;
  const { difference, low, high } = variant!.differences.totalCostUsd!;

  expect(difference).toBeCloseTo(2, 4);
  expect((high - low) / 2 / standardError).toBeCloseTo(REFERENCE_STANDARD_ERRORS, 5);
});

interface Trial {
  percentage: number;
  rate: number;
  lift: number;
  metric: Metric;
}

/** Made-up traffic of 100 conversations a day for 20 days, read daily and stopped at the first winner. */
function watch(random: () => number, { percentage, rate, lift, metric }: Trial) {
  const comparison = startComparison({ metric });
  const sides = [outcome(false, {}, { percentage }), outcome(true, {}, { percentage })];
  let isWarned = false;
  for (let day = 0; day < 20; day++) {
    for (let count = 0; count < 100; count++) {
      const on = Number(random() * 100 < percentage);
      const next = sides[on]!;
      next.resolvedWithoutHuman = random() < rate + on * lift;
      next.totalCostUsd = Math.exp(Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random()));
      comparison.add(next);
    }
    const { variants, warnings } = comparison.report().flags[0]!.cohorts[0]!;
    isWarned ||= warnings.length > 0;
    if (variants[0]?.winner) return { winner: variants[0].winner, isWarned };
  }
  return { winner: null, isWarned };
}

test.for<Omit<Trial, "lift">>([
  { percentage: 50, rate: 0.7, metric: "resolvedWithoutHuman" },
  { percentage: 5, rate: 0.98, metric: "resolvedWithoutHuman" },
  { percentage: 10, rate: 0.7, metric: "totalCostUsd" },
])("of 1,000 comparisons of equal variants read daily, at most 50 name a winner: %j", (trial) => {
  const random = seeded(11);

  const results = times(1000, () => watch(random, { ...trial, lift: 0 }));

  expect(results.filter(({ winner }) => winner).length).toBeLessThanOrEqual(50);
  expect(results.filter(({ isWarned }) => isWarned).length).toBeLessThanOrEqual(1);
});

test("a planted ten points is found, and never the wrong way round", () => {
  const random = seeded(12);

  const winners = times(
    200,
    () => watch(random, { percentage: 50, rate: 0.7, lift: 0.1, metric: "resolvedWithoutHuman" }).winner,
  );

  expect(winners.filter((winner) => winner === "variant").length).toBeGreaterThanOrEqual(190);
  expect(winners).not.toContain("fallback");
});
