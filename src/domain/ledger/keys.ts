import { createPrivateKey, createPublicKey, generateKeyPairSync, sign, verify, type KeyObject } from "node:crypto";
import type { LedgerKey, LedgerKeys } from "../../runtime/published.ts";
import { CannotTell } from "../cannot-tell.ts";
import { sha256 } from "../canonical-json.ts";
import { conform } from "../document/conform.ts";
import { parseJson } from "../document/json.ts";
import { fromText, type Parsed } from "../document/text.ts";
import { KEYS_PATH } from "../paths.ts";
import type { KeysFile } from "../schemas.ts";

export interface Signer {
  id: string;
  publicKey: string;
  sign(message: string): string;
}

export function parseKeys(bytes: Uint8Array): Parsed<LedgerKeys> {
  return conform<typeof KeysFile>(
    "keys",
    fromText(KEYS_PATH, bytes, (text) => parseJson(KEYS_PATH, text)),
  );
}

/** Those that are not retired. Only they may sign the tip, since a leaked key could claim any `seq`. */
export function activeKeys(keys: LedgerKeys): LedgerKeys {
  return { ...keys, keys: keys.keys.filter(({ until_seq }) => until_seq === undefined) };
}

/** A spare may sign from the start, since it is not known how far back a recovery will have to go. */
export function withSpare(keys: LedgerKeys, { id, publicKey }: Signer): LedgerKeys {
  return { ...keys, keys: [...keys.keys, { id, public_key: publicKey, from_seq: 1 }] };
}

/** Keys are used in the order of the file, so taking one up retires those before it. */
export function withEarlierRetired(keys: LedgerKeys, id: string, lastSeq: number): LedgerKeys {
  const place = keys.keys.findIndex((key) => key.id === id);
  return {
    ...keys,
    keys: keys.keys.map((key, index) => (index < place ? { ...key, until_seq: key.until_seq ?? lastSeq } : key)),
  };
}

/** A new private key, as one line of base64 PKCS #8. */
export function generateKey(): string {
  return generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "der" }).toString("base64");
}

export function signerFrom(privateKey: string): Signer {
  const key = privateKeyFrom(privateKey);
  const raw = Buffer.from(createPublicKey(key).export({ format: "jwk" }).x ?? "", "base64url");
  return {
    id: sha256(raw).slice(0, 16),
    publicKey: raw.toString("base64"),
    sign: (message) => sign(null, Buffer.from(message), key).toString("base64"),
  };
}

function privateKeyFrom(text: string): KeyObject {
  try {
    return createPrivateKey({ key: Buffer.from(text, "base64"), type: "pkcs8", format: "der" });
  } catch {
    throw new CannotTell("The ledger key is damaged. It is the one line in .git/flagwright/ledger-key where init ran.");
  }
}

export function isSignedBy(key: LedgerKey, message: string, signature: string): boolean {
  const x = Buffer.from(key.public_key, "base64").toString("base64url");
  const publicKey = createPublicKey({ key: { kty: "OKP", crv: "Ed25519", x }, format: "jwk" });
  return verify(null, Buffer.from(message), publicKey, Buffer.from(signature, "base64"));
}
