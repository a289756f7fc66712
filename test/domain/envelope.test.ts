import { createHash } from "node:crypto";
import canonicalize from "canonicalize";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { sameJson } from "../../src/domain/canonical-json.ts";
import { canonicalJson, readEnvelope } from "../../src/entries/library.ts";
import { create, envelope, rollOut, turn } from "../support/envelopes.ts";

const bytes = (text: string) => new TextEncoder().encode(text);
const read = (given: unknown, file = "changes/a.json", secrets: string[] = []): any =>
  readEnvelope(
    file,
    given instanceof Uint8Array
      ? given
      : bytes(typeof given === "string" ? given : JSON.stringify(given, undefined, 2)),
    secrets,
  );
const codes = (given: unknown, file?: string) => read(given, file).findings?.map(({ code }) => code) ?? [];
const digest = (given: unknown) => {
  const result = read(given);
  expect(result.findings).toBeUndefined();
  return result.request.digest;
};
const OFF = turn("express_pay", false);
const TEXT = JSON.stringify(OFF, undefined, 2);

describe("the schema", () => {
  test("needs only the id, the operation, the flag, both states and a reason", () => {
    const { impact: _impact, rollback: _rollback, agent: _agent, ...least } = OFF;
    const { reason: _reason, ...rollback } = {
      ...least,
      operation: "rollback_boolean_flag",
      parent_request_id: "ffchg_1",
    };

    expect([codes(least), codes({ $schema: "x", ...least }), codes(rollback)]).toEqual([[], [], []]);
    expect(codes({ ...rollback, parent_request_id: undefined })).toEqual(["missing-field"]);
  });

  test("takes a flag or a segment where either will do, and not both or neither", () => {
    const { flag, ...bare } = envelope("acknowledge_state", "a", { revision: "1" }, {}, { rollback: undefined });
    const refusal = [{ code: "missing-field", fix: 'Give either "flag" or "segment".' }];

    expect(read({ ...bare, segment: flag }).request.target).toEqual({ ...flag, type: "segment" });
    expect(read({ ...bare, flag, segment: flag }).findings).toMatchObject(refusal);
    expect(read(bare).findings).toMatchObject(refusal);
  });

  test("reports every fault at once, each with its line and a fix", () => {
    const faulty = {
      ...rollOut("a", 5, 100.5),
      Reason: "x",
      reason: undefined,
      expected: { percentage: "5", revision: 17 },
    };

    expect(read(faulty).findings.map(({ code, line, fix }) => [code, line, fix])).toEqual([
      ["missing-field", 1, 'Add "reason": why the change is needed.'],
      ["unknown-key", 23, 'Write it as "reason".'],
      ["wrong-type", 11, 'Use the revision that "flagwright get" shows, in quotes or null.'],
      ["wrong-type", 10, "Use a number from 0 to 100 in steps of 0.001, without quotes or a % sign."],
      ["invalid-value", 14, "Use a number from 0 to 100 in steps of 0.001, without quotes or a % sign."],
    ]);
  });

  test("blames the operation, and not every branch, when that is what is wrong", () => {
    expect(read({ ...OFF, operation: "Set-Boolean-Flag" }).findings).toMatchObject([
      { code: "invalid-value", line: 3, fix: 'Write it as "set_boolean_flag".' },
    ]);
    expect(
      read(create("a", { rules: [{ id: "r", percentage: 5, when: [{ attribute: "a", op: "IN", values: [1] }] }] }))
        .findings,
    ).toMatchObject([{ fix: 'Write it as "in".' }]);
    expect(
      read(envelope("replace_targeting_rule", "a", { rule: null, revision: "1" }, { rule: { id: "r" } })).findings,
    ).toMatchObject([{ message: "requested.rule.percentage is missing." }]);
  });

  test.each(["../b", "a/b", "", ".hidden", "a.", "ехрress", "a b", "a*", "_segments", "x".repeat(101)])(
    "refuses the name %j",
    (name) => {
      expect(codes({ ...OFF, flag: { ...OFF.flag, name } })).toEqual(["invalid-value"]);
    },
  );

  test.each(["null", "[]", "5", '"text"'])("refuses %s as a whole file", (text) => {
    expect(codes(text)).toEqual(["wrong-type"]);
  });
});

