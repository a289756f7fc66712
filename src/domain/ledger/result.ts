import type { Json } from "../../runtime/flag.ts";
import type { Finding } from "../finding.ts";
import { whyIrreversible } from "../operations/index.ts";
import type { Snapshot } from "../snapshot.ts";
import { targetKey } from "../target.ts";
import type { Authorization, Link, Outcome, Status } from "./entry.ts";

/** A flag or segment as `get`, `list` and results show it. `value` is `enabled`. */
export interface Shown extends Omit<Snapshot, "flag"> {
  value: boolean | null;
  percentage: number | null;
  variant?: Json;
}

export interface Result {
  request_id: string | null;
  /** `pending` is not in the ledger: the change waits, and `findings` says for what. */
  status: Status | "pending";
  final: boolean;
  merged: boolean;
  operation: string | null;
  flag: string | null;
  path: string | null;
  pull_request: number | null;
  provider_request_id: string | null;
  authorization: Authorization | null;
  execution: Outcome["execution"];
  observed: (Shown & { read_at: string }) | null;
  findings: Finding[];
  seq: number | null;
  hash: string | null;
  /** It is an applied change of a kind that can be rolled back. */
  reversible?: true;
  /** The request had been sent before, and this is its first result. */
  repeat?: true;
}

export function shown<Given extends Snapshot>({
  flag,
  ...rest
}: Given): Omit<Given, "flag"> & Pick<Shown, "value" | "percentage"> {
  const { enabled = null, percentage = null, ...others } = flag ?? {};
  return { value: enabled, percentage, ...others, ...rest };
}

export function isReversible({ status, operation, before }: Outcome): boolean {
  return status === "applied" && !!operation && !!before && whyIrreversible(operation, before) === undefined;
}

export function resultOf(entry: Outcome & Link): Result {
  return {
    request_id: entry.request_id,
    status: entry.status,
    final: entry.final,
    merged: entry.submission.merged,
    operation: entry.operation ?? null,
    flag: entry.target ? targetKey(entry.target) : null,
    path: entry.submission.path,
    pull_request: entry.submission.pull_request ?? null,
    provider_request_id: entry.provider_request_id,
    authorization: entry.authorization ?? null,
    execution: entry.execution,
    observed: entry.observed && shown(entry.observed),
    findings: entry.findings,
    seq: entry.seq,
    hash: entry.hash,
    ...(isReversible(entry) && { reversible: true }),
  };
}

export function pendingResult(known: Pick<Result, "request_id" | "findings"> & Partial<Result>): Result {
  return {
    status: "pending",
    final: false,
    merged: true,
    operation: null,
    flag: null,
    path: null,
    pull_request: null,
    provider_request_id: null,
    authorization: null,
    execution: "not_attempted",
    observed: null,
    seq: null,
    hash: null,
    ...known,
  };
}

export function succeeded({ status }: Pick<Result, "status">): boolean {
  return status === "applied" || status === "no_change";
}
