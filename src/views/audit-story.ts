import { sameJson } from "../domain/canonical-json.ts";
import { listed } from "../domain/finding.ts";
import type { Authorization, Link, Outcome } from "../domain/ledger/entry.ts";
import { shown } from "../domain/ledger/result.ts";
import { envelopeIn, requestIdIn, statusIn, type RequestEntry } from "../domain/ledger/search.ts";
import type { TargetRecord } from "../domain/ledger/state.ts";
import { targetKey } from "../domain/target.ts";
import { changeText } from "./audit-entry.ts";
import { snapshotDiff } from "./card/diff.ts";
import { momentText } from "./describe.ts";
import { code, rich, strong, type Block } from "./page.ts";

export interface Story {
  /** Every entry of the change, oldest first. */
  entries: RequestEntry[];
  /** The same for each request to roll it back. */
  rollbacks: RequestEntry[][];
  now: TargetRecord | undefined;
  /** Whether a rollback would still find the flag as the change left it. */
  undoable: boolean;
}

const ACTS = { merge: "merge", auto_merge: "auto-merge", merge_queue: "merge queue", review: "review" };

/** The request's final result, or else the last that is known of it. */
export function decisiveIn(entries: RequestEntry[]): RequestEntry | undefined {
  return entries.find((entry) => entry.type === "outcome" && entry.final) ?? entries.at(-1);
}

export function storyJson({ entries, rollbacks, now, undoable }: Story): object {
  const told = (own: RequestEntry[]) => {
    const last = decisiveIn(own);
    const flag = last?.target ? targetKey(last.target) : null;
    return { request_id: last && requestIdIn(last), status: last && statusIn(last), flag, entries: own };
  };
  return { ...told(entries), rollbacks: rollbacks.map(told), current: now ? shown(now.snapshot) : null, undoable };
}

export function storyBlocks({ entries, rollbacks, now, undoable }: Story): Block[] {
  const [first] = entries;
  const { flag, revision, archived } = now?.snapshot ?? {};
  const state = archived ? "archived, " : flag ? `${flag.enabled ? "on" : "off"} at ${flag.percentage}%, ` : "";
  const undo = undoable && first ? rich` To undo it: ${code(`flagwright rollback ${requestIdIn(first)} --pr`)}` : [];
  const today = rich`${strong("Now")} it is ${state}at revision ${revision ?? ""}${now?.hold ? ", and on hold" : ""}.${undo}`;
  return [...[entries, ...rollbacks].flatMap(requestBlocks), ...(revision ? [{ paragraph: today }] : [])];
}

function requestBlocks(entries: RequestEntry[]): Block[] {
  const entry = decisiveIn(entries);
  if (entry === undefined) return [];
  const facts = [...intentOf(entry), ...authorizationOf(entry), ...(entry.type === "outcome" ? endOf(entry) : [])];
  const history = entries.map((each) => {
    const { pull_request, commit, merged } = each.submission;
    const from = `${pull_request ? `pull request ${pull_request}, ` : ""}commit ${commit.slice(0, 12)}${merged ? "" : ", not merged"}`;
    const why =
      each.type === "outcome" && each !== entry ? each.findings.map(({ code: name }) => ` ${name}`).join("") : "";
    return [String(each.seq), momentText(each.at), `${statusIn(each)}${why}`, from].map((cell) => [cell]);
  });
  const about = entry.target ? `${targetKey(entry.target)}, ` : "";
  return [
    { heading: [`${requestIdIn(entry)}: ${statusIn(entry)}. ${about}${changeText(entry)}`] },
    { table: ["", ""], rows: facts.map(([label, text]) => [[strong(label)], [text]]) },
    ...diffOf(entry),
    { table: ["Entry", "Time", "Status", "From"], rows: history },
  ];
}

type Fact = [label: string, text: string];

const fact = (label: string, text: string | null | undefined): Fact[] =>
  text ? text.split(/\r?\n/).map((line, index) => [index === 0 ? label : "", line]) : [];

function intentOf(entry: RequestEntry): Fact[] {
  const { proposer, correlation_id, due } = entry;
  const { agent, reason, impact, rollback } = envelopeIn(entry) ?? {};
  const as = proposer.name ? `, as ${proposer.name}` : "";
  return [
    ...fact("Proposed by", `${proposer.id}${as}`),
    ...fact("Session", agent?.session),
    ...fact("Task", agent?.task),
    ...fact("Incident", correlation_id),
    ...fact("Their reason", reason),
    ...fact("Their impact", impact),
    ...fact("Undo when", rollback?.condition),
    ...fact("Undo due", due && momentText(due)),
  ];
}

function approvalText({ approvals, self_approved, evidence }: Authorization): string {
  if (approvals.length === 0) return "nobody: policy asked for no approval";
  const acts = approvals.map(({ by, act, at }) => `${by} (${ACTS[act]}, ${momentText(at)})`);
  const notes = [self_approved && "self-approved", evidence === "git" && "the only evidence is a git commit"].filter(
    Boolean,
  );
  return [listed(acts, "and"), ...notes].join("; ");
}

function authorizationOf({ authorization }: RequestEntry): Fact[] {
  return fact("Approved by", authorization ? approvalText(authorization) : "no approval is recorded");
}

function endOf({ closed_by, execution, provider, provider_request_id, observed, findings }: Outcome & Link): Fact[] {
  const sent = `${execution} by ${provider?.type}${provider_request_id ? `, as ${provider_request_id}` : ""}`;
  const unread = execution === "not_attempted" ? undefined : "could not be read";
  return [
    ...fact("Closed by", closed_by),
    ...fact(
      "Write",
      execution === "not_attempted" ? "none" : execution === "unknown" ? "sent, with no sure answer" : sent,
    ),
    ...fact(
      "Observed",
      observed ? `revision ${observed.revision ?? "none"}, on ${momentText(observed.read_at)}` : unread,
    ),
    ...findings.flatMap(({ code: name, message }) => fact("Why", `${name}: ${message}`)),
  ];
}

function diffOf(entry: RequestEntry): Block[] {
  const after = entry.type === "attempt" ? entry.wanted : entry.type === "outcome" ? entry.observed : null;
  if (entry.before === undefined || after === null) return [];
  const withMetadata = !sameJson(entry.before.metadata, after.metadata);
  return [{ fence: "diff", lines: snapshotDiff(entry.before, after, { withMetadata }) }];
}
