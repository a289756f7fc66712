import { editsFor, type Files, NO_COMMIT } from "./bare-repository.ts";
import type { Pull, State } from "./state.ts";

export interface Move {
  repository: string | null;
  branch: string;
  before: string;
  after: string;
  by: string;
  type?: "pr_merge" | "merge_queue_merge";
  at?: string;
}

/** One commit for each set of files, on top of `parent`. Returns the last. */
export async function commitFiles(state: State, parent: string | undefined, commits: Files[], { by, message }) {
  let tip = parent ?? NO_COMMIT;
  for (const files of commits) {
    const parents = tip === NO_COMMIT ? [] : [tip];
    const text = message ?? `Change ${state.nextId()}`;
    tip = await state.git.commit({ parents, edits: editsFor(files), message: text, author: by, atMs: state.nowMs() });
  }
  return tip;
}

/** A fork's commits are kept in the one bare repository too, but only `refs/pull` points at them. */
export async function moveBranch(state: State, move: Move) {
  if (move.repository === state.repository) await state.git.setRef(`refs/heads/${move.branch}`, move.after);
  await recordMove(state, move);
  return move.after;
}

/** Logs a branch's move, and does to pull requests what GitHub would. */
export async function recordMove(state: State, move: Move) {
  const { repository, branch, after, by, at = state.tick() } = move;
  const type = move.type ?? (await typeOf(state, move));
  state.activity.push({
    ...move,
    id: state.nextId(),
    by: state.user(by).login,
    type,
    at,
    late: state.faults.activityLags,
  });

  for (const pull of state.pulls.filter((each) => each.source === repository && each.branch === branch)) {
    if (after === NO_COMMIT) {
      state.setState(pull, "closed", by, at);
      state.addEvent(pull, "head_ref_deleted", by, {}, at);
    } else if (pull.state === "open") {
      await setHead(state, pull, after);
      pull.updatedAt = at;
      if (type === "force_push") state.addEvent(pull, "head_ref_force_pushed", by, { commit: after }, at);
    }
  }
  if (repository === state.repository && after !== NO_COMMIT) await markIndirectMerges(state, move, at);
}

export async function setHead(state: State, pull: Pull, head: string) {
  await state.git.setRef(`refs/pull/${pull.number}/head`, head);
  pull.head = head;
  // GitHub lists commits in the timeline with no event id and no server time.
  pull.events.push({ event: "committed", commit: head, by: pull.author, at: pull.createdAt });
  if (!state.faults.reviewCommitMoves) return;
  for (const review of pull.events.filter(({ event }) => event === "reviewed")) review.commit = head;
}

export function markMerged(state: State, pull: Pull, merge: NonNullable<Pull["merge"]>) {
  pull.merge = merge;
  state.addEvent(pull, "merged", merge.by, { commit: merge.commit }, merge.at);
  state.setState(pull, "closed", merge.by, merge.at);
}

async function markIndirectMerges(state: State, { branch, after, by }: Move, at: string) {
  const open = state.pulls.filter((pull) => pull.state === "open" && pull.base === branch);
  if (open.length === 0) return;
  const reachable = await state.git.lines(["for-each-ref", "--format=%(objectname)", "--merged", after, "refs/pull"]);
  for (const pull of open.filter(({ head }) => reachable.includes(head))) {
    // What GitHub names as the merge commit here is not documented. This is the most misleading choice.
    markMerged(state, pull, { by, at, commit: after, commits: [pull.head, after] });
  }
}

async function typeOf(state: State, { before, after }: Move) {
  if (before === NO_COMMIT) return "branch_creation";
  if (after === NO_COMMIT) return "branch_deletion";
  return (await state.git.contains(after, before)) ? "push" : "force_push";
}

export async function addPull(state: State, { by, title, body, base, branch, head, source }) {
  const baseCommit = (await state.git.tip(base)) ?? NO_COMMIT;
  const pull: Pull = { ...state.newIssue(by, title, body), base, baseCommit, branch, head, source };
  state.pulls.push(pull);
  await setHead(state, pull, head);
  return pull;
}
