/// <reference lib="esnext.disposable" />
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { parse, stringify } from "yaml";
import { durationMs } from "../../src/domain/time.ts";
import { create, filesOf, keyOf } from "./envelopes.ts";
import { startGitHub } from "./github/server.ts";
import { START, startMachine } from "./machine.ts";

export const FORGES = ["git", "github"] as const;
export const POLICY = "policies/flagwright.yml";
export const AGENT = "release-agent[bot]";

export interface WorldOptions {
  forge?: "git" | "github";
  /** Logins, or teams. With plain git each becomes `name@example.com`, as does every other person. */
  owners?: string[];
  /** Edits the policy that `init` wrote, in place. */
  policy?: (policy: any) => void;
  /** Built-in flags to start with, at revision 1: a name, and what differs from `NEW_FLAG`. */
  flags?: Record<string, object>;
  /** Other files of the first commit. */
  files?: Record<string, string>;
  teams?: Record<string, string[]>;
  /** For every command, such as a provider's credentials. */
  env?: NodeJS.ProcessEnv;
}

export type World = Awaited<ReturnType<typeof startWorld>>;

/**
 * A flags repository that `init` set up, with the project `storefront`, an agent, and `maria` as its owner. It is
 * driven through the real command line, on plain git or against the GitHub test server, by a clock that tests move.
 */
