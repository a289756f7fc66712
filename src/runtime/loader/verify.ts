import { canonicalText } from "../canonical.ts";
import { parseJson } from "../config.ts";
import { parsePublishedFile } from "../parse/published-file.ts";
import { keyAt, PUBLISHED_SIGNATURE_PREFIX, type LedgerKey, type LedgerKeys, type Published } from "../published.ts";
import * as is from "../parse/shape.ts";

/** Whose flags the application wants. A file signed for another environment is refused. */
export interface Trust {
  /** The text of `policies/ledger-keys.json`, or that text parsed. Ship it with the application. */
  keys: string | object;
  project: string;
  environment: string;
}

export interface Verified {
  config: Published;
  key: LedgerKey;
}

const keysShape = is.fields({
  format: is.oneOf(1),
  ledger: is.text,
  keys: is.listOf(
    is.fields({ id: is.text, public_key: is.text, from_seq: is.amount, until_seq: is.optional(is.amount) }),
  ),
});

export function parseKeys(given: Trust["keys"]): LedgerKeys {
  const keys = typeof given === "string" ? (parseJson(given) ?? given) : given;
  is.assertShape<LedgerKeys>(keysShape, keys, "keys");
  return keys;
}

/** Parses a published file, and rejects unless one of the keys signed it for this project and environment. */
export async function verifyConfig(text: string, trust: Trust): Promise<Verified> {
  const { ledger, keys } = parseKeys(trust.keys);
  const { config, signature } = parsePublishedFile(text);
  const key = keyAt(keys, signature.key_id, config.version.seq);
  if (!key) {
    const id = JSON.stringify(signature.key_id.slice(0, 80));
    throw new Error(`No key ${id} may sign entry ${config.version.seq}. Is this copy of ledger-keys.json current?`);
  }
  // What is checked is the parsed value, so a re-indented file passes and a repeated key cannot smuggle one in.
  if (!(await isSigned(PUBLISHED_SIGNATURE_PREFIX + canonicalText(config), signature.value, key))) {
    throw new Error("The signature does not match the published flags.");
  }
  if (config.ledger !== ledger || config.project !== trust.project || config.environment !== trust.environment) {
    const wanted = `${trust.project}/${trust.environment} of ledger ${ledger}`;
    throw new Error(
      `The flags are for ${config.project}/${config.environment} of ledger ${config.ledger}, not ${wanted}.`,
    );
  }
  return { config, key };
}

async function isSigned(message: string, signature: string, key: LedgerKey): Promise<boolean> {
  if (!/^[A-Za-z0-9+/]{86}==$/.test(signature)) return false;
  const publicKey = await crypto.subtle.importKey("raw", bytesOf(key.public_key), "Ed25519", false, ["verify"]);
  return crypto.subtle.verify("Ed25519", publicKey, bytesOf(signature), new TextEncoder().encode(message));
}

function bytesOf(base64: string) {
  return Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
}
