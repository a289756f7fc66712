import { approvalOf, isMet, type Approval } from "../approval/approval.ts";
import { sameJson } from "../canonical-json.ts";
import { isRollback, type Change } from "../change.ts";
import type { Request } from "../envelope.ts";
import { counted, listed, type Problem } from "../finding.ts";
import type { LedgerState } from "../ledger/state.ts";
import { lifecycleProblems } from "../policy/lifecycle.ts";
import { isOutside } from "../policy/policy.ts";
import { denials, missingPaperwork, needsOf, selectRules } from "../policy/rules.ts";
import { allows, SCHEDULER, unknownPlace, type Proposer } from "../policy/scope.ts";
import { oversteps } from "../policy/steps.ts";
import { canonicalPath, placeKey, samePlace, targetKey } from "../target.ts";
import { admit, ownersFor } from "./admission.ts";
import { changeOf } from "./change-of.ts";
import { findingsIn, pending, STALE_FIX, withVerdict, type Decision } from "./decision.ts";
import { dependencyProblems, holdOn } from "./dependencies.ts";
import { earlyElsewhere, unreadElsewhere } from "./reach.ts";
import type { Live, World } from "./world.ts";

/** The first status that fits a valid envelope that is no repeat. `state` has the proposal's earlier changes. */
export function judge(start: Decision, request: Request, world: World, state: LedgerState): Decision {
  const { proposal, submission } = start;
  const { proposer, problems, unknown } = admit(proposal, submission, request, world);
  const admitted = { ...start, proposer };
  const outside = isOutside(world.policy, request.target);
  // What fails here never reaches a provider, so only the built-in one can show it as a change.
  if (problems.length > 0 && (outside || unknownPlace(world.policy, request.target))) {
    return withVerdict(admitted, "rejected", ...problems);
  }
  if (unknown !== undefined && problems.length === 0 && !proposal.preview) return pending(admitted, unknown);
  const live = outside
    ? (world.live.get(targetKey(request.target)) ?? new Error("The provider was not read."))
    : undefined;
  if (live instanceof Error) return pending(admitted, live.message);

  const { change, problems: impossible } = changeOf(request, { policy: world.policy, base: world.state, state, live });
  const found = { ...admitted, findings: findingsIn(submission, [...problems, ...impossible]) };
  if (change === undefined) return withVerdict(found, "rejected");
  const decision = weigh(found, change, world, { state, live });
  return (
    refusal(decision) ??
    unsettled(decision, change, world) ??
    staleness(decision, change) ??
    withVerdict(decision, changesNothing(change, state) ? "no_change" : "write")
  );
}

/** Applies the policy's rules, and the approval that they ask for. */
function weigh(
  decision: Decision,
  change: Change,
  world: World,
  { state, live }: { state: LedgerState; live: Live | undefined },
): Decision {
  const { proposal, submission, proposer } = decision;
  const { target, id } = change.request;
  const rules = selectRules(world.policy, change, proposer).map((selected) => ({
    ...selected,
    problems: [
      ...denials(selected),
      ...missingPaperwork(selected, change, proposer),
      ...oversteps(selected, change, state.record(target), world.now),
    ],
  }));
  const elsewhere = change.touched.filter((each) => !samePlace(each, target));
  const owners = [target, ...elsewhere].map((each) => ownersFor(proposal, each, id));
  const needs = needsOf(rules, change, [...new Map(owners.map((each) => [each.join(), each])).values()]);
  const { acts, lastPushAt, stage } = proposal;
  const evidence = { acts, lastPushAt, author: submission.author, merged: stage === "merged" };
  const approval = proposal.via === "push" ? undefined : approvalOf(needs, evidence, world);
  const setting = { policy: world.policy, now: world.now, codeUses: world.codeUses, state };
  const problems = [
    ...rules.flatMap((rule) => rule.problems),
    ...elsewhere.flatMap((each) => beyondScope(world, proposer, change, each) ?? []),
    ...(change.stale ? [] : [...dependencyProblems(change, state, live), ...lifecycleProblems(change, setting)]),
    ...earlyElsewhere(change, setting, world.live),
    ...(approval ? unapproved(approval, decision, change) : []),
  ];
  return { ...withVerdict(decision, "write", ...problems), change, rules, approval };
}

