import { sameId } from "../act.ts";
import { sha256 } from "../canonical-json.ts";
import { indexId } from "../ledger/reduce.ts";
import type { LedgerState } from "../ledger/state.ts";
import { SCHEDULER } from "../policy/scope.ts";
import { targetKey } from "../target.ts";
import { admit, routeProblems } from "./admission.ts";
import { identityOf, pending, withVerdict, type Decision } from "./decision.ts";
import { finalOutcome } from "./rollback.ts";
import type { Proposal, Submission, World } from "./world.ts";

/** A merged file is one submission per landing. An open one is one per digest, however often it is pushed. */
export function submissionKey({ stage, commit, pullRequest }: Proposal, submission: Submission): string {
  const content = identityOf(submission).digest ?? submission.blob;
  const parts = { merged: [commit, submission.path], closed: [pullRequest, content], open: [content] }[stage];
  return sha256(JSON.stringify([stage, ...parts])).slice(0, 16);
}

export function indexIdOf(submission: Submission): string {
  return indexId(identityOf(submission).id, submission.path);
}

export function isRecorded(state: LedgerState, proposal: Proposal, submission: Submission): boolean {
  const seen = state.request(indexIdOf(submission))?.seen;
  return seen?.includes(submissionKey(proposal, submission)) === true;
}

/** The verdicts that follow from a submission's id and fate, whatever it asks for. */
export function byIdentity(decision: Decision, world: World): Decision | undefined {
  const { proposal, submission } = decision;
  const { id } = identityOf(submission);
  if (submission.change === "deleted") {
    return { ...decision, verdict: "pruned", first: id === undefined ? undefined : finalOutcome(world.state, id) };
  }
  if (proposal.stage === "closed") return closure(decision, world);
  const owned = id === undefined ? undefined : byOwner(decision, id, world);
  if (owned !== undefined) return owned;
  if (submission.gone) {
    const message = "The envelope was deleted or replaced before it was applied.";
    return withVerdict(decision, "withdrawn", {
      code: "withdrawn",
      message,
      fix: "Propose it again if it is still wanted.",
    });
  }
  if (proposal.untraced !== undefined) {
    const message = `For a day it could not be told who merged this. ${proposal.untraced}`;
    return withVerdict(decision, "needs_review", { code: "untraced", message, fix: "Propose it again with a new id." });
  }
  return undefined;
}

function closure(decision: Decision, world: World): Decision {
  const { proposal, submission } = decision;
  const proposer = submission.read.ok
    ? admit(proposal, submission, submission.read.request, world).proposer
    : undefined;
  const own = sameId(proposal.closedBy?.id ?? "", submission.author.id) && proposer?.name !== SCHEDULER;
  return { ...decision, proposer, verdict: own ? "withdrawn" : "denied" };
}

function byOwner(decision: Decision, id: string, { state, claims }: World): Decision | undefined {
  const { proposal, submission } = decision;
  const owner = state.request(id)?.owner;
  if (owner === undefined) {
    const first = (submission.gone ? undefined : claims.get(id)) ?? submission.path;
    if (first === submission.path || proposal.submissions.some(({ path }) => path === first)) return undefined;
    return pending(decision, `${first} was merged first with this id, and has no result yet.`);
  }
  if (owner.digest !== identityOf(submission).digest) {
    const message = `The id ${id} belongs to an earlier envelope with other content (entry ${owner.seq}).`;
    const reused = { code: "request-id-used", message, fix: "Propose with a new id.", at: ["request_id"] };
    return withVerdict(decision, "rejected", ...routeProblems(proposal, submission), reused);
  }
  const first = finalOutcome(state, id);
  if (first === undefined) return pending(decision, `${id} is being written now.`);
  if (submission.change === "modified" && proposal.stage === "open") {
    return withVerdict(decision, "rejected", ...routeProblems(proposal, submission));
  }
  return { ...decision, verdict: "repeat", first };
}

/** A change skips a flag that another run is writing to, unless it switches the flag off. */
export function behindAttempt(decision: Decision, state: LedgerState): Decision {
  const { change, verdict } = decision;
  if (change === undefined || change.switchOff || verdict === "rejected" || state.head.attempts.length === 0)
    return decision;
  const keys = new Set([change.request.target, ...change.touched].map(targetKey));
  const open = state.head.attempts.find(({ target }) => keys.has(targetKey(target)));
  if (open === undefined) return decision;
  return pending(
    decision,
    `${open.request_id} is being written to ${targetKey(open.target)}, until ${open.lease_until} at the latest.`,
  );
}
