import type { Acts, Person } from "../act.ts";
import type { Codeowners } from "../approval/codeowners.ts";
import type { Directory } from "../approval/directory.ts";
import type { ReadEnvelope } from "../envelope.ts";
import type { LedgerState } from "../ledger/state.ts";
import type { CodeUses } from "../policy/lifecycle.ts";
import type { Policy } from "../policy/policy.ts";
import type { Guarantee, Prepared, Reading, Wanted } from "../served.ts";

/** One envelope file in a proposal's net change. */
export interface Submission {
  path: string;
  blob: string;
  change: "added" | "modified" | "deleted";
  read: ReadEnvelope;
  author: Person;
  /** It was merged, and has since been deleted or replaced. */
  gone?: boolean;
}

/** A pull request, a merge commit or a direct push. */
export interface Proposal extends Acts {
  via: "pull_request" | "merge_commit" | "push";
  stage: "open" | "closed" | "merged";
  pullRequest?: number;
  commit: string;
  submissions: Submission[];
  /** The policy, CODEOWNERS and workflow files that it touches. */
  guarded: string[];
  /** From just before its first commit landed, or for an open one from the tip. */
  codeowners: Codeowners | undefined;
  closedBy?: Person;
  /** The forge could not tell how it landed, for this reason, and has had a day to. */
  untraced?: string;
  /** Checked on the proposer's machine or in a merge queue, where providers and teams may be out of reach. */
  preview?: boolean;
}

/** An outside provider's state, as read for this decision. */
export interface Live extends Reading {
  readAt: string;
  guarantee: Guarantee;
  /** Why the provider was not asked, where this is only what the ledger last observed. */
  unread?: string;
  /** Absent if it was read in bulk, or if the ledger's last reading stands in for want of a credential. */
  prepare?(wanted: Wanted): Prepared;
}

/** All that a decision depends on. */
export interface World {
  state: LedgerState;
  policy: Policy;
  directory: Directory;
  /** By target key. An error is why the target could not be read. */
  live: ReadonlyMap<string, Live | Error>;
  codeUses: CodeUses;
  /** For each request id that is merged but has no entry yet, the path of the first envelope that holds it. */
  claims: ReadonlyMap<string, string>;
  now: number;
}
