import { messageOf } from "../cannot-tell.ts";
import { observe } from "../ledger/observe.ts";
import { append } from "../ledger/reduce.ts";
import type { LedgerState } from "../ledger/state.ts";
import { providerOf } from "../policy/policy.ts";
import { targetKey } from "../target.ts";
import { isoTime } from "../time.ts";
import { routeProblems } from "./admission.ts";
import { isRefusal, pending, withVerdict, type Decision } from "./decision.ts";
import { behindAttempt, byIdentity, isRecorded } from "./identity.ts";
import { judge } from "./judge.ts";
import { bodyFor, liveFor, written } from "./record.ts";
import { finalOutcome } from "./rollback.ts";
import { asSet } from "./set.ts";
import { sightingOf } from "./sighting.ts";
import type { Proposal, Submission, World } from "./world.ts";

export interface Plan {
  decisions: Decision[];
  /** The ledger with the plan's entries appended. */
  state: LedgerState;
}

export interface Scope {
  /** `switch-offs` records only those, ahead of everything else. `nothing` is for a check. */
  record: "everything" | "switch-offs" | "nothing";
}

/** Decides proposals in order, each on the state that the earlier ones leave. `check` renders this; `apply` commits it. */
export function decide(given: World, proposals: readonly Proposal[], scope: Scope): Plan {
  const world = { ...given, state: given.state.fork() };
  const decisions = proposals.flatMap((proposal) => {
    recordSightings(proposal, world);
    const decided = decideProposal(proposal, world);
    if (scope.record === "nothing") return decided;
    return decided
      .filter(({ verdict, change }) => scope.record === "everything" || (verdict === "write" && change?.switchOff))
      .filter(({ submission }) => !isRecorded(world.state, proposal, submission))
      .map((decision) => recorded(decision, world));
  });
  return { decisions, state: world.state };
}

function decideProposal(proposal: Proposal, world: World): Decision[] {
  const trial = world.state.fork();
  const now = isoTime(world.now);
  const decisions = inOrder(proposal.submissions, world.state).map((submission) => {
    const decision = decideSubmission({ proposal, submission, verdict: "pending", findings: [] }, world, trial);
    const { change } = decision;
    if (decision.verdict === "write" && change !== undefined && proposal.submissions.length > 1) {
      const live = liveFor(world, change);
      const observed = { ...written(change, trial, live), read_at: live?.readAt ?? now };
      observe(trial, change.request.target, providerOf(world.policy, change.request.target), observed);
    }
    return decision;
  });
  return asSet(decisions, world.policy);
}

function decideSubmission(start: Decision, world: World, trial: LedgerState): Decision {
  const { proposal, submission } = start;
  const { read } = submission;
  try {
    return (
      byIdentity(start, world) ??
      (read.ok
        ? behindAttempt(judge(start, read.request, world, trial), world.state)
        : withVerdict({ ...start, findings: read.findings }, "rejected", ...routeProblems(proposal, submission)))
    );
  } catch (error) {
    // A fault that one envelope brings out must not keep another's switch-off waiting.
    return pending(start, `Flagwright failed on this envelope: ${messageOf(error)}`);
  }
}

const STAGES = ["acknowledge_state", "set_flag_metadata", "edit_segment", "create_flag"];

/** What others may need comes first, and an archive last, after whatever lets go of the flag. */
function inOrder(submissions: readonly Submission[], state: LedgerState): Submission[] {
  const stageOf = ({ read, change }: Submission) => {
    const { operation: own = "", parent_request_id: parent } =
      read.ok && change !== "deleted" ? read.request.envelope : {};
    // Metadata stands alone, also when it is rolled back, so it must not build on a change that may yet be refused.
    const operation =
      parent && finalOutcome(state, parent)?.operation === "set_flag_metadata" ? "set_flag_metadata" : own;
    return STAGES.includes(operation)
      ? STAGES.indexOf(operation)
      : STAGES.length + Number(operation === "archive_flag");
  };
  return submissions.toSorted((one, other) => stageOf(one) - stageOf(other));
}

/** An edit from outside goes on record before the change that met it. Adopting a flag is its own first sighting. */
function recordSightings(proposal: Proposal, world: World): void {
  for (const { read } of proposal.submissions) {
    const live = read.ok ? world.live.get(targetKey(read.request.target)) : undefined;
    if (!read.ok || live === undefined || live instanceof Error) continue;
    const { target, envelope } = read.request;
    const unseen = world.state.record(target) === undefined;
    if (
      unseen &&
      (envelope.operation === "set_flag_metadata" || (live.revision === null && proposal.stage !== "merged"))
    )
      continue;
    const sighting = sightingOf(world.state, target, providerOf(world.policy, target), live);
    if (sighting !== undefined) append(world.state, sighting, isoTime(world.now));
  }
}

function recorded(decision: Decision, world: World): Decision {
  const body = decision.proposal.stage !== "open" || isRefusal(decision.verdict) ? bodyFor(decision, world) : undefined;
  return body === undefined ? decision : { ...decision, entry: append(world.state, body, isoTime(world.now)) };
}
