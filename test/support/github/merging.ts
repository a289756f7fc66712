import { NO_COMMIT } from "./bare-repository.ts";
import { markMerged, moveBranch } from "./branches.ts";
import { MERGE_QUEUE, type Pull, type State } from "./state.ts";

type Method = "merge" | "squash" | "rebase";

const ARMED = { merge: "auto_merge_enabled", squash: "auto_squash_enabled", rebase: "auto_rebase_enabled" };

export function merging(state: State) {
  const lastActor = (pull: Pull, event: string) => pull.events.findLast((each) => each.event === event)?.by;

  async function build(numbers: number[], method: Method) {
    const pulls = numbers.map((number) => state.pull(number));
    const before = (await state.git.tip(pulls[0].base)) ?? NO_COMMIT;
    const parts = [];
    let after = before;
    for (const pull of pulls) {
      if (pull.state !== "open") throw new Error(`Pull request ${pull.number} is not open.`);
      const commits = await commitsFor(state, pull, after, method);
      after = commits[commits.length - 1];
      parts.push({ pull, commits, commit: after });
    }
    return { repository: state.repository, branch: pulls[0].base, before, after, parts };
  }

  const merge = (
    number: number,
    { by = state.pull(number).armedBy, method = "merge" }: { by?: string; method?: Method } = {},
  ) =>
    state.inTurn(async () => {
      if (!by) throw new Error(`Say who merges pull request ${number}, or arm auto-merge first.`);
      const { parts, ...move } = await build([number], method);
      const at = state.tick();
      for (const { pull, ...landed } of parts) markMerged(state, pull, { by, at, ...landed });
      return moveBranch(state, { ...move, by, at, type: "pr_merge" });
    });

  return {
    /** Merges by merge commit, squash or rebase. Without `by`, the armed auto-merge fires. Gives the new tip. */
    merge,

    /** Arms auto-merge. Nothing is merged until `merge(number)` or `queue(number)`. */
    armAutoMerge(number: number, { by, method = "merge" }: { by: string; method?: Method }) {
      state.pull(number).armedBy = by;
      state.addEvent(state.pull(number), ARMED[method], by);
    },

    /** Cancels auto-merge. */
    disarmAutoMerge(number: number, { by }: { by: string }) {
      state.pull(number).armedBy = undefined;
      state.addEvent(state.pull(number), "auto_merge_disabled", by);
      state.pause();
    },

    /** Adds a pull request to the merge queue. Without `by`, the armed auto-merge does, in the armer's name. */
    queue(number: number, { by = state.pull(number).armedBy }: { by?: string } = {}) {
      if (!by) throw new Error(`Say who queues pull request ${number}, or arm auto-merge first.`);
      state.addEvent(state.pull(number), "added_to_merge_queue", by);
    },

    /** Takes a pull request out of the merge queue. */
    dequeue(number: number, { by = MERGE_QUEUE } = {}) {
      state.addEvent(state.pull(number), "removed_from_merge_queue", by);
      state.pause();
    },

    /** Builds the branch that a `merge_group` event names, without merging. Gives that event's fields. */
    mergeGroup: (numbers: number[], { method = "merge" }: { method?: Method } = {}) =>
      state.inTurn(async () => {
        const { branch, before, after } = await build(numbers, method);
        const ref = `refs/heads/gh-readonly-queue/${branch}/pr-${numbers.at(-1)}-${before}`;
        await state.git.setRef(ref, after);
        return { base_ref: `refs/heads/${branch}`, base_sha: before, head_ref: ref, head_sha: after };
      }),

    /** Lands queued pull requests in one move of the branch. `mergedBy` replaces each queuer as the named merger. */
    mergeQueue: (numbers: number[], { method = "merge", mergedBy }: { method?: Method; mergedBy?: string } = {}) =>
      state.inTurn(async () => {
        const { parts, ...move } = await build(numbers, method);
        const at = state.tick();
        for (const { pull, ...landed } of parts) {
          const queuer = lastActor(pull, "added_to_merge_queue");
          if (!queuer) throw new Error(`Queue pull request ${pull.number} first.`);
          state.addEvent(pull, "removed_from_merge_queue", MERGE_QUEUE, {}, at);
          markMerged(state, pull, { by: mergedBy ?? queuer, at, ...landed });
        }
        return moveBranch(state, { ...move, by: MERGE_QUEUE, at, type: "merge_queue_merge" });
      }),

    /** Merges the branch by hand and pushes it, so that GitHub marks the pull request merged. Gives the new tip. */
    mergeIndirectly: (number: number, { by }: { by: string }) =>
      state.inTurn(async () => {
        const { parts: _, ...move } = await build([number], "merge");
        return moveBranch(state, { ...move, by });
      }),
  };
}

/** The commits that put a pull request on top of `tip`. Files merge whole: two different edits of one conflict. */
async function commitsFor(state: State, pull: Pull, tip: string, method: Method) {
  const { git } = state;
  const [edits, theirs] = await Promise.all([
    git.editsIn(`${tip}...${pull.head}`),
    git.editsIn(`${pull.head}...${tip}`),
  ]);
  for (const [path, edit] of edits) {
    if (theirs.get(path)?.equals(edit) === false) throw new Error(`Pull request ${pull.number} conflicts in ${path}.`);
  }
  const message = `${pull.title} (#${pull.number})`;
  const made = { message, author: pull.author, committer: "web-flow", atMs: state.nowMs() };
  if (method !== "rebase") {
    return [await git.commit({ ...made, edits, parents: method === "merge" ? [tip, pull.head] : [tip] })];
  }
  const commits: string[] = [];
  for (const original of await git.lines(["rev-list", "--reverse", "--no-merges", `${tip}..${pull.head}`])) {
    const own = await git.editsIn(`${original}^`, original);
    commits.push(await git.commit({ ...made, edits: own, parents: [commits.at(-1) ?? tip] }));
  }
  return commits;
}
