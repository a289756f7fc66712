import type { Directory } from "../domain/approval/directory.ts";
import { CannotTell } from "../domain/cannot-tell.ts";
import type { Proposal } from "../domain/decide/world.ts";
import { MAX_POLICY_BYTES } from "../domain/policy/load.ts";
import { targetKey } from "../domain/target.ts";
import { isoTime } from "../domain/time.ts";
import { cardMarkdown } from "../views/card/card.ts";
import type { CardData } from "../views/card/data.ts";
import { checkPolicyChange, checkProposal, reportOn, type CheckReport } from "./check.ts";
import { orError } from "./concurrently.ts";
import { codeownersAt, readFirst } from "./files.ts";
import { openProposals } from "./known-proposers.ts";
import { emptyDirectory } from "./people.ts";
import type { PullRequest, PullRequests } from "./ports/forge.ts";
import type { Ports } from "./ports/index.ts";
import { awaitsReading } from "./readings.ts";
import { envelopeChanges, netChangeOf, proposalOf, requestsIn } from "./submissions.ts";
import { lastPolicyOf, survey, type View } from "./survey.ts";

async function pullRequestsOf(ports: Ports): Promise<PullRequests> {
  const { pullRequests } = await ports.forge();
  if (pullRequests === undefined) throw new CannotTell("Plain git has no pull requests.");
  return pullRequests;
}

export interface CheckOptions {
  number: number;
  /** Whether to post the card. */
  comment: boolean;
  /** In a merge queue, where the job has no credential for a provider or for teams. */
  queued?: boolean;
  wholeUrl?: string;
}

/** Reads a pull request's files as data, judges them by the default branch, and posts the card. */
export async function checkPullRequest(
  ports: Ports,
  { number, comment, queued, wholeUrl }: CheckOptions,
): Promise<CheckReport> {
  const { repository } = ports;
  const pullRequests = await pullRequestsOf(ports);
  const readAtMs = ports.clock();
  const readAt = isoTime(readAtMs);
  const [pullRequest, tips] = await Promise.all([pullRequests.get(number), repository.sync()]);
  const { head } = pullRequest;
  const { main } = tips;
  if (main === null) throw new CannotTell(`There is no branch ${repository.defaultBranch}.`);
  if (pullRequest.baseBranch !== repository.defaultBranch || pullRequest.state !== "open")
    return reportOn({ decisions: [], readAt });

  await repository.fetchPullRequests([number]);
  const changes = await netChangeOf(ports, head, main);
  const read = (paths: readonly string[]) => readFirst(repository, head, paths, MAX_POLICY_BYTES);
  const policyChange = await checkPolicyChange(ports, main, { changes, read });
  if (envelopeChanges(changes).length === 0) {
    const card = { decisions: [], policyChange, head, readAt, wholeUrl };
    // An earlier push may have left a card that no longer holds.
    if (comment)
      await pullRequests.putCard(
        number,
        { body: cardMarkdown(card), head, readAt },
        { create: policyChange !== undefined },
      );
    return reportOn(card);
  }

  const [surveyed, codeowners] = await Promise.all([survey(ports, tips), codeownersAt(repository, main)]);
  // As old as its tips, so that the card never replaces one that was made from later ones.
  const view = { ...surveyed, readAtMs };
  const directory = emptyDirectory();
  const around = { main, codeowners, directory, policy: await lastPolicyOf(ports, view) };
  const [proposal, open] = await Promise.all([
    proposalOf(ports, pullRequest, { changes, codeowners }),
    // They are only a hint on the card, and another pull request's fault must not stop this one.
    orError(() => openProposals(ports, pullRequests, around, number)),
  ]);
  const posting = {
    pullRequests,
    pullRequest,
    proposal: { ...proposal, preview: queued },
    open: open instanceof Error ? [] : open,
    directory,
    wholeUrl,
    create: true,
  };
  const report = reportOn({ ...(await (comment ? postCard : cardFor)(ports, view, posting)), policyChange });
  // The pull request's own check has read the provider, and the apply job will again.
  const excused = queued && awaitsReading(report.outcome, report.card);
  return excused ? { ...report, outcome: "passed", findings: [] } : report;
}

export interface Posting {
  pullRequests: PullRequests;
  pullRequest: PullRequest;
  proposal: Proposal;
  open: [PullRequest, Proposal][];
  directory: Directory;
  wholeUrl?: string;
  create: boolean;
}

async function cardFor(ports: Ports, view: View, posting: Posting): Promise<CardData> {
  const { pullRequests, pullRequest, proposal, open, directory } = posting;
  const card = await checkProposal(
    ports,
    view,
    { ...proposal, ...(await pullRequests.actsOn(pullRequest)) },
    directory,
  );
  const others = new Map<string, number[]>();
  for (const [{ number }, { submissions }] of open.filter(([each]) => each.number !== pullRequest.number)) {
    for (const key of new Set(requestsIn(submissions).map(({ target }) => targetKey(target))))
      others.set(key, [...(others.get(key) ?? []), number]);
  }
  return { ...card, others, head: pullRequest.head, wholeUrl: posting.wholeUrl ?? `${pullRequest.url}/files` };
}

export async function postCard(ports: Ports, view: View, posting: Posting): Promise<CardData> {
  const { pullRequests, pullRequest, create } = posting;
  const card = await cardFor(ports, view, posting);
  await pullRequests.putCard(
    pullRequest.number,
    { body: cardMarkdown(card), head: pullRequest.head, readAt: card.readAt },
    { create },
  );
  return card;
}
