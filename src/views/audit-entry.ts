import { counted, quoted } from "../domain/finding.ts";
import type { Entry } from "../domain/ledger/entry.ts";
import { envelopeIn, isOfRequest, requestIdIn, statusIn, type RequestEntry } from "../domain/ledger/search.ts";
import type { Snapshot } from "../domain/snapshot.ts";
import { targetKey } from "../domain/target.ts";
import { birthOrRemoval, flagChanges } from "./card/title.ts";

const onOrOff = (value: unknown) => (value ? "on" : "off");

function movedText(before: Snapshot | undefined, after: Snapshot | null): string {
  if (before === undefined || after === null) return "";
  return (
    birthOrRemoval(before, after) ?? (before.flag && after.flag ? flagChanges(before.flag, after.flag).join(", ") : "")
  );
}

/** Where nothing was written there is no state after, so the envelope's own terms tell it. */
function askedText(entry: RequestEntry): string {
  const envelope = envelopeIn(entry);
  if (envelope === undefined) return `unreadable: ${entry.submission.path}`;
  const { operation, expected, requested = {} } = envelope;
  if (requested.value !== undefined) return `${onOrOff(expected.value)} → ${onOrOff(requested.value)}`;
  if (requested.percentage !== undefined && expected.percentage !== undefined)
    return `${requested.rule_id ? `rule ${requested.rule_id}` : "rollout"} ${expected.percentage}% → ${requested.percentage}%`;
  if (operation !== "set_flag_metadata") return operation.replaceAll("_", " ");
  return Object.entries(requested)
    .map(([key, value]) => `${key} ${quoted(value)}`)
    .join(", ");
}

/** What an entry did or asked for, in a few words. */
export function changeText(entry: Entry): string {
  switch (entry.type) {
    case "genesis":
      return "the ledger began";
    case "restore":
      return `put back the signed tree, over ${counted(entry.foreign_commits.length, "unsigned commit")}`;
    case "recovery":
      return `recovered with the key ${entry.key_id}: ${entry.reason}`;
    case "drift":
      return `outside Flagwright: ${movedText(entry.before, entry.observed) || "edited"}`;
    case "observation":
      return `read at revision ${entry.observed.revision}`;
    default: {
      const wrote = entry.type === "outcome" && entry.status === "applied" ? entry.observed : null;
      const what = movedText(entry.before, entry.type === "attempt" ? entry.wanted : wrote) || askedText(entry);
      return `${entry.parent_request_id ? "roll back, " : entry.retreat ? "retreat, " : ""}${what}`;
    }
  }
}

/** An entry as flat text, under the names that the CSV's header has. */
export function rowOf(entry: Entry) {
  const own = isOfRequest(entry) ? entry : undefined;
  const envelope = own && envelopeIn(own);
  return {
    seq: String(entry.seq),
    at: entry.at,
    status: statusIn(entry),
    flag: "target" in entry && entry.target ? targetKey(entry.target) : "",
    operation: own?.operation ?? "",
    change: changeText(entry),
    revision: ("observed" in entry && entry.observed?.revision) || "",
    request_id: own ? requestIdIn(own) : "",
    parent_request_id: own?.parent_request_id ?? "",
    correlation_id: own?.correlation_id ?? "",
    proposer: own?.proposer.id ?? "",
    session: envelope?.agent?.session ?? "",
    approvers: own?.authorization?.approvals.map(({ by }) => by).join(" ") ?? "",
    approved_at: own?.authorization?.approved_at ?? "",
    pull_request: String(own?.submission.pull_request ?? ""),
    merged: own ? String(own.submission.merged) : "",
    reason: envelope?.reason ?? "",
    findings: entry.type === "outcome" ? entry.findings.map(({ code }) => code).join(" ") : "",
    hash: entry.hash,
  };
}
