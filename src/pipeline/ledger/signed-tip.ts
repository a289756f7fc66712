import { compareSeals, verifiedSeal, type VerifiedSeal } from "../../domain/ledger/seal.ts";
import type { LedgerKeys } from "../../runtime/published.ts";
import type { CommitObject, Repository } from "../ports/repository.ts";

const MAX_FOREIGN_COMMITS = 10_000;

export interface Signed {
  commit: CommitObject;
  seal: VerifiedSeal;
}

export interface SignedTip {
  signed?: Signed;
  /** The commits on top of it that no key of the ledger made, newest first. */
  foreign: CommitObject[];
}

/** Follows every parent, since a merge can put an old signed commit first. On a sound ledger this reads one commit. */
export async function signedTip(repository: Repository, tip: string, keys: LedgerKeys): Promise<SignedTip> {
  const found: SignedTip = { foreign: [] };
  const ids = new Set([tip]);
  for (const id of ids) {
    const commit = await repository.commit(id);
    if (commit === undefined || ids.size > MAX_FOREIGN_COMMITS) return { foreign: found.foreign };
    const seal = verifiedSeal(commit, keys);
    if (seal === undefined) {
      found.foreign.push(commit);
      for (const parent of commit.parents) ids.add(parent);
    } else if (found.signed === undefined || compareSeals(seal, found.signed.seal) > 0) {
      found.signed = { commit, seal };
    }
  }
  return found;
}
