import { createGitHubForge } from "../../../src/adapters/github/forge.ts";
import { type GitHubOptions, startGitHub } from "../../support/github/server.ts";

export const AGENT = "release-agent[bot]";
export const person = (id: string) => ({ id, bot: false });

/** A server with one commit, and a new forge for each run against it. */
export async function startWorld(options: GitHubOptions = {}) {
  const github = await startGitHub({
    files: { "README.md": "Flags\n" },
    clock: () => Date.UTC(2027, 0, 4),
    ...options,
  });
  const start = await github.tip();
  let files = 0;

  const forge = (overrides = {}) =>
    createGitHubForge({
      apiUrl: github.url,
      repository: github.repository,
      defaultBranch: github.defaultBranch,
      token: github.token(),
      clock: github.now,
      ...overrides,
    });
  const change = () => ({ [`changes/${++files}.json`]: "{}\n" });

  async function line() {
    const log = await github.git("log", "--first-parent", "--reverse", "--format=%H %P", `${start}..main`);
    return log.split("\n").map((row) => {
      const [id, ...parents] = row.split(" ");
      return { id, parents, author: "", committer: "", committedAt: "" };
    });
  }

  return Object.assign(github, {
    start,
    forge,
    change,
    line,
    propose: (more = {}) => github.openPullRequest({ by: AGENT, files: change(), ...more }),
    landingOf: async (commit: string, overrides = {}) => forge(overrides).landingOf(commit, await line()),
    /** The time of the latest act. */
    time: () => new Date(github.now()).toISOString(),
    async actsOn(number: number) {
      const { pullRequests } = forge();
      return pullRequests.actsOn(await pullRequests.get(number));
    },
    card: (number: number, body: string, readAtMs = github.now()) => ({
      body,
      head: github.pullRequest(number).head.sha,
      readAt: new Date(readAtMs).toISOString(),
    }),
  });
}
