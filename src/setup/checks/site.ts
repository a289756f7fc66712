import type { GitHubAddress } from "../../adapters/github/address.ts";
import type { Call } from "../../adapters/github/administration.ts";
import type { About, Settings } from "../../adapters/github/settings.ts";
import type { Policy } from "../../domain/policy/policy.ts";
import { shellWord } from "../../views/escape.ts";
import type { Owners } from "../owners.ts";
import type { Step } from "./check.ts";

/** A repository on GitHub, and what Flagwright's files in it call for. */
export interface Site {
  address: GitHubAddress;
  about: About;
  settings: Settings;
  defaultBranch: string;
  policy: Policy;
  owners: Owners;
  workflow: string;
  /** Where the values of secrets come from. */
  env: NodeJS.ProcessEnv;
  /** The private key, if this machine has the one that the ledger names. */
  ledgerKey: { file: string; value: string | undefined };
}

export function callStep({ address }: Site, call: Call): Step {
  const { method, path, body } = call;
  const host = isGitHubCom(address) || address.host === "" ? "" : ` --hostname ${shellWord(address.host)}`;
  const request = `gh api --silent${host} -X ${method} repos/${address.repository}/${path}`;
  return {
    commands: [body === undefined ? request : `echo ${shellWord(JSON.stringify(body))} | ${request} --input -`],
    run: (admin) => admin.send(call),
  };
}

export function secretStep(
  { address }: Site,
  { name, environment, value, file }: { name: string; environment: string | undefined; value?: string; file?: string },
): Step {
  const where = `${repoOption(address)}${environment === undefined ? "" : ` --env ${environment}`}`;
  return {
    commands: [`gh secret set ${name} ${where}${file === undefined ? "" : ` < ${shellWord(file)}`}`],
    run: value ? (admin) => admin.putSecret({ name, value, environment }) : undefined,
  };
}

export function repoOption(address: GitHubAddress): string {
  const { host, repository } = address;
  return `--repo ${shellWord(isGitHubCom(address) || host === "" ? repository : `${host}/${repository}`)}`;
}

export function isGitHubCom({ host }: GitHubAddress): boolean {
  return host === "github.com";
}

const none = async () => [];

/** A new repository. Checked against this, every safeguard gives its steps, for someone with no admin token at hand. */
export const BLANK_SETTINGS: Settings = {
  rules: none,
  rulesetNames: none,
  environmentNames: none,
  environment: async () => undefined,
  secrets: none,
  writeDeployKeys: none,
  hostKeys: none,
  eventRules: none,
  actions: async () => ({ enabled: true, localOnly: false, mayOpenPullRequests: false }),
  workflowState: async () => undefined,
  codeownersErrors: none,
};
