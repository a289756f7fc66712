import { sameId, UNKNOWN_AUTHOR } from "../act.ts";
import { ownersOf } from "../approval/codeowners.ts";
import { resolveOwners } from "../approval/directory.ts";
import type { Request } from "../envelope.ts";
import type { Problem } from "../finding.ts";
import {
  admitsOwners,
  allows,
  everyProposer,
  outOfScope,
  proposersFor,
  revocations,
  SCHEDULER,
  SCHEDULER_IDS,
  unknownPlace,
  type Proposer,
} from "../policy/scope.ts";
import { all } from "../policy/policy.ts";
import type { Target } from "../served.ts";
import { canonicalPath } from "../target.ts";
import { deadlineMs } from "../time.ts";
import type { Proposal, Submission, World } from "./world.ts";

export interface Admission {
  proposer?: Proposer;
  problems: Problem[];
  /** Why it is not known whether the author is a code owner, where that would decide it. */
  unknown?: string;
}

type Setting = Pick<World, "policy" | "directory" | "state" | "now">;

export function ownersFor(proposal: Proposal, target: Target, requestId: string): string[] {
  return ownersOf(proposal.codeowners, canonicalPath(target, requestId));
}

/** The checks that need no provider: the place, the proposer's scope, revocations, and how the file got here. */
export function admit(proposal: Proposal, submission: Submission, request: Request, world: Setting): Admission {
  const { policy } = world;
  const { target, envelope } = request;
  const author = submission.author.id;
  const owners = admitsOwners(policy)
    ? resolveOwners(ownersFor(proposal, target, request.id), policy, world.directory)
    : undefined;
  const guessing = author === UNKNOWN_AUTHOR;
  const own = guessing
    ? []
    : proposersFor(policy, author, { isOwner: owners?.people.includes(author.toLowerCase()) === true });
  const candidates = guessing ? everyProposer(policy) : own;
  const allowed = isDueRollback(author, request, world)
    ? { name: SCHEDULER, asOwner: false }
    : candidates.find(({ name }) => allows(policy, name, envelope.operation, target));
  const misplaced = unknownPlace(policy, target);
  const problems = [
    ...(misplaced ? [misplaced] : []),
    ...revocations(policy, [author, ...[...own, ...all(allowed)].map(({ name }) => name)], request),
    ...routeProblems(proposal, submission),
  ];
  if (allowed !== undefined || misplaced !== undefined) return { proposer: allowed ?? candidates[0], problems };
  // A bot is in no team, so an unreadable team changes nothing for it.
  const unknown = submission.author.bot || guessing ? undefined : owners?.unknown[0];
  if (unknown !== undefined) return { problems, unknown };
  return { proposer: candidates[0], problems: [...problems, outOfScope(policy, author, candidates, request)] };
}

function isDueRollback(author: string, { target, envelope }: Request, { policy, state, now }: Setting): boolean {
  if (!sameId(author, SCHEDULER_IDS[policy.forge])) return false;
  const temporary = state.record(target)?.temporary ?? [];
  return temporary.some(({ request_id, due }) => request_id === envelope.parent_request_id && now >= deadlineMs(due));
}

export function routeProblems({ via, guarded }: Proposal, { change }: Submission): Problem[] {
  const problems: Problem[] = [];
  if (via === "push") {
    const message = "The envelope reached the default branch without a merge of its own, so nobody approved it.";
    problems.push({
      code: "direct-push",
      message,
      fix: "Propose it again with --pr, and have a code owner merge that. With plain git, use git merge --no-ff.",
    });
  } else if (guarded.length > 0) {
    const message = `A change that adds an envelope may not touch what judges it: ${guarded.slice(0, 5).join(", ")}.`;
    problems.push({ code: "touches-guarded", message, fix: "Move those files to a pull request of their own." });
  }
  if (change === "modified") {
    const fix = "Put the file back, and propose the change in a new envelope.";
    problems.push({ code: "envelope-edited", message: "A merged envelope is never edited.", fix });
  }
  return problems;
}
