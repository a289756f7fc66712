import { serves } from "../change.ts";
import { counted, type Problem } from "../finding.ts";
import { environmentOf, type Policy } from "../policy/policy.ts";
import { selectRules, subjectsOf, type Selected } from "../policy/rules.ts";
import type { Decision } from "./decision.ts";
import { submissionKey } from "./identity.ts";

const LIVE_DEFAULT = { limit: 1, label: "the default in a live environment" };

/** The changes of one pull request that are too many. Each rule counts those that it selects. */
export function excesses(decisions: readonly Decision[], policy: Policy): [Decision[], Problem][] {
  const counts = decisions.flatMap((decision) =>
    limitsOn(decision, policy).map(({ limit, label }) => ({ limit, label, decision })),
  );
  return [...Map.groupBy(counts, ({ label }) => label)].flatMap(([label, group]) => {
    const limit = group[0]?.limit ?? Infinity;
    if (group.length <= limit) return [];
    const message = `This pull request makes ${group.length} such changes, and policy allows ${counted(limit, "change")} (${label}).`;
    const open = group.map(({ decision }) => decision).filter(({ verdict }) => verdict !== "repeat");
    return [[open, { code: "too-many-changes", message, fix: "Open a pull request for each." }]];
  });
}

function limitsOn(decision: Decision, policy: Policy): { limit: number; label: string }[] {
  const {
    change,
    submission: { read },
  } = decision;
  const rules = change === undefined ? rulesOfEarlier(decision, policy) : serves(change) ? decision.rules : undefined;
  if (rules === undefined || !read.ok) return [];
  const own = rules.flatMap(({ rule: { max_changes_per_pull_request: limit }, label }) =>
    limit ? [{ limit, label }] : [],
  );
  return own.length === 0 && environmentOf(policy, read.request.target)?.live ? [LIVE_DEFAULT] : own;
}

/** A switch-off of this pull request may have gone ahead while the rest could not be read. It still counts. */
function rulesOfEarlier({ first, proposal, submission }: Decision, policy: Policy): Selected[] | undefined {
  const { read } = submission;
  if (!first?.switch_off || !read.ok || first.submission.key !== submissionKey(proposal, submission)) return undefined;
  const subjects = subjectsOf(policy, read.request.target, [first.observed?.metadata]);
  return selectRules(policy, { request: read.request, subjects, switchOff: true }, first.proposer);
}