describe("what a reviewer and a program could read differently is refused", () => {
  test.each([
    ["duplicate-key", TEXT.replace('"value": false', '"value": false, "value": true')],
    ["duplicate-key", TEXT.replace('"value": false', String.raw`"value": false, "\u0076alue": true`)],
    ["forbidden-key", TEXT.replace('"impact"', '"__proto__"')],
    ["unsafe-number", JSON.stringify(create("a", { variant: 1 })).replace('"variant":1', '"variant":9007199254740993')],
    ["unsafe-number", JSON.stringify(create("a", { variant: 1 })).replace('"variant":1', '"variant":1e999')],
    ["invalid-unicode", TEXT.replace("made-up", String.raw`\ud800`)],
    ["invalid-json", `${TEXT.slice(0, -2)},\n}`],
    ["invalid-json", `// note\n${TEXT}`],
    ["empty-file", ""],
    ["too-deep", `${"[".repeat(40)}${"]".repeat(40)}`],
    ["too-deep", "[".repeat(500_000)],
    ["too-large", `${TEXT}${" ".repeat(1024 * 1024)}`],
    ["not-utf8", Buffer.from(`\ufeff${TEXT}`, "utf16le")],
  ])("%s (%#)", (code, text) => {
    expect(codes(text)).toEqual([code]);
  });

  test.each([
    [" \r\n", 1, "The file is empty."],
    [`\`\`\`json\n${TEXT}\n\`\`\`\n`, 1, "This line is a Markdown code fence."],
    [TEXT.replace('"operation": ', '"operation":\u00a0'), 3, "This line has a no-break space."],
  ])("text that was pasted badly, with the cause (%#)", (text, line, message) => {
    expect(read(text).findings).toMatchObject([{ line, message }]);
  });

  test("a key that appears twice, whatever the strings around it look like", async () => {
    const tricky = fc.string({ unit: fc.constantFrom('"', ":", " ", "\\", "\n", "a", "{"), maxLength: 6 });
    await fc.assert(
      fc.property(tricky, tricky, tricky, fc.constantFrom("", " ", "\r\n\t"), (key, one, other, gap) => {
        const member = (name: string, value: string) => `${JSON.stringify(name)}${gap}:${JSON.stringify(value)}`;
        const withSecond = (name: string) =>
          JSON.stringify(create("a", { variant: "HERE" })).replace(
            '"HERE"',
            () => `{${member(key, one)},${member(name, other)}}`,
          );
        expect([codes(withSecond(key)), codes(withSecond(`${key}b`))]).toEqual([["duplicate-key"], []]);
      }),
      { seed: 1, numRuns: 500 },
    );
  });

  test("a link, and an odd file name", () => {
    expect(readEnvelope("changes/a.json", "not-a-file")).toMatchObject({ findings: [{ code: "not-a-file" }] });
    for (const file of ["changes/a.yml", "changes/a\n.json", "changes/\u202enosj.json"])
      expect(codes(OFF, file)).toEqual(["invalid-file-name"]);
  });

  test("whatever the bytes, the answer is an envelope or findings", async () => {
    const edits = fc.array(
      fc.tuple(
        fc.nat(TEXT.length),
        fc.nat(5),
        fc.oneof(fc.string({ unit: "binary", maxLength: 3 }), fc.json({ maxDepth: 2 })),
      ),
      { minLength: 1, maxLength: 3 },
    );
    await fc.assert(
      fc.property(edits, (all) => {
        const text = all.reduce(
          (rest, [at, length, added]) => rest.slice(0, at) + added + rest.slice(at + length),
          TEXT,
        );
        const result = read(text);
        expect(result.ok ? result.request.envelope : result.findings.length > 0).toEqual(
          result.ok ? JSON.parse(text.replace(/^\ufeff/, "")) : true,
        );
        expect(() => canonicalJson(result.findings ?? null)).not.toThrow();
      }),
      { seed: 1, numRuns: 3000 },
    );
  });
});

