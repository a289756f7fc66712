import { redact } from "../credentials.ts";
import { conclude } from "./conclude.ts";
import { chained, type Attempt, type Body, type Entry, type Intent, type Link } from "./entry.ts";
import { observe } from "./observe.ts";
import { trackSentKill } from "./sent-kill.ts";
import type { LedgerState } from "./state.ts";

/** Chains `body` to the head of a draft, and reduces it. */
export function append<Given extends Body>(state: LedgerState, body: Given, at: string): Given & Link {
  const entry = chained(body, state.head, at);
  reduce(state, entry);
  return entry;
}

/** Turns a draft into the state after `entry`. All of the ledger but its cursors follows from its entries this way. */
export function reduce(state: LedgerState, entry: Entry): void {
  state.entries.push(entry);
  state.head = { ...state.head, seq: entry.seq, hash: entry.hash };
  switch (entry.type) {
    case "attempt":
      index(state, entry, { owns: true });
      openAttempt(state, entry);
      return trackSentKill(state, entry);
    case "outcome":
      index(state, entry, { owns: entry.final });
      state.head.attempts = state.head.attempts.filter(({ seq }) => seq !== entry.attempt_seq);
      conclude(state, entry);
      return trackSentKill(state, entry);
    case "repeat":
      return index(state, entry, { owns: false });
    case "drift":
    case "observation": {
      const record = observe(state, entry.target, entry.provider, entry.observed);
      const before = record.drift?.before ?? entry.before;
      if (entry.type === "drift") state.setRecord({ ...record, drift: { seq: entry.seq, at: entry.at, before } });
      return;
    }
    case "recovery":
      state.head = { ...state.head, epoch: entry.epoch, lost: entry.lost.map(({ hash }) => hash) };
      return;
    case "genesis":
    case "restore":
      return;
  }
}

/** An unreadable file is found under its name as the ledger keeps it, which is normally its request id. */
export function indexId(requestId: string | null | undefined, path: string): string {
  return requestId ?? /([A-Za-z0-9][\w-]{0,79})\.json$/i.exec(redact(path))?.[1] ?? "unnamed";
}

function index(state: LedgerState, entry: Intent & Link, { owns }: { owns: boolean }): void {
  const id = indexId(entry.request_id, entry.submission.path);
  const known = state.request(id);
  const owner = owns ? { seq: entry.seq, digest: entry.digest ?? null } : known?.owner;
  state.setRequest(id, {
    owner,
    latest: entry.seq,
    seen: [...new Set([...(known?.seen ?? []), entry.submission.key])],
  });
}

function openAttempt(state: LedgerState, { seq, request_id, target, lease_until }: Attempt & Link): void {
  state.head.attempts = [...state.head.attempts, { seq, request_id, target, lease_until }];
}
