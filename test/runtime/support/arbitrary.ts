import * as fc from "fast-check";
import type { Condition, Control, Flag, Json, Segment } from "../../../src/runtime/index.ts";
import { configAt } from "./configs.ts";

const ATTRIBUTES = ["plan", "app.version", "constructor", "cost$$"];
const SEGMENTS = ["staff", "toString", "beta"];
const FLAGS = ["first", "constructor", "third.one", "fourth", "fifth"];

const text = fc.constantFrom(
  "pro",
  "professional",
  "",
  "5",
  "true",
  "null",
  "ação",
  "a$&b",
  "$'$`",
  '{"$ref":"x"}',
  "a\\b",
);
const number = fc.constantFrom(-1.5, 0, 1, 5, 10, 1e21);
const scalar = fc.oneof(text, number, fc.boolean());
const version = fc.constantFrom(
  "1.2.0",
  "1.10.0",
  "5.0.0",
  "1.2.0-rc.2",
  "1.2.0-rc.10",
  "1.2.0-rc",
  "1.2.0-1",
  "1.2.0+b",
);
const instant = fc.constantFrom("2027-03-01T00:00:00.000Z", "2027-03-01T12:00:00.500Z", "2027-03-01T09:00:00-03:00");
const reportedTime = fc.constantFrom(
  "2027-03-01",
  "2027-02-28",
  "2027-03-01T12:00:00Z",
  "2027-03-01T12:00:00.5Z",
  "2027-03-01T12:00:00.5009Z",
  "2027-03-01T12:00:01Z",
  "2027-03-01T00:00:00.000Z",
  "2027-03-02T12:00:00",
  "March 2027",
);

const attribute = fc.constantFrom(...ATTRIBUTES);
const some = <T>(item: fc.Arbitrary<T>) => fc.array(item, { minLength: 1, maxLength: 3 });
const few = <T>(item: fc.Arbitrary<T>) => fc.array(item, { maxLength: 2 });

export const attributeCondition: fc.Arbitrary<Condition> = fc.oneof(
  fc.record({ attribute, op: fc.constantFrom("in", "not_in"), values: some(scalar) }),
  fc.record({ attribute, op: fc.constantFrom("starts_with", "ends_with"), values: some(text.filter(Boolean)) }),
  fc.record({ attribute, op: fc.constantFrom("lt", "lte", "gt", "gte"), value: number }),
  fc.record({
    attribute,
    op: fc.constantFrom("version_eq", "version_lt", "version_lte", "version_gt", "version_gte"),
    value: version,
  }),
  fc.record({ attribute, op: fc.constantFrom("before", "after"), value: instant }),
);

function conditionOver(segments: string[]): fc.Arbitrary<Condition> {
  const membership = fc.record({
    op: fc.constantFrom("in_segment", "not_in_segment"),
    segment: fc.constantFrom("missing", ...segments),
  });
  return fc.oneof({ arbitrary: attributeCondition, weight: 2 }, membership);
}

const segmentOver = (earlier: string[]): fc.Arbitrary<Segment> =>
  fc.record({ match: fc.constantFrom("all", "any"), conditions: few(conditionOver(earlier)) });

const percentage = fc.oneof(
  fc.constantFrom(0, 100, 100),
  fc.integer({ min: 1, max: 99_999 }).map((steps) => steps / 1000),
);
const anyValue = fc.oneof(scalar, fc.constantFrom<Json>(null, [1, "a"], { model: "small" }, {}));
const mostly = fc.constantFrom(true, true, true, true, true, false);

function flagOver(earlier: string[]): fc.Arbitrary<Flag> {
  const condition = conditionOver(SEGMENTS);
  const seldom = fc.oneof(fc.constant([]), few(condition));
  return fc.constantFrom<fc.Arbitrary<Json>>(fc.boolean(), text, number, anyValue).chain((value) =>
    fc.record({
      enabled: mostly,
      exclude: seldom,
      prerequisites: fc.subarray(earlier, { maxLength: Math.min(2, earlier.length) }),
      allowlist: seldom,
      rules: few(
        fc.record({ when: few(condition), percentage, variant: value }, { requiredKeys: ["when", "percentage"] }),
      ).map((rules) => rules.map((rule, index) => ({ id: `r${index}`, ...rule }))),
      percentage,
      variant: value,
      fallback: value,
    }),
  );
}

function named<T>(names: string[], over: (earlier: string[]) => fc.Arbitrary<T>) {
  return fc
    .tuple(...names.map((name, index) => over(names.slice(0, index)).map((item) => [name, item] as const)))
    .map((entries) => Object.fromEntries(entries));
}

/** Made-up environments without cycles, in which `first` is a kill switch. */
export const environment = fc
  .tuple(named(FLAGS, flagOver), named(SEGMENTS, segmentOver), fc.subarray(FLAGS.slice(1)))
  .map(([flags, segments, guards]) => {
    const first: Partial<Control> = { binding: "kill_switch", guards, ...(!flags.first?.enabled && { killed: true }) };
    return configAt(7, flags, { segments, controls: { first } });
  });

const reported = fc.oneof(
  scalar,
  scalar,
  version,
  reportedTime,
  fc.constantFrom<Json>("v1.2.0", "1.2", null, [5], ["pro"], [], {}),
);

export const context = fc.dictionary(attribute, reported, { minKeys: 2, noNullPrototype: true });
