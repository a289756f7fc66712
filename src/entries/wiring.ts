import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { findClone, findWorkTree, scratchClone, withToken, type Clone } from "../adapters/git/clone.ts";
import { plainGitForge } from "../adapters/git/forge.ts";
import { keyFileIn, readKeyFile } from "../adapters/git/key-file.ts";
import { remoteTransport, type RemoteOptions } from "../adapters/git/remote-transport.ts";
import { GitRepository } from "../adapters/git/repository.ts";
import { localTransport } from "../adapters/git/transport.ts";
import { gitWorkspace } from "../adapters/git/workspace.ts";
import { gitHubAddress, isRepositoryName, requireGitHubToken } from "../adapters/github/address.ts";
import { outsideProviders } from "../adapters/providers.ts";
import { CannotTell } from "../domain/cannot-tell.ts";
import { signerFrom } from "../domain/ledger/keys.ts";
import type { Clock } from "../pipeline/ports/clock.ts";
import type { Forge } from "../pipeline/ports/forge.ts";
import type { Ports } from "../pipeline/ports/index.ts";
import type { Workspace } from "../pipeline/ports/workspace.ts";

/** Where Flagwright runs. Every credential comes from `env`. */
export interface Host {
  cwd: string;
  env: NodeJS.ProcessEnv;
  clock: Clock;
  progress(message: string): void;
}

export interface Location {
  /** The flags repository as a folder, a URL or `owner/name`. By default, the one that `cwd` is in. */
  repository?: string;
  /** Saves asking the server. */
  defaultBranch?: string;
}

export interface Wired extends Ports {
  clone: Clone;
  /** The work tree that `cwd` is in, which need not be the flags repository's. */
  workspace(): Promise<Workspace>;
  close(): Promise<void>;
}

const SECRET_NAME = /^(FLAGWRIGHT_.*(TOKEN|KEY)|GH_.*TOKEN|GITHUB_TOKEN)/;

export function secretsIn(env: NodeJS.ProcessEnv): string[] {
  return Object.entries(env).flatMap(([name, value]) => (SECRET_NAME.test(name) && value?.trim()) || []);
}

/** Joins the adapters to the pipeline. Call `close` when done. */
async function wire(host: Host, location: Location): Promise<Wired> {
  const { cwd, env, clock } = host;
  const given = location.repository ?? (env["FLAGWRIGHT_REPOSITORY"] || undefined);
  const scratch =
    given === undefined || existsSync(resolve(cwd, given))
      ? undefined
      : await scratchOf(given, env, location.defaultBranch);
  const clone = scratch ?? (await findClone(resolve(cwd, given ?? "."), env));
  const { git, origin, defaultBranch } = clone;
  const push = await ledgerPush(host, scratch).catch(async (error: unknown) => {
    await scratch?.remove();
    throw error;
  });
  const transport =
    origin === undefined
      ? localTransport(git)
      : remoteTransport(git, { defaultBranch, scratch: scratch !== undefined, push });
  const repository = new GitRepository(git, { transport, defaultBranch, clock });
  let forge: Promise<Forge> | undefined;
  return {
    repository,
    clone,
    clock,
    forgeName: origin === undefined ? "git" : "github",
    forge: () =>
      (forge ??=
        origin === undefined ? Promise.resolve(plainGitForge(repository)) : gitHubForge(host, origin, defaultBranch)),
    providers: outsideProviders(env),
    secrets: secretsIn(env),
    progress: (message) => host.progress(message),
    async signer() {
      const key = env["FLAGWRIGHT_LEDGER_KEY"] || (await readKeyFile(clone.gitDir));
      if (key === undefined)
        throw new CannotTell(
          origin === undefined
            ? `There is no ledger key at ${keyFileIn(clone.gitDir)}. If it is lost, see flagwright recover --help.`
            : "There is no ledger key here. It is the secret FLAGWRIGHT_LEDGER_KEY, which only the apply job should have.",
        );
      return signerFrom(key);
    },
    workspace: async () => gitWorkspace(given === undefined ? git : (await findWorkTree(cwd, env)).git),
    async close() {
      repository.close();
      await scratch?.remove();
    },
  };
}

/** Runs `work` on ports of its own, so that nothing is remembered from an earlier call. */
export async function withPorts<Value>(
  host: Host,
  location: Location,
  work: (ports: Wired) => Promise<Value>,
): Promise<Value> {
  const ports = await wire(host, location);
  try {
    return await work(ports);
  } finally {
    await ports.close();
  }
}

function scratchOf(
  repository: string,
  env: NodeJS.ProcessEnv,
  defaultBranch: string | undefined,
): ReturnType<typeof scratchClone> {
  const server = env["GITHUB_SERVER_URL"] || "https://github.com";
  const url = isRepositoryName(repository) ? `${server}/${repository}.git` : repository;
  if (!url.includes(":") || url.startsWith("-"))
    throw new CannotTell(`${repository} is not a folder, a URL or owner/name.`);
  const token = url.startsWith(`${server}/`) ? env["GH_TOKEN"] || env["GITHUB_TOKEN"] : undefined;
  return scratchClone(url, withToken(env, url, token), defaultBranch);
}

/** The credential that the ledger's ruleset admits, where a job has one. */
async function ledgerPush({ env, clock }: Host, scratch: Clone | undefined): Promise<RemoteOptions["push"]> {
  const [token, privateKey] = [env["FLAGWRIGHT_LEDGER_TOKEN"], env["FLAGWRIGHT_LEDGER_DEPLOY_KEY"]];
  if (scratch?.origin === undefined) return undefined;
  if (token) return { url: scratch.origin, env: withToken(env, scratch.origin, token) };
  if (!privateKey) return undefined;
  const address = gitHubAddress(scratch.origin, env);
  const [{ createClient }, { deployKeyPush }] = await Promise.all([
    import("../adapters/github/client.ts"),
    import("../adapters/github/deploy-key.ts"),
  ]);
  const client = createClient({ ...address, token: await requireGitHubToken(address, env), clock });
  return deployKeyPush(client, { repository: address.repository, privateKey, folder: scratch.gitDir });
}

async function gitHubForge({ env, clock }: Host, origin: string, defaultBranch: string): Promise<Forge> {
  const address = gitHubAddress(origin, env);
  const [token, { createGitHubForge }] = await Promise.all([
    requireGitHubToken(address, env),
    import("../adapters/github/forge.ts"),
  ]);
  const [teamsToken, self] = [env["FLAGWRIGHT_TEAMS_TOKEN"] || undefined, env["FLAGWRIGHT_BOT_LOGIN"] || undefined];
  return createGitHubForge({ ...address, token, teamsToken, self, defaultBranch, clock });
}
