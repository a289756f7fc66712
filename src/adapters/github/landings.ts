import { CannotTell } from "../../domain/cannot-tell.ts";
import type { Commit, Forge, Landing } from "../../pipeline/ports/forge.ts";
import { ensure } from "../../runtime/record.ts";
import { type Activity, defaultBranchLog } from "./activity.ts";
import { actsOf } from "./acts.ts";
import { type Connection, PAGE_SIZE, personOf, timeOf } from "./connection.ts";
import { mergeActIn } from "./merge-act.ts";
import { isMerge, type Move, moveOf } from "./move.ts";
import { type ListedPull, pullRequestOf } from "./pull-request.ts";
import { readTimeline } from "./timeline.ts";

export function createLandings(github: Connection): Forge["landingOf"] {
  const logs = new Map<string, AsyncIterable<Activity>>();
  const lookups = new Map<string, Promise<ListedPull[]>>();
  const landings = new Map<string, Promise<Landing>>();

  return async (commit, line) => {
    // A log that was read for an older tip lacks the newest moves.
    const log = ensure(logs, line.at(-1)?.id ?? commit, () => defaultBranchLog(github));
    const { activity, commits } = await moveOf(commit, line, log);
    if (!isMerge(activity)) return pushed({ activity, commits });

    // A merge queue or a stack lands several pull requests in one move. Each ends at its own merge commit.
    let rest = commits;
    for (let first = rest[0]; first; first = rest[0]) {
      const { id } = first;
      const { pull, own } = leadingPull(github, await ensure(lookups, id, () => pullsWith(github, id)), rest);
      if (own.some((each) => each.id === commit)) {
        return ensure(landings, id, () => merged(github, pull, { activity, commits: own }));
      }
      rest = rest.slice(own.length);
    }
    throw new CannotTell(`No pull request accounts for commit ${commit}.`);
  };
}

function pullsWith(github: Connection, commit: string): Promise<ListedPull[]> {
  return github.read({ to: `find the pull request of commit ${commit}`, needs: "`pull-requests: read`" }, (octokit) =>
    octokit.paginate(octokit.rest.repos.listPullRequestsAssociatedWithCommit, {
      ...github.repo,
      commit_sha: commit,
      per_page: PAGE_SIZE,
    }),
  );
}

/** The pull request whose merge made the first of `commits`, and all the commits that it made. */
function leadingPull(
  github: Connection,
  candidates: ListedPull[],
  commits: readonly Commit[],
): { pull: ListedPull; own: readonly Commit[] } {
  const matches = candidates.flatMap((pull) => {
    const own = commits.slice(0, commits.findIndex(({ id }) => id === pull.merge_commit_sha) + 1);
    const last = own.at(-1);
    if (!last || !pull.merged_at || pull.base.ref !== github.defaultBranch) return [];
    // One whose commits only came along with another's is marked as merged too.
    const indirect = last.parents.length > 1 && last.parents[1] !== pull.head.sha;
    return indirect ? [] : [{ pull, own }];
  });
  const [match, rival] = matches;
  const commit = `commit ${commits[0]?.id}`;
  if (!match) throw new CannotTell(`GitHub does not name the pull request of ${commit} yet. Run it again later.`);
  if (rival) {
    const numbers = matches.map(({ pull }) => pull.number).join(" and ");
    throw new CannotTell(`Pull requests ${numbers} each claim ${commit}. Propose the change again.`);
  }
  return match;
}

function rangeOf({ activity, commits }: Move): Pick<Landing, "base" | "head"> {
  const base = commits[0]?.parents[0] ?? null;
  return { base, head: commits.at(-1)?.id ?? activity.after };
}

function pushed(move: Move): Landing {
  return { via: "push", ...rangeOf(move), author: personOf(move.activity.actor), acts: [] };
}

async function merged(github: Connection, listed: ListedPull, move: Move): Promise<Landing> {
  const pull = pullRequestOf(listed);
  const timeline = await readTimeline(github, pull.number);
  const signs = { queued: move.activity.activity_type === "merge_queue_merge", armed: Boolean(listed.auto_merge) };
  const act = mergeActIn(timeline.events, signs);
  if (!act)
    throw new CannotTell(`GitHub does not show yet who merged pull request ${pull.number}. Run it again later.`);
  const acts = await actsOf(github, pull, timeline, { act, at: timeOf(move.activity.timestamp) });
  return { via: "pull_request", pullRequest: pull.number, ...rangeOf(move), author: pull.author, ...acts };
}
