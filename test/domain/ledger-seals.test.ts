import { expect, test } from "vitest";
import { canonicalJson } from "../../src/domain/canonical-json.ts";
import { generateKey, isSignedBy, signerFrom } from "../../src/domain/ledger/keys.ts";
import { compareSeals, sealTrailer, verifiedSeal } from "../../src/domain/ledger/seal.ts";

const signer = signerFrom(generateKey());
const KEY = { id: signer.id, public_key: signer.publicKey, from_seq: 1 };
const SEAL = { ledger: "made-up", epoch: 12, serial: 345, seq: 678, hash: "a".repeat(64) };
const COMMIT = { tree: "tree", parents: ["one", "two"] };
const TRAILER = sealTrailer(SEAL, COMMIT, signer);
const verified = (message: string, key = {}) =>
  verifiedSeal({ ...COMMIT, message }, { format: 1, ledger: "made-up", keys: [{ ...KEY, ...key }] });

test("a seal can be checked from its documented format alone", () => {
  const words = TRAILER.split(" ");
  const text = `flagwright ledger commit 1\n${canonicalJson({ ...SEAL, ...COMMIT })}`;

  expect(words.slice(0, -1).join(" ")).toBe(`Flagwright-Seal: made-up 12 345 678 ${SEAL.hash} ${signer.id}`);
  expect(isSignedBy(KEY, text, words.at(-1)!)).toBe(true);
  expect(verified(`Subject\n\n${TRAILER}\n`)).toEqual({ ...SEAL, key: signer.id });
});

test.each([
  ["is quoted", `> ${TRAILER}`, {}],
  ["has more on its line", `${TRAILER} more`, {}],
  ["is from before its key's first entry", TRAILER, { from_seq: 679 }],
  ["is from after its key's last entry", TRAILER, { until_seq: 677 }],
])("a seal that %s does not count", (_, message, key) => {
  expect(verified(message, key)).toBeUndefined();
});

test("a later epoch is newer whatever its serial, and within an epoch the serial decides", () => {
  const seals = ["2.1", "1.9", "2.3", "1.2"].map((each) => ({
    ...SEAL,
    epoch: Number(each[0]),
    serial: Number(each[2]),
  }));

  expect(seals.toSorted(compareSeals).map(({ epoch, serial }) => `${epoch}.${serial}`)).toEqual([
    "1.2",
    "1.9",
    "2.1",
    "2.3",
  ]);
});
