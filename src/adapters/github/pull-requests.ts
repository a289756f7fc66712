import { CannotTell } from "../../domain/cannot-tell.ts";
import type { PullRequest, PullRequests } from "../../pipeline/ports/forge.ts";
import { actsOf } from "./acts.ts";
import { createComments } from "./comments.ts";
import { type Connection, isOwnRepository, PAGE_SIZE, type Replies } from "./connection.ts";
import { getPullRequest, pullRequestOf } from "./pull-request.ts";
import { readTimeline } from "./timeline.ts";

type Filter = Pick<Replies["pulls"]["list"]["parameters"], "state" | "base" | "head" | "sort" | "per_page">;

const WRITE = "`pull-requests: write`";

export function createPullRequests(github: Connection): PullRequests {
  const { repo, defaultBranch } = github;

  /** Newest first, a page at a time until there are `enough`. */
  function list(filter: Filter, enough: (pulls: PullRequest[]) => boolean): Promise<PullRequest[]> {
    return github.read({ to: "list pull requests", needs: "`pull-requests: read`" }, async (octokit) => {
      const query = { ...repo, direction: "desc", per_page: PAGE_SIZE, ...filter } as const;
      // An update between two pages shifts the list, and one pull request then comes twice.
      const pulls = new Map<number, PullRequest>();
      for await (const { data } of octokit.paginate.iterator(octokit.rest.pulls.list, query)) {
        for (const pull of data) pulls.set(pull.number, pullRequestOf(pull));
        if (enough([...pulls.values()])) break;
      }
      return [...pulls.values()];
    });
  }

  return {
    ...createComments(github),

    get: (number) => getPullRequest(github, number),

    actsOn: async (pull) => actsOf(github, pull, await readTimeline(github, pull.number)),

    async updatedSince(time) {
      // GitHub keeps whole seconds, so an update just after `time` can carry a time just before it.
      const sinceMs = Math.floor(Date.parse(time) / 1000) * 1000;
      const isOlder = ({ updatedAt }: PullRequest): boolean => Date.parse(updatedAt) < sinceMs;
      const pulls = await list({ state: "all", base: defaultBranch, sort: "updated" }, (seen) => seen.some(isOlder));
      return pulls.filter((pull) => !isOlder(pull)).toReversed();
    },

    async listOpen(limit) {
      const per_page = Math.max(1, Math.min(limit, PAGE_SIZE));
      const filter = { state: "open", base: defaultBranch, sort: "updated", per_page } as const;
      return (await list(filter, (seen) => seen.length >= limit)).slice(0, limit);
    },

    async fromBranch(branch) {
      const pulls = await list({ state: "all", head: `${repo.owner}:${branch}`, sort: "created" }, () => false);
      // The filter names only the owner, who can also hold a fork.
      return pulls.filter(({ headRepository }) => isOwnRepository(github, headRepository));
    },

    async closureOf(number) {
      const { events } = await readTimeline(github, number);
      const closure = events.findLast(({ name }) => name === "closed");
      if (closure) return closure.by;
      throw new CannotTell(`GitHub does not show yet who closed pull request ${number}. Run it again later.`);
    },

    open: ({ branch, title, body }) =>
      github.write({ to: `open a pull request from ${branch}`, needs: WRITE }, async ({ rest }) => {
        const { data } = await rest.pulls.create({ ...repo, base: defaultBranch, head: branch, title, body });
        return pullRequestOf(data);
      }),

    async close(number) {
      await github.write({ to: `close pull request ${number}`, needs: WRITE }, ({ rest }) =>
        rest.pulls.update({ ...repo, pull_number: number, state: "closed" }),
      );
    },
  };
}
