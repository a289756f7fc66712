import { sameId } from "../act.ts";
import { canonicalMoment, isoTime, MINUTE_MS } from "../time.ts";
import { mayBeTemporary, serves, type Change } from "../change.ts";
import { redact } from "../credentials.ts";
import type { Authorization, Body, Intent, Outcome } from "../ledger/entry.ts";
import { BUILTIN, nextRevision } from "../ledger/observe.ts";
import type { LedgerState } from "../ledger/state.ts";
import { environmentOf } from "../policy/policy.ts";
import { sameServed, serving, type Snapshot } from "../snapshot.ts";
import { targetKey } from "../target.ts";
import { identityOf, type Decision } from "./decision.ts";
import { submissionKey } from "./identity.ts";
import type { Live, World } from "./world.ts";

export const LEASE_MS = 10 * MINUTE_MS;

export function liveFor(world: World, { request }: Change): Live | undefined {
  const live = world.live.get(targetKey(request.target));
  return live instanceof Error ? undefined : live;
}

/** The state that a change leaves where no outside provider has to be asked. */
export function written(change: Change, state: LedgerState, live: Live | undefined): Snapshot {
  const current = state.snapshot(change.request.target);
  // Its pull request's change of metadata stands alone, and may have been refused or not be recorded yet.
  const keepsMetadata = serves(change) && change.before.revision !== null;
  const after = keepsMetadata ? serving(current, change.after, change.after.revision) : change.after;
  if (live !== undefined) return after;
  const moves = !sameServed(current, change.after) || change.request.envelope.operation === "retreat_variant";
  return { ...after, revision: moves ? nextRevision(current) : current.revision };
}

/** Not `change.live`, which counts on the pull request's other changes, though they may be refused with this one. */
function standing({ request }: Change, state: LedgerState, live: Live | undefined): Snapshot {
  const known = state.snapshot(request.target);
  return live === undefined ? known : serving(known, live.served, live.revision);
}

/** The ledger entry for a decision, if it gets one. An outside write gets its attempt. */
export function bodyFor(decision: Decision, world: World): Body | undefined {
  const { verdict, change, proposal, first } = decision;
  if (verdict === "pending" || verdict === "pruned") return undefined;
  const intent = intentOf(decision, world);
  if (verdict === "repeat") return first && { type: "repeat", ...intent, first_seq: first.seq };
  const live = change && liveFor(world, change);
  const read_at = live?.readAt ?? isoTime(world.now);
  const id = intent.request_id;
  const outcome: Omit<Outcome, "status"> = {
    type: "outcome",
    ...intent,
    final:
      proposal.stage === "merged" &&
      verdict !== "withdrawn" &&
      id !== null &&
      world.state.request(id)?.owner === undefined,
    findings: decision.findings.map((finding) => ({
      ...finding,
      file: redact(finding.file),
      message: redact(finding.message),
    })),
    execution: "not_attempted",
    provider_request_id: null,
    closed_by: proposal.closedBy?.id,
    observed: change === undefined ? null : { ...standing(change, world.state, live), read_at },
  };
  if (verdict !== "write") return { ...outcome, status: verdict };
  if (change === undefined) return undefined;
  const { request, before, after, calls } = change;
  if (calls.length > 0) {
    const lease_until = isoTime(world.now + LEASE_MS);
    return {
      type: "attempt",
      ...intent,
      ...promisesOf(change),
      request_id: request.id,
      target: request.target,
      before,
      wanted: after,
      calls,
      lease_until,
    };
  }
  const observed = { ...written(change, world.state, live), read_at };
  return { ...outcome, ...promisesOf(change), status: "applied", execution: "accepted", before, observed };
}

function intentOf(decision: Decision, world: World): Intent {
  const { proposal, submission, change } = decision;
  const { read, path, blob, author } = submission;
  const { id = null, digest } = identityOf(submission);
  const request = read.ok ? read.request : undefined;
  const type = request && environmentOf(world.policy, request.target)?.provider.type;
  const guarantee = type === BUILTIN ? "atomic" : change && liveFor(world, change)?.guarantee;
  return {
    request_id: id,
    submission: {
      key: submissionKey(proposal, submission),
      via: proposal.via,
      merged: proposal.stage === "merged",
      pull_request: proposal.pullRequest,
      commit: proposal.commit,
      path: redact(path),
      blob,
    },
    proposer: { id: author.id, name: decision.proposer?.name },
    envelope: read.ok ? read.request.envelope : read.json,
    digest,
    operation: request?.envelope.operation,
    target: request?.target,
    parent_request_id: request?.envelope.parent_request_id,
    correlation_id: request?.envelope.correlation_id,
    authorization: authorizationOf(decision, world),
    provider: type && guarantee && { type, guarantee },
    switch_off: change?.switchOff || undefined,
  };
}

/** What a write commits the ledger to remember. */
function promisesOf(change: Change): Pick<Intent, "due" | "retreat"> {
  const { envelope, requested } = change.request;
  const { live_conversations } = requested;
  return {
    due: dueOf(change),
    retreat: live_conversations && { live_conversations, reason: envelope.reason ?? "" },
  };
}

export function dueOf(change: Change): string | undefined {
  const due = change.request.envelope.rollback?.expires_at;
  return due && mayBeTemporary(change.operation, change.before) ? canonicalMoment(due) : undefined;
}

function authorizationOf({ approval, proposal, submission }: Decision, { policy }: World): Authorization | undefined {
  if (proposal.stage !== "merged" || !["approved", "waived", "lapsed"].includes(approval?.state ?? ""))
    return undefined;
  const acts = [...new Set(approval?.standings.flatMap(({ given }) => given))].sort(
    (one, other) => Date.parse(one.at) - Date.parse(other.at),
  );
  return {
    approver: acts.at(-1)?.by.id ?? null,
    approved_at: acts.at(-1)?.at ?? null,
    approvals: acts.map(({ by, at, kind }) => ({ by: by.id, at, act: kind })),
    evidence: policy.forge,
    self_approved: acts.some(({ by }) => sameId(by.id, submission.author.id)),
    policy_digest: policy.digest,
  };
}
