import { FlagdCore } from "@openfeature/flagd-core";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { canonicalJson } from "../../src/domain/canonical-json.ts";
import { evaluate, type Published, type Segment } from "../../src/runtime/index.ts";
import { flagdFile } from "../../src/views/flagd.ts";
import { attributeCondition, context, environment } from "../runtime/support/arbitrary.ts";
import { configAt, flag, switchedAt } from "../runtime/support/configs.ts";

function load(published: Published, options = {}): FlagdCore {
  const flagd = new FlagdCore(undefined, undefined, options);
  flagd.setConfigurations(canonicalJson(flagdFile(published)));
  return flagd;
}

function expectAgreement(published: Published, visits: [string, object][], options = {}): void {
  const flagd = load(published, options);
  for (const [targetingKey, attributes] of visits) {
    const theirs = flagd.resolveAll({ ...attributes, targetingKey });
    const ours = Object.keys(published.flags).map((name) => {
      const { value, on } = evaluate(published, name, targetingKey, { ...attributes });
      return [name, { on, value: flagd.getFlag(name)?.metadata.wrapped ? { value } : value }];
    });
    const served = theirs.map(({ flagKey, value, variant }) => [flagKey, { on: variant !== "fallback", value }]);
    expect(Object.fromEntries(served)).toEqual(Object.fromEntries(ours));
  }
}

const visits = fc.array(fc.tuple(fc.uuid(), context), { minLength: 20, maxLength: 20 });

test.for([{}, { disableDynamicCodeGeneration: true }])(
  "flagd-core agrees on whole environments, with %j",
  async (options) => {
    const property = fc.property(environment, visits, (published, list) => expectAgreement(published, list, options));
    await expect(fc.assert(property, { seed: 4, numRuns: 80 })).resolves.toBeUndefined();
  },
);

test("flagd-core agrees on every operator, whatever the attribute's type", async () => {
  const property = fc.property(attributeCondition, visits, (condition, list) => {
    const segments: Record<string, Segment> = { one: { match: "all", conditions: [condition] } };
    const only = flag({ exclude: [{ op: "not_in_segment", segment: "one" }] });
    expectAgreement(configAt(1, { only }, { segments }), list);
  });
  await expect(fc.assert(property, { seed: 5, numRuns: 600 })).resolves.toBeUndefined();
});

test("a flag that is off or killed serves its fallback, not the caller's default, and names its revision", () => {
  const flagd = load(switchedAt(9, "killed"));

  expect(flagd.resolveBooleanEvaluation("refunds", true)).toMatchObject({
    value: false,
    flagMetadata: { revision: "9" },
  });
  expect(flagd.resolveStringEvaluation("flow", "default").value).toBe("stable");
  expect(flagd.getFlagSetMetadata()).toEqual({ flagSetId: "support/production", version: "1.9" });
});

test("values that flagd has no type for are wrapped in an object", () => {
  const flagd = load(configAt(1, { toolset: flag({ variant: ["search"], fallback: null }) }));

  expect(flagd.resolveObjectEvaluation("toolset", {})).toMatchObject({
    value: { value: ["search"] },
    flagMetadata: { wrapped: true },
  });
});

test("without a targeting key, a partial rollout and a flag that rests on it serve the fallback", () => {
  const flagd = load(configAt(1, { base: flag({ percentage: 99.999 }), top: flag({ prerequisites: ["base"] }) }));

  expect(flagd.resolveAll({}).map(({ value }) => value)).toEqual(["stable", "stable"]);
});

test("a time with an offset, which flagd cannot read, fails the test", () => {
  const allowlist = [{ attribute: "since", op: "after", value: "2027-01-01T00:00:00Z" } as const];
  const flagd = load(configAt(1, { only: flag({ percentage: 0, allowlist }) }));

  expect(flagd.resolveStringEvaluation("only", "", { since: "2027-06-01T00:00:00Z" }).value).toBe("new");
  expect(flagd.resolveStringEvaluation("only", "", { since: "2027-06-01T00:00:00+02:00" }).value).toBe("stable");
});

test("ten thousand prefixes still load", () => {
  const values = Array.from({ length: 10_000 }, (_, index) => `team-${index}-`);
  const flagd = load(
    configAt(1, { only: flag({ percentage: 0, allowlist: [{ attribute: "id", op: "starts_with", values }] }) }),
  );

  expect(flagd.resolveStringEvaluation("only", "", { id: "team-9999-a" }).value).toBe("new");
});

test("a segment is written once, however many flags use it", () => {
  const segments: Record<string, Segment> = {
    staff: { match: "all", conditions: [{ attribute: "id", op: "in", values: ["maria"] }] },
  };
  const user = flag({ allowlist: [{ op: "in_segment", segment: "staff" }] });

  expect(JSON.stringify(flagdFile(configAt(1, { one: user, two: user }, { segments }))).match(/maria/g)).toHaveLength(
    1,
  );
});

test.for([1, 12])("flags that expand too far, each resting on the last %i, serve the fallback and say so", (width) => {
  const names = Array.from({ length: 5000 }, (_, index) => `f${index}`);
  const chained = names.map((name, index) => [
    name,
    flag({ prerequisites: names.slice(Math.max(0, index - width), index) }),
  ]);

  const file = flagdFile(configAt(1, Object.fromEntries(chained.reverse())));

  expect(file).toHaveProperty("flags.f16.targeting");
  expect(file).toHaveProperty("flags.f17.metadata.unsupported");
  expect(file).toHaveProperty("flags.f4999.defaultVariant", "fallback");
  expect(file).not.toHaveProperty("flags.f4999.targeting");
  expect(() => canonicalJson(file)).not.toThrow();
});
