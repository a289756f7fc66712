import type { Clone } from "../adapters/git/clone.ts";
import { keyFileIn, readKeyFile } from "../adapters/git/key-file.ts";
import { gitHubAddress, requireGitHubToken, type GitHubAddress } from "../adapters/github/address.ts";
import { createClient, type Client } from "../adapters/github/client.ts";
import { aboutRepository, type About } from "../adapters/github/settings.ts";
import { activeKeys, signerFrom } from "../domain/ledger/keys.ts";
import { orError } from "../pipeline/concurrently.ts";
import type { Ports } from "../pipeline/ports/index.ts";
import type { LedgerKeys } from "../runtime/published.ts";
import type { Site } from "./checks/site.ts";
import { LEDGER_KEY } from "./templates/workflow.ts";

export interface SetupPorts extends Ports {
  clone: Clone;
  env: NodeJS.ProcessEnv;
}

export interface GitHub {
  address: GitHubAddress;
  /** Or why there is none. */
  access: { client: Client; about: About } | Error;
}

export async function reachGitHub({ clone: { origin }, env, clock }: SetupPorts): Promise<GitHub | undefined> {
  if (origin === undefined) return undefined;
  const address = gitHubAddress(origin, env);
  const access = await orError(async () => {
    const client = createClient({ ...address, token: await requireGitHubToken(address, env), clock });
    return { client, about: await aboutRepository(client, address.repository) };
  });
  return { address, access };
}

/** A key that the ledger does not name, or has retired, must not be stored as its secret. */
export async function ledgerKeyHere({ clone, env }: SetupPorts, keys: LedgerKeys): Promise<Site["ledgerKey"]> {
  const value = (env[LEDGER_KEY] || (await readKeyFile(clone.gitDir)))?.trim();
  const id = value ? signerFrom(value).id : undefined;
  const current = activeKeys(keys).keys.some((key) => key.id === id);
  return { file: keyFileIn(clone.gitDir), value: current ? value : undefined };
}

/** What is wrong, and its fix. */
export function otherDefaultBranch(ours: string, theirs: string | undefined): [string, string] {
  return [
    `This clone takes ${ours} for the default branch, and GitHub says ${theirs}.`,
    "Change it on GitHub, or run: git remote set-head origin --auto",
  ];
}
