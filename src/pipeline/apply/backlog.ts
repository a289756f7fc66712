import { personNamed } from "../../domain/act.ts";
import { identityOf } from "../../domain/decide/decision.ts";
import type { Proposal, Submission } from "../../domain/decide/world.ts";
import type { Cursors } from "../../domain/ledger/state.ts";
import { isEnvelopePath } from "../../domain/paths.ts";
import { DAY_MS, isoTime } from "../../domain/time.ts";
import { concurrently, orError } from "../concurrently.ts";
import { codeownersAt } from "../files.ts";
import type { Commit, Landing } from "../ports/forge.ts";
import type { Ports } from "../ports/index.ts";
import type { FileChange } from "../ports/repository.ts";
import { guardedIn, submissionsIn } from "../submissions.ts";
import type { View } from "../survey.ts";

/** A commit of the default branch that brought envelopes, and is not known to be finished. */
export interface Arrival {
  commit: Commit;
  changes: FileChange[];
  since: string;
  /** As this commit has them, before it is known whose they are. */
  submissions: Submission[];
  /** The whole landing that it is part of, or why that could not be told. */
  traced?: Proposal | Error;
}

export interface Backlog {
  tip: string;
  /** As they were when the backlog was read. */
  cursors: Cursors;
  line: Commit[];
  arrivals: Arrival[];
  /** By each landing's last commit. */
  landings: Map<string, Promise<Proposal>>;
}

const NOBODY = personNamed();
const brings = ({ path, change }: FileChange) => change !== "deleted" && isEnvelopePath(path);

/** Pending work comes from history, through git alone. */
export async function readBacklog(ports: Ports, { main, ledger }: View): Promise<Backlog> {
  const { repository } = ports;
  const { cursors, began } = ledger.state.head;
  // After a forced push the cursor may be gone. Going over old envelopes again finds only repeats.
  const line =
    (await repository.line(cursors.floor, main)) ??
    (await repository.line(began, main)) ??
    (await repository.line(null, main)) ??
    [];
  const scanned = line.findIndex(({ id }) => id === cursors.scanned);
  const waiting = new Map(cursors.pending.map(({ commit, since }) => [commit, since]));
  const commits = line.filter(({ id }, index) => index > scanned || waiting.has(id));
  const diffs = await repository.diffs(commits.map(({ id, parents }) => ({ base: parents[0] ?? null, head: id })));
  // One batch for the whole backlog, so that each commit's own reading below finds its files in hand.
  await submissionsIn(ports, diffs.flat().filter(brings), () => NOBODY);
  const arrivals: Arrival[] = [];
  for (const [index, commit] of commits.entries()) {
    const changes = diffs[index] ?? [];
    const submissions = await submissionsIn(ports, changes.filter(brings), () => NOBODY);
    if (submissions.length > 0)
      arrivals.push({ commit, changes, submissions, since: waiting.get(commit.id) ?? isoTime(ports.clock()) });
  }
  return { tip: main, cursors, line, arrivals, landings: new Map() };
}

/** Asks the forge how these arrivals landed. Gives the proposals in merge order, each once. */
export async function trace(ports: Ports, backlog: Backlog, arrivals: readonly Arrival[]): Promise<Proposal[]> {
  await concurrently(arrivals, async (arrival) => {
    arrival.traced ??= await orError(() => proposalBehind(ports, backlog, arrival));
  });
  return [...new Set(arrivals.flatMap(({ traced }) => (traced instanceof Error ? [] : (traced ?? []))))];
}

async function proposalBehind(ports: Ports, { line, landings }: Backlog, arrival: Arrival): Promise<Proposal> {
  const landing = await orError(async () => (await ports.forge()).landingOf(arrival.commit.id, line));
  if (!(landing instanceof Error)) {
    const proposal = landings.get(landing.head) ?? landedProposal(ports, landing, arrival);
    landings.set(landing.head, proposal);
    return proposal;
  }
  if (ports.clock() - Date.parse(arrival.since) < DAY_MS) throw landing;
  const { commit, submissions } = arrival;
  return {
    via: "pull_request",
    stage: "merged",
    commit: commit.id,
    submissions,
    guarded: [],
    codeowners: undefined,
    acts: [],
    untraced: landing.message,
  };
}

async function landedProposal(ports: Ports, landing: Landing, arrival: Arrival): Promise<Proposal> {
  const { via, pullRequest, base, head, acts, lastPushAt } = landing;
  const single = head === arrival.commit.id && base === (arrival.commit.parents[0] ?? null);
  const [changes = []] = single ? [arrival.changes] : await ports.repository.diffs([{ base, head }]);
  const [submissions, codeowners] = await Promise.all([
    submissionsIn(ports, changes.filter(brings), (path) => landing.authors?.get(path) ?? landing.author),
    codeownersAt(ports.repository, base),
  ]);
  return {
    via,
    stage: "merged",
    pullRequest,
    commit: head,
    submissions,
    guarded: guardedIn(changes),
    codeowners,
    acts,
    lastPushAt,
  };
}

/** Marks what has been deleted or replaced on the default branch since it was merged. */
export async function withFates(
  { repository }: Ports,
  main: string,
  submissions: readonly Submission[],
): Promise<Submission[]> {
  const now = await repository.find(
    main,
    submissions.map(({ path }) => path),
  );
  // A name that is not UTF-8 cannot be looked up again. It is refused for being that name.
  const isGone = ({ path, blob }: Submission, index: number) => now[index]?.blob !== blob && !path.includes("\uFFFD");
  return submissions.map((submission, index) => ({ ...submission, gone: isGone(submission, index) }));
}

/** The first merged envelope with an id owns it, also while a later one is taken ahead of it. */
export async function claimsIn(ports: Ports, { tip, arrivals }: Backlog): Promise<Map<string, string>> {
  const submissions = await withFates(
    ports,
    tip,
    arrivals.flatMap((arrival) => arrival.submissions),
  );
  const claims = new Map<string, string>();
  for (const submission of submissions) {
    const { id } = identityOf(submission);
    if (id !== undefined && !submission.gone && !claims.has(id)) claims.set(id, submission.path);
  }
  return claims;
}
