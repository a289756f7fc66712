import { expect, test } from "vitest";
import { canonicalJson } from "../../src/domain/canonical-json.ts";
import { ChainVerifier } from "../../src/domain/ledger/chain.ts";
import { chained, NO_HASH } from "../../src/domain/ledger/entry.ts";

const FIRST = "audit/000000000001.jsonl";

/** Each entry holds that many envelope keys named `hash`, which come before its own. */
function linesOf(decoys: number[], note = "é") {
  let head = { seq: 0, hash: NO_HASH };
  return decoys.map((count) => {
    const envelope = Array.from({ length: count }, () => ({ hash: "a".repeat(64), note }));
    return canonicalJson((head = chained({ type: "outcome", envelope }, head, "2027-01-04T12:00:00Z")));
  });
}

function verify(text: string, file = FIRST) {
  const hashes: string[] = [];
  const verifier = new ChainVerifier((hash) => hashes.push(hash));
  verifier.segment(file, Buffer.from(text));
  return { hashes, seq: verifier.seq, broken: verifier.broken };
}

test.each(["\n", ""])("an entry's own hash is found behind any number of others, with %j at the end", (end) => {
  const lines = linesOf([0, 1, 2, 3, 4, 50]);

  expect(verify(lines.join("\n") + end)).toEqual({ hashes: lines.map((line) => JSON.parse(line).hash), seq: 6 });
});

test.each<[string, (line: string) => string]>([
  ["Entry 2 does not match its hash: it was edited.", (line) => line.replace("é", "e")],
  ["Entry 2 does not match its hash: it was edited.", (line) => line.slice(0, -1)],
  ["Entry 2 does not match its hash: it was edited.", (line) => `[${line}]`],
  ["Entry 2 does not match its hash: it was edited.", () => ""],
  ["Entry 2 does not follow entry 1: one of them was replaced.", () => linesOf([5, 5], "other")[1]],
  ["Entry 2 is not in its place: it was removed or moved.", () => linesOf([5, 5, 5])[2]],
])("%s", (message, spoil) => {
  const lines = linesOf([5, 5, 5]);

  expect(verify(lines.with(1, spoil(lines[1])).join("\n"))).toMatchObject({
    seq: 1,
    broken: { code: "chain-broken", message, file: FIRST, line: 2, column: 1 },
  });
});

test("an entry in another segment's file is a break", () => {
  expect(verify(linesOf([0])[0], "audit/000000001001.jsonl").broken?.message).toBe(`Entry 1 belongs in ${FIRST}.`);
});
