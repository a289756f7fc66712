import { expect, test } from "vitest";
import { digestOf } from "../../src/domain/canonical-json.ts";
import { readEnvelope, type FileContent } from "../../src/domain/envelope.ts";
import { create, envelope, turn } from "../support/envelopes.ts";

const OFF = turn("pay", false, "1", { request_id: "ffchg_1" });
const TEXT = JSON.stringify(OFF, undefined, 2);
const bytes = (given: unknown) => Buffer.from(typeof given === "string" ? given : JSON.stringify(given, undefined, 2));
const read = (given: unknown, secrets: string[] = []): any => readEnvelope("changes/a.json", bytes(given), secrets);

const CREDENTIAL = {
  code: "credential",
  message: "The envelope holds what looks like a credential.",
  fix: "Revoke that credential, since git keeps it, and propose again without it.",
};

test.each<[string, FileContent, string, string, string]>([
  [
    "a.json",
    "not-a-file",
    "not-a-file",
    "This is a symbolic link, a submodule or a folder.",
    "Give the envelope's own file.",
  ],
  ["a.json", "too-large", "too-large", "The file is larger than 1 MiB.", "Split a long list of ids into segments."],
  [
    "a.json.bak",
    bytes(OFF),
    "invalid-file-name",
    "An envelope's path is plain ASCII and ends in .json.",
    "Name it <request_id>.json.",
  ],
])(
  "a file that is not read gets its reason and a fix, and nothing of it is kept (%#)",
  (file, content, code, message, fix) => {
    expect(readEnvelope(file, content)).toEqual({
      ok: false,
      findings: [{ code, message, fix, file, line: 1, column: 1 }],
    });
  },
);

test("a file may be exactly 1 MiB, and have the name that a file manager gave its copy", () => {
  expect(readEnvelope("changes/a+b@c/my-flag (2).JSON", bytes(TEXT.padEnd(2 ** 20))).ok).toBe(true);
});

test("a refused envelope keeps its content and digest for the ledger, and its id if that is valid", () => {
  const faulty = { ...OFF, reason: 5 };

  expect(read(faulty)).toMatchObject({ ok: false, id: "ffchg_1", json: faulty, digest: digestOf(faulty) });
  for (const request_id of ["../a", 5, ["a"]]) expect(read({ ...OFF, request_id })).not.toHaveProperty("id");
});

test("at most 50 faults are reported", () => {
  const keys = Array.from({ length: 60 }, (_, index) => `key${index}`);

  expect(read({ ...OFF, ...Object.fromEntries(keys.map((key) => [key, 1])) }).findings).toHaveLength(50);
  expect(read(`{ ${keys.map(() => '"a": 1').join()} }`).findings).toHaveLength(50);
});

test("an envelope that names no flag and no segment is told so", () => {
  const bare = envelope("acknowledge_state", "a", { revision: "1" }, {}, { flag: undefined, rollback: undefined });

  expect(read(bare).findings).toMatchObject([{ message: "An envelope names one flag or one segment." }]);
});

test.each([
  ["on its line", TEXT.replace("set_boolean_flag", "hunter2hunter2"), 3],
  ["on the first line where escapes hide it", TEXT.replace("made-up", String.raw`\u0068unter2hunter2`), 1],
  ["in a key that appears twice", String.raw`{ "\u0068unter2hunter2": 1, "\u0068unter2hunter2": 2 }`, 1],
])("a credential is reported %s, and nothing of the file is kept", (_, text, line) => {
  expect(read(text, ["hunter2hunter2"])).toEqual({
    ok: false,
    findings: [{ ...CREDENTIAL, file: "changes/a.json", line, column: 1 }],
  });
});

test("two lines that would spell a credential if they were joined are not one", () => {
  expect(read({ ...OFF, reason: "hunter2\nhunter2" }, ["hunter2hunter2"]).ok).toBe(true);
});

test("defaults and spellings do not change the digest, and anything else does", () => {
  const digest = (fields: object, more = {}) =>
    read(create("a", fields, { request_id: "ffchg_1", ...more })).request.digest;
  const until = (expires_at: string) => digest({}, { rollback: { expires_at } });

  expect(digest({ rules: [], tags: [], flow: false, binding: "frozen" })).toBe(digest({}));
  expect(until("1 February 2027")).toBe(until("2027-02-01"));
  expect(new Set([digest({}), digest({ flow: true }), until("2027-02-01"), until("2027-02-02")]).size).toBe(4);
});
