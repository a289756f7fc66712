import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { CannotTell } from "../../domain/cannot-tell.ts";
import { Git } from "./git.ts";

/** A repository on this machine, as its configuration describes it. */
export interface Clone {
  /** Runs in the work tree's root, where there is one. */
  git: Git;
  gitDir: string;
  /** The remote named origin, unless `init --local` made this repository the one that counts. */
  origin: string | undefined;
  defaultBranch: string;
  user: { name: string | undefined; email: string | undefined };
  /** The identity that `init --local` registered. */
  agent: string | undefined;
}

/** The repository that `cwd` is in. It asks no server. */
export async function findWorkTree(cwd: string, env: NodeJS.ProcessEnv): Promise<Pick<Clone, "git" | "gitDir">> {
  const where = await new Git(cwd, env).attempt(["rev-parse", "--git-common-dir", "--show-cdup"]);
  if (!where.ok) {
    const unborn = where.stderr.includes("not a git repository");
    throw new CannotTell(unborn ? `${cwd} is not in a git repository. To start one: git init` : where.stderr.trim());
  }
  const [gitDir = "", up = ""] = where.stdout.split("\n");
  return { git: new Git(resolve(cwd, up), env), gitDir: resolve(cwd, gitDir) };
}

export async function findClone(cwd: string, env: NodeJS.ProcessEnv): Promise<Clone> {
  const wanted = String.raw`^(flagwright\.|remote\.origin\.url$|user\.(name|email)$)`;
  const [{ git, gitDir }, settings] = await Promise.all([
    findWorkTree(cwd, env),
    new Git(cwd, env).attempt(["config", "-z", "--get-regexp", wanted]),
  ]);
  const config = new Map(
    settings.stdout
      .split("\0")
      .map((pair): [string, string] => [pair.split("\n", 1)[0] ?? "", pair.slice(pair.indexOf("\n") + 1)]),
  );
  const origin = config.get("flagwright.forge") === "git" ? undefined : config.get("remote.origin.url");
  return {
    git,
    gitDir,
    origin,
    defaultBranch: config.get("flagwright.branch") ?? (await defaultBranchOf(git, { remote: origin !== undefined })),
    user: {
      name: env["GIT_COMMITTER_NAME"] ?? config.get("user.name"),
      email: env["GIT_COMMITTER_EMAIL"] ?? config.get("user.email"),
    },
    agent: config.get("flagwright.agent"),
  };
}

async function defaultBranchOf(git: Git, { remote }: { remote: boolean }): Promise<string> {
  const said = async (...args: string[]) => (await git.attempt(args)).stdout;
  const ofRemote = async () =>
    /^refs\/remotes\/origin\/(.+)/.exec(await said("symbolic-ref", "refs/remotes/origin/HEAD"))?.[1] ??
    /^ref: refs\/heads\/(\S+)/.exec(await said("ls-remote", "--symref", "origin", "HEAD"))?.[1];
  return (
    (remote ? await ofRemote() : undefined) ??
    /^refs\/heads\/(.+)/.exec(
      (await said("for-each-ref", "--format=%(refname)", "refs/heads/main", "refs/heads/master")) ||
        (await said("symbolic-ref", "HEAD")),
    )?.[1] ??
    "main"
  );
}

/** Gives git a token for one server through the environment, so that it is in no file and no process list. */
export function withToken(env: NodeJS.ProcessEnv, url: string, token: string | undefined): NodeJS.ProcessEnv {
  if (!token || !/^https?:/.test(url)) return env;
  const count = Number(env["GIT_CONFIG_COUNT"] ?? 0);
  const header = `Authorization: Basic ${Buffer.from(`x-access-token:${token}`).toString("base64")}`;
  return {
    ...env,
    GIT_CONFIG_COUNT: String(count + 1),
    [`GIT_CONFIG_KEY_${count}`]: `http.${new URL(url).origin}/.extraHeader`,
    [`GIT_CONFIG_VALUE_${count}`]: header,
  };
}

/** An empty bare repository that fetches from `url` only what a run asks for. */
export async function scratchClone(
  url: string,
  env: NodeJS.ProcessEnv,
  defaultBranch?: string,
): Promise<Clone & { remove(): Promise<void> }> {
  const gitDir = await mkdtemp(join(env["RUNNER_TEMP"] || tmpdir(), "flagwright-"));
  const git = new Git(gitDir, { ...env, GIT_DIR: gitDir });
  await git.run(["init", "--quiet", "--bare", "--template="]);
  await git.run(["config", "remote.origin.url", url]);
  return {
    git,
    gitDir,
    origin: url,
    defaultBranch: defaultBranch ?? (await defaultBranchOf(git, { remote: true })),
    user: { name: undefined, email: undefined },
    agent: undefined,
    remove: () => rm(gitDir, { recursive: true, force: true, maxRetries: 3 }),
  };
}
