import { serves, type Change } from "../change.ts";
import type { Problem } from "../finding.ts";
import type { Policy } from "../policy/policy.ts";
import { targetKey } from "../target.ts";
import { maySwitchOff } from "../urgency.ts";
import { identityOf, isRefusal, pending, withVerdict, type Decision } from "./decision.ts";
import { excesses } from "./excess.ts";
import { overlaps } from "./reach.ts";

type Serving = Decision & { change: Change };

function isServing(decision: Decision): decision is Serving {
  return decision.change !== undefined && serves(decision.change);
}

/** What holds between the changes of one pull request: their number, and that they stand or fall together. */
export function asSet(decisions: Decision[], policy: Policy): Decision[] {
  if (decisions.length < 2) return decisions;
  const problems = new Map<Decision, Problem[]>();
  const blame = (group: Decision[], problem: Problem) => {
    for (const decision of group) problems.set(decision, [...(problems.get(decision) ?? []), problem]);
  };
  const judged = decisions.filter(({ change }) => change !== undefined);
  for (const [id, group] of Map.groupBy(judged, ({ submission }) => identityOf(submission).id)) {
    const fix = "Give each envelope its own id.";
    blame(group.slice(1), {
      code: "request-id-used",
      message: `Two envelopes here have the id ${id}.`,
      fix,
      at: ["request_id"],
    });
  }
  for (const group of Map.groupBy(
    judged,
    ({ change }) => change && `${serves(change)} ${targetKey(change.request.target).toLowerCase()}`,
  ).values()) {
    const fix = "Keep one, and propose the next once it is applied.";
    if (group.length > 1)
      blame(group, { code: "same-flag-twice", message: `${group.length} envelopes here change this flag.`, fix });
  }
  for (const [group, problem] of overlaps(decisions.filter(isServing))) blame(group, problem);
  for (const [group, problem] of excesses(decisions, policy)) blame(group, problem);
  return together(
    decisions.map((each) => (problems.has(each) ? withVerdict(each, "rejected", ...(problems.get(each) ?? [])) : each)),
  );
}

/** An envelope that could not be judged counts as a member, since it may have been meant as one. */
function isMember({ change, submission, verdict }: Decision): boolean {
  if (verdict === "pruned" || verdict === "repeat") return false;
  if (change !== undefined) return serves(change) && !change.switchOff;
  return (
    !submission.read.ok ||
    !["set_flag_metadata", "acknowledge_state"].includes(submission.read.request.envelope.operation)
  );
}

function together(decisions: Decision[]): Decision[] {
  const members = new Set(decisions.filter(isMember));
  const refused = [...members].find(({ verdict }) => isRefusal(verdict) || verdict === "withdrawn");
  const waiting = [...members].find(({ verdict }) => verdict === "pending");
  const unread = [...members].find(mayStandAlone);
  return decisions.map((decision) => {
    if (!members.has(decision)) return decision;
    // The refusals wait with it, or a later run would not know that its set was refused.
    if (unread !== undefined) return decision.verdict === "pending" ? decision : waitingFor(decision, unread);
    // One that could not be told goes too, or a later run would apply it alone.
    if (refused !== undefined && (decision.verdict === "write" || decision.verdict === "pending")) {
      const message = `It is approved as a set with ${refused.submission.path}, which is ${refused.verdict}.`;
      const problem = { code: "set-refused", message, fix: "Mend that one, or propose this one alone." };
      return withVerdict({ ...decision, findings: [] }, "rejected", problem);
    }
    return waiting === undefined || decision.verdict !== "write" ? decision : waitingFor(decision, waiting);
  });
}

/** Merged, and perhaps a switch-off, though that could not be told yet. */
function mayStandAlone({ verdict, change, proposal, submission: { read } }: Decision): boolean {
  return (
    verdict === "pending" &&
    change === undefined &&
    proposal.stage === "merged" &&
    read.ok &&
    maySwitchOff(read.request)
  );
}

function waitingFor(decision: Decision, other: Decision): Decision {
  const cause = `It is approved as a set with ${other.submission.path}, which is pending.`;
  return { ...pending(decision, cause), waitsFor: other };
}
