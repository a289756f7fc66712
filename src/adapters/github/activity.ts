import type { Octokit } from "@octokit/rest";
import { type Connection, PAGE_SIZE, type Replies } from "./connection.ts";

/** One move of a branch, with the server's time and the authenticated actor. */
export type Activity = Replies["repos"]["listActivities"]["response"]["data"][number];

/** A repository's activity, newest first, a page at a time. */
export function activityPages(
  octokit: Octokit,
  query: Connection["repo"] & { ref?: string },
): AsyncIterable<{ data: Activity[] }> {
  return octokit.paginate.iterator(octokit.rest.repos.listActivities, { ...query, per_page: PAGE_SIZE });
}

/** The default branch's moves, newest first. It can be walked many times, also at once; a page is fetched once. */
export function defaultBranchLog(github: Connection): AsyncIterable<Activity> {
  const purpose = { to: `read the activity of ${github.defaultBranch}`, needs: "`contents: read`" };
  const pages: Promise<Activity[] | undefined>[] = [];
  let source: AsyncIterator<{ data: Activity[] }, unknown> | undefined;

  const nextPage = (): Promise<Activity[] | undefined> =>
    github.read(purpose, async (octokit) => {
      const ref = `refs/heads/${github.defaultBranch}`;
      source ??= activityPages(octokit, { ...github.repo, ref })[Symbol.asyncIterator]();
      const page = await source.next();
      return page.done ? undefined : page.value.data;
    });

  return {
    async *[Symbol.asyncIterator]() {
      for (let index = 0; ; index++) {
        const page = await (pages[index] ??= nextPage());
        if (page === undefined) return;
        yield* page;
      }
    },
  };
}
