import type { Directory } from "../../domain/approval/directory.ts";
import type { Result } from "../../domain/ledger/result.ts";
import type { Policy } from "../../domain/policy/policy.ts";
import type { LedgerWriter } from "../ledger/writer.ts";
import type { Ports } from "../ports/index.ts";
import type { View } from "../survey.ts";

/** What one `apply` carries from batch to batch. */
export interface Run {
  ports: Ports;
  writer: LedgerWriter;
  directory: Directory;
  /** The policy at the tip, or for switch-offs the last one that loaded. */
  policyIn(view: View): Policy;
  results: Result[];
  /** What went wrong beside the changes themselves. */
  errors: string[];
}
