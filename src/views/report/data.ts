import type { Due } from "../../domain/expiry.ts";
import type { Step, Tally } from "../../domain/ledger/activity.ts";
import type { TargetRecord } from "../../domain/ledger/state.ts";
import type { ComparisonReport } from "../../runtime/comparison/comparison.ts";

export interface Rollout {
  flag: string;
  steps: Step[];
}

export type Counts = Pick<Tally, "applied" | "refused" | "conflicts">;

export interface Friction extends Omit<Tally, "causes"> {
  /** The commonest first. */
  causes: { code: string; count: number }[];
  repeated: boolean;
}

/** All that the page shows, and what `report --json` prints. */
export interface ReportData {
  generated_at: string;
  /** Rollouts, refusals and conflicts are from this time on. */
  since: string;
  patterns: string[];
  ledger: { seq: number; hash: string; unsigned_commits: number };
  environments: { environment: string; live: boolean; provider: string; flags: TargetRecord[] }[];
  dues: Due[];
  /** The most recently changed first. */
  rollouts: Rollout[];
  proposers: (Counts & { proposer: string; repeated: boolean })[];
  /** By proposer and flag, the most first. */
  friction: Friction[];
  comparison?: ComparisonReport;
}
