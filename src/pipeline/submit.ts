import { personNamed } from "../domain/act.ts";
import { CannotTell } from "../domain/cannot-tell.ts";
import { fingerprintOf } from "../domain/draft.ts";
import type { Request } from "../domain/envelope.ts";
import { revocations } from "../domain/policy/scope.ts";
import { orError } from "./concurrently.ts";
import type { PullRequest, PullRequests } from "./ports/forge.ts";
import type { Ports } from "./ports/index.ts";
import type { NewCommit } from "./ports/repository.ts";
import { netChangeOf, requestsIn, submissionsIn } from "./submissions.ts";
import type { View } from "./survey.ts";

export interface Parcel {
  branch: string;
  title: string;
  body: string;
  files: ReadonlyMap<string, string>;
  author: NewCommit["author"];
  /** Of its envelopes, to know an earlier proposal of the same change. */
  fingerprint?: string;
}

export interface Submitted {
  branch: string;
  pull_request: { number: number; url: string } | null;
  /** The envelopes of an earlier, identical proposal that is still waiting. Nothing new was opened. */
  earlier?: { request_id: string; path: string }[];
}

const MAX_TRIES = 5;

/** Commits files on a branch off the default one and opens its pull request. The work tree and the index are left alone. */
export async function submit(ports: Ports, view: View, parcel: Parcel): Promise<Submitted> {
  const { repository } = ports;
  const { branch, title, files, author } = parcel;
  const { pullRequests } = await ports.forge();
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    const [tip, [last] = []] = await Promise.all([repository.branchTip(branch), pullRequests?.fromBranch(branch)]);
    const ended = last !== undefined && last.state !== "open";
    const open = async () => pullRequestFor(pullRequests, parcel, ended ? undefined : last);
    // A twin of this call, or one that died, may have pushed and not yet opened its pull request.
    const unopened = tip !== null && (last === undefined || (ended && tip !== last.head));
    const head = unopened ? tip : last?.state === "closed" ? undefined : last?.head;
    if (last !== undefined && head === last.head) await repository.fetchPullRequests([last.number]);
    const waiting = head === undefined ? [] : await stillWaiting(ports, view, head);
    if (waiting.length > 0) {
      // Someone has edited that branch into another change, which is neither ours to claim nor to overwrite.
      if (fingerprintOf(waiting.map(({ envelope }) => envelope)) !== parcel.fingerprint)
        return submit(ports, view, { ...parcel, branch: `${branch}-2` });
      const earlier = waiting.map(({ id, source }) => ({ request_id: id, path: source.file }));
      return { branch, pull_request: unopened ? await open() : addressOf(last), earlier };
    }

    const tree = await repository.writeTree(view.main, files);
    const commit = await repository.writeCommit({ tree, parents: [view.main], message: `${title}\n`, author });
    const unchanged = tip !== null && !ended && (await repository.commit(tip))?.tree === tree;
    if (unchanged || (await repository.push(branch, commit, tip))) return { branch, pull_request: await open() };
  }
  throw new CannotTell(`Someone else keeps moving the branch ${branch}.`);
}

function addressOf(pullRequest: PullRequest | undefined): Submitted["pull_request"] {
  return pullRequest ? { number: pullRequest.number, url: pullRequest.url } : null;
}

async function pullRequestFor(
  pullRequests: PullRequests | undefined,
  { branch, title, body }: Parcel,
  known: PullRequest | undefined,
): Promise<Submitted["pull_request"]> {
  if (pullRequests === undefined || known !== undefined) return addressOf(known);
  const opened = await orError(() => pullRequests.open({ branch, title, body }));
  if (!(opened instanceof Error)) return addressOf(opened);
  // The reply may have been lost, or a twin may have opened it first.
  const found = (await pullRequests.fromBranch(branch)).find(({ state }) => state === "open");
  if (found === undefined) throw opened;
  return addressOf(found);
}

/** The requests that a proposal's branch brings, unless one of them has ended since its merge, or is revoked. */
async function stillWaiting(ports: Ports, { main, ledger, policy }: View, head: string): Promise<Request[]> {
  const { repository } = ports;
  const unmerged = await netChangeOf(ports, head, main);
  // Once it is merged, the branch's own commit tells what it brought.
  const [changes = []] =
    unmerged.length > 0
      ? [unmerged]
      : await repository.diffs([{ base: (await repository.commit(head))?.parents[0] ?? null, head }]);
  const requests = requestsIn(await submissionsIn(ports, changes, () => personNamed(undefined)));
  await ledger.loadRequests(requests.map(({ id }) => id));
  const latest = requests.flatMap(({ id }) => ledger.state.request(id)?.latest ?? []);
  await ledger.loadEntries(latest);
  const ended = latest
    .map((seq) => ledger.state.entry(seq))
    .some((entry) => entry.type !== "attempt" && "submission" in entry && entry.submission.merged);
  const revoked = policy.ok && requests.some((request) => revocations(policy.value, [], request).length > 0);
  return ended || revoked ? [] : requests;
}
