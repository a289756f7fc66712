import { expect, test } from "vitest";
import {
  compareVariants,
  startComparison,
  type Assignment,
  type CompareOptions,
  type Outcome,
} from "../../src/runtime/index.ts";
import { outcomeParser } from "../../src/runtime/loader/index.ts";
import { outcome, times } from "./support/outcomes.ts";

function cohortOf(outcomes: Outcome[], options?: CompareOptions) {
  const cohort = compareVariants(outcomes, options).flags[0]!.cohorts[0]!;
  return { ...cohort, winner: cohort.variants[0]?.winner, codes: cohort.warnings.map(({ code }) => code) };
}

/** The variant resolves 80% to the fallback's 60%, and takes one turn more. */
function clearCase(assignment: Partial<Assignment> = {}): Outcome[] {
  const side = (on: boolean) =>
    times(1000, (at) =>
      outcome(on, { resolvedWithoutHuman: at % 5 < (on ? 4 : 3), turns: (at % 3) + Number(on) }, assignment),
    );
  return [...side(true), ...side(false)];
}

test("every conversation is counted somewhere", () => {
  const report = compareVariants([
    outcome(true, { turns: 2 }),
    outcome(true, { turns: 4, cameBack: true }),
    outcome(true, { turns: 99, closedAt: null }),
    outcome(true, { turns: 99 }, { converted: "safe_point" }),
    outcome(true, { turns: 99, toolKilled: true }, { converted: "force_off" }),
    outcome(false, { toolKilled: true }),
    outcome(true, {}, { reason: "allowlist" }),
    outcome(false, {}, { reason: "excluded" }),
    outcome(false, { flags: {} }),
  ]);

  const variant = { compared: 2, open: 1, converted: 1, killed: 1, means: { turns: 3, cameBack: 1 }, winner: null };
  const cohort = { fallback: { compared: 0, toolKilled: 1, means: { turns: null } }, variants: [variant] };
  expect(report).toMatchObject({
    conversations: 9,
    flags: [{ absent: 1, allowlisted: 1, ineligible: 1, cohorts: [cohort] }],
  });
});

test("revisions and rules are compared apart, oldest first, and one object is one variant in any key order", () => {
  const { cohorts } = compareVariants([
    outcome(true, { decidedAt: "2027-03-02T00:00:00Z" }, { revision: "2" }),
    outcome(true, {}, { value: { a: 1, b: 2 } }),
    outcome(true, {}, { value: { b: 2, a: 1 } }),
    outcome(true, {}, { rule: "paying" }),
  ]).flags[0]!;

  expect(cohorts).toMatchObject([
    { revision: "1", rule: null, variants: [{ compared: 2 }] },
    { revision: "1", rule: "paying" },
    { revision: "2", rule: null },
  ]);
});

test("a flag that no outcome has is reported as absent", () => {
  expect(compareVariants([outcome(true)], { flag: "constructor" }).flags).toMatchObject([
    { flag: "constructor", absent: 1, cohorts: [] },
  ]);
});

test("the winner is named by the chosen metric, in its better direction", () => {
  expect(cohortOf(clearCase())).toMatchObject({ winner: "variant", codes: [] });
  expect(cohortOf(clearCase(), { metric: "turns" }).winner).toBe("fallback");
  expect(cohortOf(clearCase(), { metric: "totalCostUsd" }).winner).toBeNull();
  expect(cohortOf(clearCase(), { metric: "cameBack" }).winner).toBeNull();
});

test.for([
  ["split_mismatch", clearCase({ percentage: 40 }), {}],
  ["split_unknown", clearCase({ percentage: null, reason: "provider" }), {}],
  ["too_early", clearCase(), { lifetimeHours: 72 }],
  ["too_early", clearCase().map((one) => ({ ...one, closedAt: "2027-03-01T00:10:00Z" })), {}],
] as const)("%s withholds the winner", ([code, outcomes, options]) => {
  expect(cohortOf([...outcomes], options)).toMatchObject({ winner: null, codes: [code] });
});

test("a retreat that takes away one side's failures makes no winner", () => {
  const side = (on: boolean) =>
    times(5000, (at) => {
      const isHard = at % 10 === 0;
      return outcome(
        on,
        { resolvedWithoutHuman: !isHard, turns: isHard ? 9 : 2 },
        { converted: on && isHard ? "safe_point" : null },
      );
    });
  const outcomes = [...side(true), ...side(false)];

  expect(cohortOf(outcomes).variants[0]!.differences.resolvedWithoutHuman!.low).toBeGreaterThan(0);
  expect(cohortOf(outcomes)).toMatchObject({ winner: null, codes: ["contaminated"] });
  expect(cohortOf(outcomes, { metric: "turns" }).winner).toBeNull();
});

test.for([{ alpha: 5 }, { alpha: NaN }, { metric: "joy" }, { lifetimeHours: -1 }])(
  "the option %j is refused by name",
  (options) => {
    expect(() => startComparison(options as CompareOptions)).toThrow(Object.keys(options)[0]);
  },
);

test.for([
  [[], "outcome must be an object, but is []."],
  [{ ...outcome(true), format: 2 }, "outcome.format must be 1, but is 2."],
  [{ ...outcome(true), turns: "3" }, 'outcome.turns must be a number from 0, but is "3".'],
  [{ ...outcome(true), totalCostUsd: undefined }, "outcome.totalCostUsd must be a number from 0, but is missing."],
  [outcome(true, { closedAt: "2027-13-01T00:00:00Z" }), "outcome.closedAt must be an RFC 3339 time"],
  [outcome(true, {}, { percentage: 500 }), "outcome.flags.flow.percentage must be from 0 to 100, but is 500."],
] as const)("a bad line names its cause: %#", ([line, message]) => {
  expect(() => outcomeParser()(line)).toThrow(message);
});

test("a conversation that comes twice is refused, and no other is", () => {
  const parse = outcomeParser();
  for (let index = 0; index < 100_000; index++) parse(outcome(true, { conversationId: `conv-${index}` }));

  for (const id of ["conv-0", "conv-777", "conv-99999"]) {
    expect(() => parse(outcome(false, { conversationId: id }))).toThrow(`"${id}" came before`);
  }
});
