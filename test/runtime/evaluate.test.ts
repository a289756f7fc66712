import * as fc from "fast-check";
import { build } from "rolldown";
import { expect, test } from "vitest";
import { bucketOf } from "../../src/runtime/bucket.ts";
import {
  evaluate,
  parseConfig,
  resolveFlagsForConversation,
  type Condition,
  type Segment,
} from "../../src/runtime/index.ts";
import { context, environment } from "./support/arbitrary.ts";
import { configAt, flag, newSigner, switchedAt } from "./support/configs.ts";

const has = (attribute: string): Condition[] => [{ attribute, op: "in", values: [true] }];

test.for([
  [{ excluded: true, listed: true, ready: true }, "excluded", "stable"],
  [{ listed: true }, "prerequisite", "stable"],
  [{ ready: true, listed: true, first: true }, "allowlist", "new"],
  [{ ready: true, first: true, second: true }, "out_of_slice", "stable"],
  [{ ready: true, second: true }, "in_slice", null],
  [{ ready: true }, "in_slice", "new"],
] as const)("%j is decided by %s", ([attributes, reason, value]) => {
  const rules = [
    { id: "first", when: has("first"), percentage: 0 },
    { id: "second", when: has("second"), percentage: 100, variant: null },
  ];
  const config = configAt(1, {
    base: flag({ percentage: 0, allowlist: has("ready") }),
    flow: flag({ exclude: has("excluded"), prerequisites: ["base"], allowlist: has("listed"), rules }),
  });

  expect(evaluate(config, "flow", "id", attributes)).toMatchObject({ reason, value });
});

test("off and killed beat the allowlist", () => {
  const off = configAt(1, { flow: flag({ enabled: false, allowlist: has("listed") }) });
  const forced = { ...configAt(1, { flow: flag({ allowlist: has("listed") }) }), forceOff: ["flow"] };

  expect(evaluate(off, "flow", "id", { listed: true })).toEqual({ value: "stable", on: false, reason: "off" });
  expect(evaluate(forced, "flow", "id", { listed: true })).toEqual({ value: "stable", on: false, reason: "killed" });
});

test.for(["constructor", "__proto__", "toString"])("%s is an ordinary name", (name) => {
  const unknown = configAt(1, { flow: flag({ exclude: [{ op: "in_segment", segment: name }] }) });
  const known = configAt(1, { [name]: flag({ percentage: 0, allowlist: has(name) }) });

  expect(evaluate(unknown, name, "id", {}).reason).toBe("unknown_flag");
  expect(evaluate(unknown, "flow", "id", {}).on).toBe(true);
  expect(Object.entries(resolveFlagsForConversation(known, "id", { [name]: true }).values)).toEqual([[name, "new"]]);
});

test("cycles end, and a segment reached by 2^60 paths is worked out once", () => {
  const twice = (segment: string): Segment => ({
    match: "any",
    conditions: [1, 2].map(() => ({ op: "in_segment", segment })),
  });
  const segments = Object.fromEntries(Array.from({ length: 60 }, (_, at) => [`s${at}`, twice(`s${(at + 1) % 60}`)]));
  const config = configAt(
    1,
    { loop: flag({ prerequisites: ["loop"] }), flow: flag({ exclude: twice("s0").conditions }) },
    { segments },
  );

  expect(resolveFlagsForConversation(config, "id").values).toEqual({ loop: "stable", flow: "new" });
});

test("the bucket depends only on the joined text, however it is split and whatever was hashed before", async () => {
  const text = fc.string({ unit: "binary", maxLength: 300, size: "max" });
  await fc.assert(
    fc.property(text, text, (name, id) => {
      const bucket = bucketOf(name, id);
      expect([bucketOf(name, id), bucketOf(name + id, ""), bucketOf("", name + id)]).toEqual([bucket, bucket, bucket]);
      expect(bucketOf(id, id)).toBe(bucketOf("", id + id));
    }),
    { seed: 1 },
  );
});

test("raising a percentage removes nobody, and takes in about its share", () => {
  const ids = Array.from({ length: 20_000 }, (_, index) => `conv-${index}`);
  const [few, many] = [5, 20].map((percentage) => {
    const config = configAt(1, { flow: flag({ percentage }) });
    return new Set(ids.filter((id) => evaluate(config, "flow", id, {}).on));
  });

  expect([...few!].filter((id) => !many!.has(id))).toEqual([]);
  expect(many!.size / ids.length).toBeCloseTo(0.2, 2);
});

test("resolving a conversation decides as evaluating each flag does", async () => {
  await fc.assert(
    fc.property(environment, fc.uuid(), context, (config, id, attributes) => {
      const { values, decisions } = resolveFlagsForConversation(config, id, attributes);
      for (const name of Object.keys(config.flags)) {
        const { rule = null, percentage = null, ...decision } = evaluate(config, name, id, attributes);
        const expected = { rule, percentage, ...decision };
        expect({ ...decisions[name], value: values[name] }).toMatchObject(expected);
      }
    }),
    { seed: 2, numRuns: 200 },
  );
});

test("parseConfig reads a file with a byte order mark, CRLF and indentation", () => {
  const config = switchedAt(3, "on");
  const indented = JSON.stringify(JSON.parse(newSigner().fileOf(config)), null, 2).replaceAll("\n", "\r\n");

  expect(parseConfig(`\uFEFF${indented}\r\n`)).toEqual(config);
});

test.for(["", "<html>", "null", '{"flags":{}}', JSON.stringify({ config: { ...configAt(1, {}), format: 2 } })])(
  "parseConfig refuses %j",
  (text) => expect(() => parseConfig(text)).toThrow("`flagwright export` prints, in format 1"),
);

test("the minified runtime is at most 15 kB and imports nothing", async () => {
  const { output } = await build({
    input: "src/runtime/index.ts",
    write: false,
    output: { minify: true, comments: false },
  });

  expect(Buffer.byteLength(output[0].code)).toBeLessThanOrEqual(15_000);
  expect(output[0].imports).toEqual([]);
});
