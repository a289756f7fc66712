import { keyAt, type LedgerKeys } from "../../runtime/published.ts";
import { canonicalJson } from "../canonical-json.ts";
import { isSignedBy, type Signer } from "./keys.ts";

/** What a ledger commit's signature says, beside the commit's tree and parents. */
export interface Seal {
  ledger: string;
  epoch: number;
  /** Counts commits, since some only move the cursors. */
  serial: number;
  seq: number;
  hash: string;
}

/** With the id of the key that made it. */
export type VerifiedSeal = Seal & { key: string };

export interface SealedObject {
  tree: string;
  parents: string[];
}

const TRAILER = /^Flagwright-Seal: (\S+) (\d+) (\d+) (\d+) ([0-9a-f]{64}) (\S+) (\S+)$/m;

// All the parents are covered, so that a merge cannot pass off an old commit as the newest.
function signedText(seal: Seal, { tree, parents }: SealedObject): string {
  return `flagwright ledger commit 1\n${canonicalJson({ ...seal, tree, parents })}`;
}

/** The last line of a ledger commit's message. */
export function sealTrailer(seal: Seal, commit: SealedObject, signer: Signer): string {
  const { ledger, epoch, serial, seq, hash } = seal;
  return `Flagwright-Seal: ${ledger} ${epoch} ${serial} ${seq} ${hash} ${signer.id} ${signer.sign(signedText(seal, commit))}`;
}

/** The commit's seal, if a key of this ledger made it for exactly this tree and these parents. */
export function verifiedSeal(commit: SealedObject & { message: string }, keys: LedgerKeys): VerifiedSeal | undefined {
  const [, ledger, epoch, serial, seq, hash = "", keyId = "", signature = ""] = TRAILER.exec(commit.message) ?? [];
  if (ledger !== keys.ledger) return undefined;
  const seal = { ledger, epoch: Number(epoch), serial: Number(serial), seq: Number(seq), hash };
  const key = keyAt(keys.keys, keyId, seal.seq);
  return key !== undefined && isSignedBy(key, signedText(seal, commit), signature)
    ? { ...seal, key: key.id }
    : undefined;
}

export function compareSeals(one: Seal, other: Seal): number {
  return one.epoch - other.epoch || one.serial - other.serial;
}