export async function startWorld(options: WorldOptions = {}) {
  const { forge = "git", owners = ["maria"] } = options;
  let offsetMs = 0;
  const users = Object.fromEntries(["maria", "tom", "ana", "sam", AGENT].map((login) => [login, "write" as const]));
  const github =
    forge === "github" ? await startGitHub({ users, teams: options.teams, clock: () => START + offsetMs }) : undefined;
  const now = () => github?.now() ?? START + offsetMs;
  const machine = await startMachine({ clock: now, env: options.env });
  const { git, gitAs, json, write } = machine;
  const id = (login: string) => (github || login.includes("/") ? login : `${login}@example.com`);

  await git("init", "--quiet");
  if (github) {
    await git("remote", "add", "origin", github.remote(AGENT));
    Object.assign(machine.env, {
      GITHUB_API_URL: github.url,
      GITHUB_SERVER_URL: github.url,
      GITHUB_TOKEN: github.token(AGENT),
    });
  }
  const init = await json([
    "init",
    ...(github ? [] : ["--local"]),
    "--project",
    "storefront",
    "--agent",
    id(AGENT),
    "--owner",
    ...owners.map(id),
  ]);
  if (init.error) throw new Error(init.error);
  const ledgerKey = (await readFile(join(machine.dir, ".git/flagwright/ledger-key"), "utf8")).trim();
  const policy = parse(await readFile(join(machine.dir, POLICY), "utf8"));
  options.policy?.(policy);
  await write({ ...options.files, ...(options.policy && { [POLICY]: stringify(policy) }) });
  // The bundle is large, and only tests that run the workflows need it committed.
  await git("add", "--all", "--", ".", ":!.github/actions");
  await git("commit", "--quiet", "--message", "Set up Flagwright");
  if (github) await git("push", "--quiet", github.remote("admin"), "main", "flagwright/ledger");
  if (github) await git("config", "flagwright.branch", "main");

  /** What the workflow's jobs run with: a shallow scratch clone, the workflow's token, and the key. */
  const job = github
    ? { env: { GITHUB_TOKEN: github.token(), FLAGWRIGHT_REPOSITORY: github.gitUrl, FLAGWRIGHT_LEDGER_KEY: ledgerKey } }
    : {};
  const origin = (...args: string[]) => (github ? github.git(...args) : git(...args));
  let branches = 0;

  async function commitOn(files: Record<string, string | null>, by: string) {
    await write(files);
    await git(
      "add",
      "--all",
      "--",
      ...Object.keys(files)
        .map((path) => `:(literal)${path}`)
        .slice(0, 200),
      ...(Object.keys(files).length > 200 ? ["changes"] : []),
    );
    await gitAs(id(by), "commit", "--quiet", "--message", "Change");
  }

  const world = {
    ...machine,
    github: github!,
    forge,
    ledgerKey,
    job,
    now,
    /** How a login is spelt on this forge. */
    id,
    /** Moves the clock, by a duration such as `2d` or by milliseconds. */
    advance(by: string | number) {
      offsetMs = now() - START + (typeof by === "number" ? by : durationMs(by));
    },

    /** Opens a pull request, or with plain git a branch, with envelopes or files. Gives its number or name. */
    async open(given: any, { by = AGENT, ...more }: any = {}): Promise<any> {
      if (github) return github.openPullRequest({ by, files: filesOf(given), ...more });
      const branch = `change-${++branches}`;
      await git("switch", "--quiet", "--create", branch);
      await commitOn(filesOf(given), by);
      await git("switch", "--quiet", "main");
      return branch;
    },
    /** Takes what `open` gave, or the JSON of `propose --pr`. */
    async merge(pr: any, { by = "maria", ...more }: any = {}) {
      if (github) await github.merge(pr.pull_request?.number ?? pr, { by, ...more });
      else await gitAs(id(by), "merge", "--quiet", "--no-ff", "--no-edit", pr.branch ?? pr);
    },
    /** Commits straight to the default branch. */
    async push(given: any, { by = "admin" } = {}) {
      await (github ? github.push({ by, files: filesOf(given) }) : commitOn(filesOf(given), by));
    },
    async editPolicy(edit: (policy: any) => void) {
      edit(policy);
      await world.push({ [POLICY]: stringify(policy) });
    },

    /** The check job on a pull request, which on GitHub posts the card. */
    check: (pr: any) =>
      json(
        github
          ? `check --pull-request ${pr.pull_request?.number ?? pr} --comment`
          : `check --branch ${pr.branch ?? pr}`,
        job,
      ),
    /** The whole card as Markdown, without posting it. */
    card: async (pr: any) =>
      (await machine.run(`check --markdown ${github ? "--pull-request" : "--branch"} ${pr}`, job)).stdout,
    apply: (env = {}) => json("apply", { env: { ...job.env, ...env } }),
    /** Opens, merges and applies. Gives every result. */
    async landAll(given: any, { proposer = AGENT, ...merging }: any = {}) {
      await world.merge(await world.open(given, { by: proposer }), merging);
      const { results, error, errors } = await world.apply();
      if (error ?? errors.length > 0) throw new Error(error ?? errors.join("\n"));
      return results;
    },
    /** The same for one envelope, giving its result. */
    land: async (given: any, more = {}) => (await world.landAll(given, more))[0],
    /** `propose --pr` with the paperwork filled in. `words` start with the flag's name, as `address` reads it. */
    propose: (name: string, ...words: string[]) =>
      json([
        "propose",
        name.includes("_segments/") ? `storefront/production/${name}` : keyOf(name),
        "--reason",
        "A reason",
        "--impact",
        "An impact",
        "--rollback-when",
        "Errors",
        "--session",
        "run-1",
        ...words,
        "--pr",
      ]),
    /** Merges and applies what `propose` or `rollback --pr` opened. Gives its result. */
    async accept(proposed: any, merging = {}) {
      if (proposed.status !== "proposed") throw new Error(`Not proposed: ${JSON.stringify(proposed)}`);
      await world.merge(proposed, merging);
      return (await world.apply()).results.find((result: any) => result.request_id === proposed.request_id);
    },

    get: (name: string) => json(["get", name.includes("_segments/") ? `storefront/production/${name}` : keyOf(name)]),
    /** Runs git where the branches really live. */
    origin,
    ledgerTip: () => origin("rev-parse", "flagwright/ledger"),
    ledgerFile: (path: string) => origin("show", `flagwright/ledger:${path}`),
    /** Every entry on the ledger branch. */
    async entries(): Promise<any[]> {
      const paths = (await origin("ls-tree", "--name-only", "flagwright/ledger", "audit/")).trim().split("\n");
      const segments = await Promise.all(paths.map((path) => world.ledgerFile(path)));
      return segments.flatMap((text) =>
        text
          .trim()
          .split("\n")
          .map((line) => JSON.parse(line)),
      );
    },
    async [Symbol.asyncDispose]() {
      await machine[Symbol.asyncDispose]();
      await github?.[Symbol.asyncDispose]();
    },
  };

  const merger = owners[0]!.includes("/") ? undefined : owners[0];
  for (const [name, fields] of Object.entries(options.flags ?? {})) {
    await world.merge(await world.open(create(name, fields)), { by: merger });
  }
  if (options.flags) {
    const { results, error } = await world.apply();
    if (error ?? results.some((result: any) => result.status !== "applied"))
      throw new Error(error ?? JSON.stringify(results));
  }
  return world;
}

/** The codes of a result's or a check's findings. */
export const codesOf = ({ findings }: { findings: { code: string }[] }) => findings.map(({ code }) => code);
