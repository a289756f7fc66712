import { expect, test } from "vitest";
import {
  activeKeys,
  generateKey,
  isSignedBy,
  signerFrom,
  withEarlierRetired,
  withSpare,
} from "../../src/domain/ledger/keys.ts";

const listing = (signers) => signers.reduce(withSpare, { format: 1, ledger: "made-up", keys: [] });
const newSigner = () => signerFrom(generateKey());

test("a listed key verifies its own signatures, of that message alone", () => {
  const signers = [newSigner(), newSigner()];
  const [own, other] = listing(signers).keys;
  const signature = signers[0].sign("entry");

  expect(own).toEqual({ id: expect.stringMatching(/^[\da-f]{16}$/), public_key: signers[0].publicKey, from_seq: 1 });
  expect(isSignedBy(own, "entry", signature)).toBe(true);
  expect(isSignedBy(own, "another", signature)).toBe(false);
  expect(isSignedBy(other, "entry", signature)).toBe(false);
});

test("taking up a key retires the earlier ones, each at its own last entry, and leaves a spare", () => {
  const signers = Array.from({ length: 4 }, newSigner);
  const keys = withEarlierRetired(withEarlierRetired(listing(signers), signers[1].id, 10), signers[2].id, 25);

  expect(keys.keys.map(({ until_seq }) => until_seq)).toEqual([10, 25, undefined, undefined]);
  expect(activeKeys(keys)).toEqual({ ...keys, keys: keys.keys.slice(2) });
});

test("a private key that was cut short is named as damaged", () => {
  expect(() => signerFrom(generateKey().slice(0, 30))).toThrow("The ledger key is damaged");
});
