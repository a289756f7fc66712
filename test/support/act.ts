import { mkdtemp, writeFile } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { clockAt, execute } from "./action.ts";
import type { Adoption } from "./adoption.ts";
import { assertIsolated, tool } from "./tools.ts";

interface Run {
  payload?: object;
  /** What is checked out, and where the workflow comes from. The default branch if absent. */
  ref?: string;
}

/**
 * Runs the workflow as it is on the server, with the secrets that are stored there. act knows no environments, so every
 * job is offered all of them. Gives each job's result by its id, the annotations and the log.
 */
export async function act(team: Adoption, event: string, run: Run = {}) {
  // act opens a socket to a public address at every start.
  assertIsolated();
  const { github, settings } = team;
  const { ref = `refs/heads/${github.defaultBranch}` } = run;
  const home = await mkdtemp(join(team.home, "act-"));
  const cwd = join(home, "checkout");
  await team.git("init", "--quiet", cwd);
  await team.git("-C", cwd, "remote", "add", "origin", github.gitUrl);
  await team.git("-C", cwd, "fetch", "--quiet", github.gitDir, ref);
  await team.git("-C", cwd, "checkout", "--quiet", "-B", github.defaultBranch, "FETCH_HEAD");
  await writeFile(
    join(home, "event.json"),
    JSON.stringify({ ref, repository: github.repositoryPayload(), ...run.payload }),
  );

  const stores = [settings.secrets, ...Object.values(settings.environments).map(({ secrets }) => secrets)];
  const secrets = Object.assign({ GITHUB_TOKEN: github.token() }, ...stores);
  const variables = {
    GITHUB_API_URL: github.url,
    GITHUB_SERVER_URL: github.url,
    GITHUB_GRAPHQL_URL: `${github.url}/graphql`,
    GITHUB_REPOSITORY: github.repository,
    GITHUB_REF: ref,
    NODE_OPTIONS: clockAt(github.now()),
  };
  const offline = `-P ubuntu-latest=-self-hosted --action-offline-mode --no-cache-server --cache-server-addr 127.0.0.1
    --artifact-server-addr 127.0.0.1 --container-daemon-socket - --github-instance ${new URL(github.url).host}`;
  const { exit, stdout, stderr } = await execute(
    tool("act"),
    [
      [event, "--json", "-e", join(home, "event.json"), "-W", ".github/workflows/flagwright.yml"],
      offline.split(/\s+/),
      Object.entries(secrets).flatMap(([name, value]) => ["-s", `${name}=${String(value)}`]),
      Object.entries(variables).flatMap(([name, value]) => ["--env", `${name}=${value}`]),
    ].flat(),
    {
      cwd,
      env: {
        PATH: `${tool()}${delimiter}${team.env.PATH}`,
        HOME: home,
        ACT_DISABLE_VERSION_CHECK: "1",
        DOCKER_HOST: `unix://${home}/none.sock`,
      },
    },
  );
  const lines = stdout
    .split("\n")
    .filter((line) => line.startsWith("{"))
    .map((line) => JSON.parse(line));
  const log = `${lines.map(({ msg }) => msg.trimEnd()).join("\n")}\n${stderr}`;
  const jobs = Object.fromEntries(
    lines
      .filter(({ jobResult }) => jobResult && jobResult !== "skipped")
      .map(({ jobID, jobResult }) => [jobID, jobResult]),
  );
  const annotations: string[] = lines
    .filter(({ command }) => ["error", "warning"].includes(command))
    .map(({ raw }) => raw);
  return { exit, jobs, annotations, log };
}

export function pullRequestEvent(team: Adoption, action: string, number: number) {
  return act(team, "pull_request_target", {
    payload: { action, number, pull_request: team.github.pullRequest(number) },
  });
}