/** An outside provider's archive or segment can reach into other environments, and must be allowed there too. */
function beyondScope(
  { policy }: World,
  proposer: Proposer | undefined,
  { request }: Change,
  other: Change["touched"][number],
): Problem | undefined {
  if (proposer === undefined) return undefined;
  const governed = unknownPlace(policy, other) === undefined;
  // The built-in scheduler has no grants. It only undoes a change that was allowed to reach this far.
  const isScheduler = proposer.name === SCHEDULER && policy.proposers?.[SCHEDULER] === undefined;
  if (governed && (isScheduler || allows(policy, proposer.name, request.envelope.operation, other))) return undefined;
  return {
    code: "side-effect-not-allowed",
    message: `This also changes ${targetKey(other)}, which ${governed ? `${proposer.name} may not` : "the policy does not govern"}.`,
    fix: governed
      ? "Ask a code owner to make this change."
      : `Add ${placeKey(other)} to the policy, or switch the flag off there.`,
    at: ["operation"],
  };
}

function unapproved({ state, standings, notes }: Approval, { proposal }: Decision, { request }: Change): Problem[] {
  if (state !== "impossible" && (state !== "missing" || proposal.stage !== "merged")) return [];
  return standings
    .filter((standing) => !isMet(standing))
    .map(({ from, needed, given, unmatchable }) => {
      if (from.length === 0) {
        const message = `Nobody owns ${canonicalPath(request.target, request.id)}, so nobody can approve it.`;
        const skipped = proposal.codeowners?.skipped ?? [];
        const invalid =
          skipped.length === 0
            ? ""
            : ` GitHub skips line ${skipped.slice(0, 5).join(", ")} of ${proposal.codeowners?.file} as invalid.`;
        return {
          code: "no-owner",
          message,
          fix: `Give changes/ an owner in CODEOWNERS, in a change of its own.${invalid}`,
        };
      }
      const need = `It needs ${counted(needed, "approval")} from ${listed(from, "or")}`;
      if (proposal.stage === "merged") {
        const message = [`${need}, and has ${given.length}.`, ...notes].join(" ");
        return {
          code: "not-approved",
          message,
          fix: "Propose it again with a new id, and have an owner merge or approve that.",
        };
      }
      const fix =
        unmatchable.length > 0
          ? "GitHub does not say whose an email address is. List the owners by login."
          : "Add an owner who has write access and is not the proposer, or set approval.allow_self in the policy.";
      return { code: "nobody-can-approve", message: `${need}, and too few of them could give one.`, fix };
    });
}

function refusal(decision: Decision): Decision | undefined {
  return decision.findings.length > 0 ? withVerdict(decision, "rejected") : undefined;
}

function unsettled(decision: Decision, change: Change, world: World): Decision | undefined {
  const { approval, proposal } = decision;
  const unread = unreadElsewhere(change, world);
  if (unread.length > 0) return pending(decision, ...unread);
  if (approval?.state === "unknown" && !proposal.preview) return pending(decision, ...approval.notes);
  if (approval?.state === "lapsed") {
    const fix = "Propose it again, so that an owner decides on today's state.";
    return withVerdict(decision, "needs_review", {
      code: "approval-lapsed",
      message: "The approval was not applied in time.",
      fix,
    });
  }
  const hold = holdOn(change, world.state);
  return hold && withVerdict(decision, "needs_review", hold);
}

function staleness(decision: Decision, { stale, request, live, after }: Change): Decision | undefined {
  if (!stale) return undefined;
  const { revision } = request.expected;
  const at = ["expected", revision === live.revision ? "" : "revision"];
  const moved =
    revision === live.revision ||
    (revision === null && !["create_flag", "edit_segment"].includes(request.envelope.operation))
      ? `expected is not what the ${request.target.type} holds at revision ${live.revision}`
      : revision === null
        ? `The ${request.target.type} already exists, at revision ${live.revision}`
        : `The ${request.target.type} changed after this was proposed (revision ${revision} → ${live.revision})`;
  if (isRollback(request)) {
    const fix = sameJson(live, after)
      ? "It is already as this would leave it, so there is nothing to undo."
      : "This would undo someone else's edit. Show a person the current state, and let them decide.";
    return withVerdict(decision, "needs_review", { code: "edited-since", message: `${moved}.`, fix, at });
  }
  return withVerdict(decision, "stale", { code: "stale", message: `${moved}.`, fix: STALE_FIX, at });
}

function changesNothing({ request, operation, before, after }: Change, state: LedgerState): boolean {
  // A retreat still has live conversations to reach after the entry has closed.
  if (request.envelope.operation === "retreat_variant") return false;
  if (operation.changes !== "hold") return sameJson(before, after) && !undoesRetreat(request, state);
  const record = state.record(request.target);
  return !record?.hold && !record?.drift && !record?.temporary?.some(({ revision }) => revision !== before.revision);
}

function undoesRetreat({ target, envelope }: Request, state: LedgerState): boolean {
  return state.record(target)?.retreats?.some(({ request_id }) => request_id === envelope.parent_request_id) === true;
}
