import { sameJson } from "../canonical-json.ts";
import type { Attempt, Link, Observed, Outcome, Sighting, Status } from "../ledger/entry.ts";
import type { LedgerState } from "../ledger/state.ts";
import { place, wholeFile, type Problem } from "../finding.ts";
import { acknowledgeCommand } from "../operations/acknowledge-state.ts";
import type { Reading, Receipt, Target } from "../served.ts";
import { ABSENT, sameServed, serving } from "../snapshot.ts";
import { targetKey } from "../target.ts";
import { STALE_FIX } from "./decision.ts";

export type TimedReading = Pick<Reading, "revision" | "served"> & { readAt: string };

/** The entry that a reading calls for, if it differs from what the ledger last observed. */
export function sightingOf(
  state: LedgerState,
  target: Target,
  provider: string,
  reading: TimedReading,
): Sighting | undefined {
  // While a write is under way, a difference may be that write.
  const writing = state.attemptsOn(target).length > 0;
  return writing ? undefined : differenceFrom(state, target, provider, reading);
}

/** A refused write changed nothing, so whatever its read-back shows is someone else's edit. */
export function editBehindRefusal(
  attempt: Attempt,
  state: LedgerState,
  { receipt, readBack }: Aftermath,
): Sighting | undefined {
  const { target, provider } = attempt;
  const alone = state.attemptsOn(target).length === 1;
  if (receipt?.execution !== "refused" || readBack instanceof Error || provider === undefined || !alone)
    return undefined;
  return differenceFrom(state, target, provider.type, readBack);
}

function differenceFrom(
  state: LedgerState,
  target: Target,
  provider: string,
  reading: TimedReading,
): Sighting | undefined {
  const record = state.record(target);
  if (
    record === undefined
      ? state.occupant(target) !== undefined
      : Date.parse(reading.readAt) < Date.parse(record.read_at)
  )
    return undefined;
  const before = state.snapshot(target);
  // An unverified creation that turns out not to have happened leaves no metadata, which would use the name up.
  const unborn = record?.hold !== undefined && before.revision === null && reading.revision === null;
  const seen = unborn ? ABSENT : serving(before, reading.served, reading.revision);
  if (record !== undefined && sameJson(before, seen)) return undefined;
  // A flag on hold is known to differ from its record, and the cause is our own write.
  const drifted = record !== undefined && record.hold === undefined && !sameServed(before, seen);
  return {
    type: drifted ? "drift" : "observation",
    target,
    provider,
    before,
    observed: { ...seen, read_at: reading.readAt },
  };
}

export interface Aftermath {
  /** Absent when the run that sent it never came back. `not_attempted` when it was never sent. */
  receipt?: Omit<Receipt, "execution"> & { execution: Outcome["execution"] };
  readBack: TimedReading | Error;
  /** How another write is known to have raced this one. */
  raced?: string;
  /** Where this stopped its set, the ids of the members that had been applied. */
  alreadyApplied?: string[];
}

function mayHaveCreated({ before }: Attempt, { receipt }: Aftermath): boolean {
  return before.revision === null && receipt?.execution !== "refused" && receipt?.execution !== "not_attempted";
}

/** A new flag that could not be read back may exist. Its metadata joins the last reading, so that policy knows its kind. */
export function provisionalMetadata(attempt: Attempt, state: LedgerState, aftermath: Aftermath): Sighting | undefined {
  const { target, wanted } = attempt;
  const record = state.record(target);
  const unread = aftermath.readBack instanceof Error && mayHaveCreated(attempt, aftermath);
  if (!unread || record === undefined || wanted.metadata === undefined) return undefined;
  const { provider, snapshot: before, read_at } = record;
  return { type: "observation", target, provider, before, observed: { ...before, metadata: wanted.metadata, read_at } };
}

/** Settles an attempt from its reply and its read-back. Only a matching read-back is success. */
export function settled(attempt: Attempt & Link, state: LedgerState, aftermath: Aftermath): Outcome {
  const { seq, at: _at, prev_hash: _previous, hash: _hash, wanted, lease_until: _lease, ...intent } = attempt;
  const { receipt, readBack } = aftermath;
  const [status, message] = statusAfter(attempt, aftermath);
  const created = mayHaveCreated(attempt, aftermath) && !(readBack instanceof Error) && readBack.revision !== null;
  const { metadata } = created ? wanted : state.snapshot(attempt.target);
  const observed: Observed | null =
    readBack instanceof Error
      ? null
      : { ...serving({ revision: null, metadata }, readBack.served, readBack.revision), read_at: readBack.readAt };
  const fix =
    status === "unverified" || status === "diverged"
      ? `Inspect the flag in the provider, then: ${acknowledgeCommand(targetKey(attempt.target), "…")}`
      : status === "stale"
        ? STALE_FIX
        : "Propose it again with a new id.";
  return {
    ...intent,
    type: "outcome",
    status,
    final: true,
    findings: place(wholeFile(attempt.submission.path), [
      ...(message === undefined ? [] : [{ code: status, message, fix }]),
      ...halfWay(aftermath),
    ]),
    execution: receipt?.execution ?? "unknown",
    provider_request_id: receipt?.provider_request_id ?? null,
    attempt_seq: seq,
    replies: receipt?.replies,
    observed,
  };
}

function halfWay({ alreadyApplied = [] }: Aftermath): Problem[] {
  const [first] = alreadyApplied;
  if (first === undefined) return [];
  const message = `Its set stopped half-way. Applied before it, and not undone: ${alreadyApplied.join(", ")}.`;
  return [
    { code: "set-half-way", message, fix: `Propose the rest again, or undo each: flagwright rollback ${first} --pr` },
  ];
}

export function statusAfter({ before, wanted }: Attempt, { receipt, readBack, raced }: Aftermath): [Status, string?] {
  const execution = receipt?.execution ?? "unknown";
  const said = receipt?.message === undefined ? "" : ` ${receipt.message}`;
  if (execution === "not_attempted") return ["failed", `Nothing was sent.${said}`];
  if (readBack instanceof Error)
    return ["unverified", `The write was ${execution}, and reading it back failed: ${readBack.message}`];
  if (execution === "refused") {
    if (readBack.revision === before.revision || sameServed(readBack.served, before))
      return ["failed", `The provider refused the write.${said}`];
    if (sameServed(readBack.served, wanted) && before.revision !== null) return ["no_change"];
    return ["stale", `The provider refused the write, and someone else has changed the flag.${said}`];
  }
  if (sameServed(readBack.served, wanted)) return raced === undefined ? ["applied"] : ["diverged", raced];
  if (execution === "accepted")
    return ["diverged", raced ?? "The provider accepted the write, but holds something else."];
  return ["unverified", `It is not known whether the write arrived, and the flag is not as requested.${said}`];
}
