import type { Act } from "../act.ts";
import { canonicalJson, sha256, wellFormed } from "../canonical-json.ts";
import type { Finding } from "../finding.ts";
import type { OperationName } from "../operations/index.ts";
import type { Call, Guarantee, Receipt, Target } from "../served.ts";
import type { Snapshot } from "../snapshot.ts";

export const STATUSES = [
  "applied",
  "no_change",
  "stale",
  "needs_review",
  "rejected",
  "denied",
  "withdrawn",
  "failed",
  "unverified",
  "diverged",
] as const;
export type Status = (typeof STATUSES)[number];

export interface Observed extends Snapshot {
  read_at: string;
}

export interface Authorization {
  /** The last to approve. Null where policy waived approval. */
  approver: string | null;
  approved_at: string | null;
  approvals: { by: string; at: string; act: Act["kind"] }[];
  /** `git` is weaker: an email address in a commit, which no server vouches for. */
  evidence: "github" | "git";
  self_approved: boolean;
  policy_digest: string;
}

/** What is known of a submission before anything is written. */
export interface Intent {
  /** Null if the file has none that can be read. */
  request_id: string | null;
  submission: {
    /** Tells this submission from every other, so that it is recorded once. */
    key: string;
    via: "pull_request" | "merge_commit" | "push";
    merged: boolean;
    pull_request?: number;
    commit: string;
    path: string;
    blob: string;
  };
  proposer: { id: string; name?: string };
  /** As written. Left out if it was unreadable, too large or held a credential. */
  envelope?: unknown;
  digest?: string;
  /** These are there if the envelope passed the schema. */
  operation?: OperationName;
  target?: Target;
  parent_request_id?: string;
  correlation_id?: string;
  authorization?: Authorization;
  provider?: { type: string; guarantee: Guarantee };
  before?: Snapshot;
  switch_off?: true;
  /** When the proposer said that this temporary change should be undone. */
  due?: string;
  retreat?: { live_conversations: "let_finish" | "safe_point" | "immediate"; reason: string };
}

/** Pushed before an outside provider is written to. */
export interface Attempt extends Intent {
  type: "attempt";
  request_id: string;
  target: Target;
  before: Snapshot;
  wanted: Snapshot;
  calls: Call[];
  lease_until: string;
}

export interface Outcome extends Intent {
  type: "outcome";
  status: Status;
  /** Whether this is the request id's one final result. */
  final: boolean;
  findings: Finding[];
  execution: "not_attempted" | Receipt["execution"];
  provider_request_id: string | null;
  attempt_seq?: number;
  calls?: Call[];
  replies?: Receipt["replies"];
  closed_by?: string;
  /** Null if the state could not be read, or was not. */
  observed: Observed | null;
}

/** The same request, sent again. Its result is the entry at `first_seq`. */
export interface Repeat extends Intent {
  type: "repeat";
  first_seq: number;
}

/** A reading of an outside provider: `drift` if what it serves changed outside the pipeline. */
export interface Sighting {
  type: "drift" | "observation";
  target: Target;
  provider: string;
  before: Snapshot;
  observed: Observed;
}

export interface Genesis {
  type: "genesis";
  format: 1;
  ledger: string;
  /** The default branch when the ledger began. Only what landed later is applied. */
  commit: string | null;
}

/** Unsigned commits were found on the ledger branch, and the last signed tree was put back. */
export interface Restore {
  type: "restore";
  signed_commit: string;
  foreign_commits: { id: string; committer: string }[];
}

/** The ledger was taken up again after it was rewound or deleted, or its key was lost or leaked. */
export interface Recovery {
  type: "recovery";
  epoch: number;
  /** The signed commit that it continues. Null if no copy was left. */
  from_commit: string | null;
  replaced_tip: string | null;
  key_id: string;
  reason: string;
  /** Entries that are known to have existed, and that the chain no longer holds. */
  lost: Pick<Link, "seq" | "hash">[];
}

export type Body = Genesis | Attempt | Outcome | Repeat | Sighting | Restore | Recovery;

export interface Link {
  seq: number;
  at: string;
  prev_hash: string;
  hash: string;
}

export type Entry = Body & Link;

export const NO_HASH = "0".repeat(64);

export function chained<Given extends Body>(
  body: Given,
  previous: Pick<Link, "seq" | "hash">,
  at: string,
): Given & Link {
  const unhashed = { ...body, seq: previous.seq + 1, at, prev_hash: previous.hash };
  const hashed = (entry: typeof unhashed) => ({ ...entry, hash: sha256(canonicalJson(entry)) });
  try {
    return hashed(unhashed);
  } catch {
    // A parser's or a provider's message may end inside an emoji. That must not keep the entry out of the ledger.
    return hashed(wellFormed(unhashed));
  }
}
