import type { Approval } from "../approval/approval.ts";
import type { Change } from "../change.ts";
import { place, wholeFile, type Finding, type Problem } from "../finding.ts";
import type { Entry, Link, Outcome } from "../ledger/entry.ts";
import type { Selected } from "../policy/rules.ts";
import type { Proposer } from "../policy/scope.ts";
import type { Proposal, Submission } from "./world.ts";

export const STALE_FIX = "Look at the current state, decide again, and propose with a new id.";

/** `write` is what `apply` turns into `applied` or a failure. `pending` is "could not tell". */
export type Verdict =
  | "write"
  | "no_change"
  | "stale"
  | "needs_review"
  | "rejected"
  | "denied"
  | "withdrawn"
  | "repeat"
  | "pending"
  | "pruned";

export interface RuleResult extends Selected {
  problems: Problem[];
}

export interface Decision {
  proposal: Proposal;
  submission: Submission;
  verdict: Verdict;
  findings: Finding[];
  proposer?: Proposer;
  change?: Change;
  rules?: RuleResult[];
  approval?: Approval;
  /** For a repeat or a pruning, the request's result. */
  first?: Outcome & Link;
  /** The member of its set for whose sake it is pending. */
  waitsFor?: Decision;
  /** What the plan records for it. */
  entry?: Entry;
}

export function findingsIn({ read, path }: Submission, problems: readonly Problem[]): Finding[] {
  return place(read.ok ? read.request.source : wholeFile(path), problems);
}

export function withVerdict(decision: Decision, verdict: Verdict, ...problems: Problem[]): Decision {
  return { ...decision, verdict, findings: [...decision.findings, ...findingsIn(decision.submission, problems)] };
}

export function couldNotTell(cause: string): Problem {
  return { code: "could-not-tell", message: cause, fix: "Nothing was decided. Run it again once that is mended." };
}

export function pending(decision: Decision, ...causes: string[]): Decision {
  return withVerdict({ ...decision, findings: [] }, "pending", ...causes.map(couldNotTell));
}

export function isRefusal(verdict: Verdict): verdict is "rejected" | "stale" | "needs_review" {
  return verdict === "rejected" || verdict === "stale" || verdict === "needs_review";
}

export function identityOf({ read }: Submission): { id?: string; digest?: string } {
  return read.ok ? read.request : read;
}
