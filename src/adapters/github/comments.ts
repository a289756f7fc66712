import type { Card, PullRequests } from "../../pipeline/ports/forge.ts";
import { type Connection, isOurs, PAGE_SIZE } from "./connection.ts";
import { getPullRequest } from "./pull-request.ts";

const MARKER = "<!-- flagwright:plan -->";
const STAMP = /^<!-- flagwright:plan -->\r?\n<!-- head (\S+) read (\S+) -->/;
const CLOCK_SKEW_MS = 5 * 60_000;
/** How far back a busy repository's comments are searched for ours. */
const MAX_PAGES = 20;

const READ = "`pull-requests: read`";
const WRITE = "`pull-requests: write`";

export function createComments(github: Connection): Pick<PullRequests, "putCard" | "comment" | "recentComments"> {
  const { repo } = github;

  async function comment(number: number, body: string): Promise<void> {
    await github.write({ to: `comment on pull request ${number}`, needs: WRITE }, ({ rest }) =>
      rest.issues.createComment({ ...repo, issue_number: number, body }),
    );
  }

  return {
    comment,

    async putCard(number, card, { create }) {
      const comments = await github.read(
        { to: `read the comments on pull request ${number}`, needs: READ },
        (octokit) =>
          octokit.paginate(octokit.rest.issues.listComments, { ...repo, issue_number: number, per_page: PAGE_SIZE }),
      );
      // Two first runs can race and each post a card. Neither may be left saying something old.
      const cards = comments.filter((each) => isOurs(github, each) && each.body?.startsWith(MARKER));
      const body = `${MARKER}\n<!-- head ${card.head} read ${card.readAt} -->\n${card.body}`;
      const outdated = cards.filter((each) => each.body !== body && !isNewer(each.body ?? "", card, github.clock()));
      if (cards.length === 0 ? !create : outdated.length === 0) return;
      if ((await getPullRequest(github, number)).head !== card.head) return;

      if (cards.length === 0) await comment(number, body);
      for (const { id } of outdated) {
        await github.write({ to: `update the card on pull request ${number}`, needs: WRITE }, ({ rest }) =>
          rest.issues.updateComment({ ...repo, comment_id: id, body }),
        );
      }
    },

    recentComments: (limit) =>
      github.read({ to: "read the repository's comments", needs: READ }, async (octokit) => {
        const query = { ...repo, sort: "created", direction: "desc", per_page: PAGE_SIZE } as const;
        const bodies = new Map<number, string>();
        let pages = 0;
        for await (const { data } of octokit.paginate.iterator(octokit.rest.issues.listCommentsForRepo, query)) {
          for (const each of data) if (isOurs(github, each)) bodies.set(each.id, each.body ?? "");
          if (bodies.size >= limit || ++pages === MAX_PAGES) break;
        }
        return [...bodies.values()].slice(0, limit);
      }),
  };
}

/** Any writer can edit our comment, so a stamp from the future must not keep a card in place. */
function isNewer(posted: string, card: Card, nowMs: number): boolean {
  const [, head, readAt = ""] = STAMP.exec(posted) ?? [];
  const readAtMs = Date.parse(readAt);
  return head === card.head && readAtMs > Date.parse(card.readAt) && readAtMs <= nowMs + CLOCK_SKEW_MS;
}
