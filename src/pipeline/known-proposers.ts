import { sameId } from "../domain/act.ts";
import type { Codeowners } from "../domain/approval/codeowners.ts";
import { resolveOwners, type Directory } from "../domain/approval/directory.ts";
import { NoForkPoint } from "../domain/cannot-tell.ts";
import type { Proposal } from "../domain/decide/world.ts";
import type { Policy } from "../domain/policy/policy.ts";
import { admitsOwners, proposersFor, SCHEDULER_IDS } from "../domain/policy/scope.ts";
import { concurrently } from "./concurrently.ts";
import { learnTeams } from "./people.ts";
import type { PullRequest, PullRequests } from "./ports/forge.ts";
import type { Ports } from "./ports/index.ts";
import { netChangeOf, proposalOf } from "./submissions.ts";

const MAX_OPEN = 30;

export interface Surroundings {
  main: string;
  policy: Policy;
  codeowners: Codeowners | undefined;
  directory: Directory;
}

/** Only these are ever fetched or recorded unmerged, so an outsider can neither bloat the ledger nor slow a run. */
export async function byKnownProposers(
  ports: Ports,
  pullRequests: PullRequest[],
  { policy, codeowners, directory }: Surroundings,
): Promise<PullRequest[]> {
  const isListed = ({ author }: PullRequest) =>
    sameId(author.id, SCHEDULER_IDS.github) || proposersFor(policy, author.id, { isOwner: false }).length > 0;
  const mayBeOwners = admitsOwners(policy) && pullRequests.some((each) => !isListed(each) && !each.author.bot);
  const owners = mayBeOwners
    ? (codeowners?.lines ?? []).filter((line) => line.mayCover("changes")).flatMap((line) => line.owners)
    : [];
  await learnTeams(ports, directory, policy, owners);
  const people = new Set(resolveOwners(owners, policy, directory).people);
  return pullRequests.filter((each) => isListed(each) || people.has(each.author.id.toLowerCase()));
}

/** Those of the pull requests that add or edit an envelope, read through git. */
export async function proposalsIn(
  ports: Ports,
  pullRequests: PullRequest[],
  { main, codeowners }: Pick<Surroundings, "main" | "codeowners">,
): Promise<[PullRequest, Proposal][]> {
  await ports.repository.fetchPullRequests(pullRequests.map(({ number }) => number));
  const pairs = await concurrently(pullRequests, async (pullRequest): Promise<[PullRequest, Proposal]> => {
    const changes = await netChangeOf(ports, pullRequest.head, main).catch((error: unknown) => {
      // It cannot be merged as it is, and must not stop the others.
      if (error instanceof NoForkPoint) return [];
      throw error;
    });
    return [pullRequest, await proposalOf(ports, pullRequest, { changes, codeowners })];
  });
  return pairs.filter(([, { submissions }]) => submissions.some(({ change }) => change !== "deleted"));
}

/** The most recently updated open pull requests of known proposers, apart from `except`. */
export async function openProposals(
  ports: Ports,
  pullRequests: PullRequests,
  around: Surroundings,
  except?: number,
): Promise<[PullRequest, Proposal][]> {
  const open = (await pullRequests.listOpen(100)).filter(({ number }) => number !== except);
  return proposalsIn(ports, (await byKnownProposers(ports, open, around)).slice(0, MAX_OPEN), around);
}