describe("a credential", () => {
  // Made up, and put together here so that no scanner takes this file for a leak.
  const made = [
    `gh${"p"}_${"a1".repeat(18)}`,
    `api-${"0".repeat(8)}-1111-2222-3333-${"4".repeat(12)}`,
    `*:production.${"ab".repeat(28)}`,
    `https://bot:${"s3cret"}@example.com`,
  ];

  test.each(made)("is refused and not repeated (%#)", (credential) => {
    for (const given of [
      { ...OFF, reason: `Use\n${credential} now` },
      { ...OFF, [credential]: 1 },
      `{ "a": "${credential}" oops`,
    ]) {
      expect(codes(given)).toEqual(["credential"]);
      expect(JSON.stringify(read(given))).not.toContain(credential.slice(-12));
    }
  });

  test("is found behind escapes, and by its value where the job holds it", () => {
    expect(codes(TEXT.replace("made-up", made[0].replace("g", String.raw`\u0067`)))).toEqual(["credential"]);
    expect(read({ ...OFF, impact: "see hunter2hunter2" }, "changes/a.json", ["hunter2hunter2"]).findings).toMatchObject(
      [{ code: "credential", line: 17 }],
    );
  });
});

describe("dates", () => {
  const expiring = (expires_at: string) => create("a", { expires_at }, { request_id: "ffchg_1" });

  test.each([
    ["2027-03-01", ["2027-3-1", "2027/03/01", "1 March 2027", "Mar 1, 2027", "01-Mar-2027", " 2027-03-01 "]],
    [
      "2027-03-01T18:00:00Z",
      ["2027-03-01t18:00z", "2027-03-01 18:00:00 UTC", "2027-03-01T19:00:00.000+01:00", "2027-03-01T13:00-0500"],
    ],
  ])("every spelling of %s is the same", (clean, others) => {
    for (const other of others) expect(digest(expiring(other))).toBe(digest(expiring(clean)));
  });

  test.each([
    "2027-02-30",
    "2027-13-01",
    "01/03/2027",
    "3.1.27",
    "2027-03-01T18:00:00",
    "2027-06-30T23:59:60Z",
    "next week",
  ])("%s is refused with the accepted spelling", (date) => {
    expect(read(expiring(date)).findings).toMatchObject([
      { code: "invalid-date", fix: expect.stringContaining("2027-03-01T18:00:00Z") },
    ]);
  });
});

describe("the digest", () => {
  test("is the SHA-256 of the RFC 8785 form, however the file is saved", () => {
    const expected = `sha256:${createHash("sha256").update(canonicalize(OFF)!).digest("hex")}`;

    for (const text of [
      TEXT,
      `\ufeff${TEXT}`,
      `\r\n${TEXT.replaceAll("\n", "\r\n")}\r\n\r\n`,
      JSON.stringify({ $schema: "x", ...OFF }),
    ])
      expect(digest(text)).toBe(expected);
  });

  test("two values are the same exactly when their canonical JSON is", async () => {
    const small = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 2 },
        fc.constantFrom(null, 0, -0, "0", false),
        fc.array(tie("value"), { maxLength: 1 }),
        fc.dictionary(fc.constantFrom("0", "toString"), fc.option(tie("value"), { nil: undefined, freq: 2 })),
      ),
    })).value;
    await fc.assert(
      fc.property(small, small, (one, other) => {
        expect(sameJson(one, other)).toBe(canonicalize(one) === canonicalize(other));
      }),
      { seed: 1, numRuns: 5000 },
    );
  });

  test("canonical JSON agrees with an independent implementation, also on its library's traps", async () => {
    const keyed = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 3 },
        fc.jsonValue({ stringUnit: "grapheme", maxDepth: 1 }),
        fc.dictionary(fc.constantFrom("toJSON", "b", "a", "10", "9", "é"), tie("value")),
      ),
    })).value;
    await fc.assert(
      fc.property(keyed, (value) => canonicalJson(value) === canonicalize(value)),
      { seed: 1, numRuns: 1000 },
    );

    const shared: unknown[] = [];
    expect(canonicalJson({ f10: shared, f1: shared })).toBe('{"f1":[],"f10":[]}');
    expect(() => canonicalJson("\ud800")).toThrow("surrogate");
    expect(() => canonicalJson(JSON.parse(`${"[".repeat(1000)}${"]".repeat(1000)}`))).toThrow("nested");
  });
});
