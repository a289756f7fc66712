import { CannotTell } from "../../domain/cannot-tell.ts";
import type { Clock } from "../../pipeline/ports/clock.ts";
import type { Forge } from "../../pipeline/ports/forge.ts";
import { isRepositoryName } from "./address.ts";
import { createClient } from "./client.ts";
import { type Connection, splitName } from "./connection.ts";
import { createIssues } from "./issues.ts";
import { createLandings } from "./landings.ts";
import { createPeople } from "./people.ts";
import { createPullRequests } from "./pull-requests.ts";

export interface GitHubForgeOptions {
  /** `https://api.github.com`, or `https://HOST/api/v3` for Enterprise Server. */
  apiUrl: string;
  /** `owner/name`. */
  repository: string;
  token: string;
  /** Used only to read teams, which a workflow's own token cannot do. */
  teamsToken?: string | undefined;
  defaultBranch: string;
  /** The login that `token` acts as. `github-actions[bot]` by default. */
  self?: string | undefined;
  clock: Clock;
}

/** Make one for each run: it remembers landings, teams and access, and also its failures to learn them. */
export function createGitHubForge(options: GitHubForgeOptions): Required<Forge> {
  const { apiUrl, repository, token, teamsToken, defaultBranch, self = "github-actions[bot]", clock } = options;
  if (!isRepositoryName(repository)) {
    throw new CannotTell("The GitHub repository must be given as owner/name, such as acme/flags.");
  }
  const client = createClient({ apiUrl, token, clock });
  const github: Connection = { ...client, repo: splitName(repository), defaultBranch, self, clock };
  return {
    landingOf: createLandings(github),
    ...createPeople(github, teamsToken ? createClient({ apiUrl, token: teamsToken, clock }) : client),
    pullRequests: createPullRequests(github),
    issues: createIssues(github),
  };
}
