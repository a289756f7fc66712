import type { Issues } from "../../pipeline/ports/forge.ts";
import { type Connection, isOurs, PAGE_SIZE } from "./connection.ts";

export function createIssues(github: Connection): Issues {
  const { repo } = github;
  return {
    async keep(topic, content) {
      const marker = `<!-- flagwright:issue ${encodeURIComponent(topic)} -->`;
      const purpose = { to: `keep the issue on ${topic}`, needs: "`issues: write`" };
      const query = { ...repo, state: "open", creator: github.self, direction: "asc", per_page: PAGE_SIZE } as const;
      const open = await github.read(purpose, (octokit) => octokit.paginate(octokit.rest.issues.listForRepo, query));
      const ours = open.filter((each) => !each.pull_request && isOurs(github, each) && each.body?.startsWith(marker));

      for (const { number } of content ? ours.slice(1) : ours) {
        await github.write(purpose, ({ rest }) =>
          rest.issues.update({ ...repo, issue_number: number, state: "closed" }),
        );
      }
      if (!content) return undefined;

      const [kept] = ours;
      const wanted = { title: content.title, body: `${marker}\n${content.body}` };
      if (kept?.title === wanted.title && kept.body === wanted.body) return kept.html_url;
      return github.write(purpose, async ({ rest }) => {
        const { data } = kept
          ? await rest.issues.update({ ...repo, issue_number: kept.number, ...wanted })
          : await rest.issues.create({ ...repo, ...wanted });
        return data.html_url;
      });
    },
  };
}
