import { identityOf } from "../domain/decide/decision.ts";
import { personOf } from "./check-local.ts";
import type { Ports } from "./ports/index.ts";
import type { NewCommit } from "./ports/repository.ts";
import { netChangeOf, submissionsIn } from "./submissions.ts";
import type { View } from "./survey.ts";

export interface Parcel {
  branch: string;
  title: string;
  body: string;
  files: ReadonlyMap<string, string>;
  author: NewCommit["author"];
}

export interface Submitted {
  branch: string;
  pull_request: { number: number; url: string } | null;
  /** The envelopes of an earlier, identical proposal that is still waiting. Nothing new was opened. */
  earlier?: { request_id: string; path: string }[];
}

/** Commits files on a branch off the default one and opens its pull request. The work tree and the index are left alone. */
export async function submit(ports: Ports, view: View, parcel: Parcel): Promise<Submitted> {
  const { repository } = ports;
  const { branch, title, body, files, author } = parcel;
  const { pullRequests } = await ports.forge();
  const [tip, [last] = []] = await Promise.all([repository.branchTip(branch), pullRequests?.fromBranch(branch)]);
  const head = pullRequests === undefined ? tip : last?.state === "closed" ? null : (last?.head ?? null);
  if (last !== undefined && head !== null) await repository.fetchPullRequests([last.number]);
  const earlier = head === null ? undefined : await stillWaiting(ports, view, head);
  if (earlier !== undefined && (earlier.length > 0 || last?.state === "open")) {
    return { branch, pull_request: last ? { number: last.number, url: last.url } : null, earlier };
  }

  const tree = await repository.writeTree(view.main, files);
  const commit = await repository.writeCommit({ tree, parents: [view.main], message: `${title}\n`, author });
  // A twin of this call got there first.
  if (!(await repository.push(branch, commit, tip))) return submit(ports, view, parcel);
  const opened = last?.state === "open" ? last : await pullRequests?.open({ branch, title, body });
  return { branch, pull_request: opened ? { number: opened.number, url: opened.url } : null };
}

/** The envelopes that a proposal's branch brings, unless one of them has its final result. */
async function stillWaiting(ports: Ports, { main, ledger }: View, head: string): Promise<Submitted["earlier"]> {
  const { repository } = ports;
  const unmerged = await netChangeOf(ports, head, main);
  // Once it is merged, the branch's own commit tells what it brought.
  const [changes = []] =
    unmerged.length > 0
      ? [unmerged]
      : await repository.diffs([{ base: (await repository.commit(head))?.parents[0] ?? null, head }]);
  const submissions = await submissionsIn(
    ports,
    changes.filter(({ change }) => change === "added"),
    () => personOf(undefined),
  );
  const found = submissions.flatMap((submission) => {
    const { id } = identityOf(submission);
    return id === undefined ? [] : [{ request_id: id, path: submission.path }];
  });
  await ledger.loadRequests(found.map(({ request_id }) => request_id));
  return found.some(({ request_id }) => ledger.state.request(request_id)?.owner) ? undefined : found;
}
