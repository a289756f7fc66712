import type { Octokit } from "@octokit/rest";
import { CannotTell } from "../../domain/cannot-tell.ts";
import type { PullRequest } from "../../pipeline/ports/forge.ts";
import { type Activity, activityPages } from "./activity.ts";
import { type Connection, isOwnRepository, splitName, timeOf } from "./connection.ts";
import { isHidden } from "./failure.ts";

const MAX_PAGES = 5;
/** For how long after a merge a log that does not end at the head is taken to be behind. */
const LAG_MS = 15 * 60_000;

/**
 * When the head was pushed, by the activity log of the repository that holds it. Commit dates are no evidence: the
 * committer writes them. Undefined if that log is gone, hidden or does not end at the head.
 */
export async function lastPushOf(
  github: Connection,
  pull: PullRequest,
  mergedAt?: string,
): Promise<string | undefined> {
  const { headRepository } = pull;
  if (headRepository === null) return undefined;
  const purpose = { to: `read the pushes to pull request ${pull.number}`, needs: "`contents: read`" };
  const ref = `refs/heads/${pull.headBranch}`;
  const repo = splitName(headRepository);
  const fork = !isOwnRepository(github, headRepository);
  // The branch may have been deleted or used again since the merge.
  const counts = (entry: Activity): boolean =>
    entry.ref === ref &&
    entry.activity_type !== "branch_deletion" &&
    (mergedAt === undefined || timeOf(entry.timestamp) <= mergedAt);

  const push = await github.read(purpose, async (octokit) => {
    try {
      const onBranch = await newest(octokit, { ...repo, ref }, counts);
      // It is not documented that the filter still knows a deleted branch.
      return onBranch ?? (mergedAt === undefined ? undefined : await newest(octokit, repo, counts));
    } catch (error) {
      if (fork && isHidden(error)) return undefined;
      throw error;
    }
  });

  if (push?.after === pull.head) return timeOf(push.timestamp);
  if ((push || !fork) && mergedAt !== undefined && github.clock() - Date.parse(mergedAt) < LAG_MS) {
    throw new CannotTell(`GitHub does not show the last push to pull request ${pull.number} yet. Run it again later.`);
  }
  return undefined;
}

async function newest(
  octokit: Octokit,
  query: Connection["repo"] & { ref?: string },
  counts: (entry: Activity) => boolean,
): Promise<Activity | undefined> {
  let pages = 0;
  for await (const { data } of activityPages(octokit, query)) {
    const entry = data.find(counts);
    if (entry || ++pages === MAX_PAGES) return entry;
  }
  return undefined;
}
