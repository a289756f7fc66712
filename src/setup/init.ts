import { randomUUID } from "node:crypto";
import { basename } from "node:path";
import type { Clone } from "../adapters/git/clone.ts";
import { readKeyFile, writeKeyFile } from "../adapters/git/key-file.ts";
import { GitRepository } from "../adapters/git/repository.ts";
import { localTransport } from "../adapters/git/transport.ts";
import { gitWorkspace } from "../adapters/git/workspace.ts";
import { CannotTell } from "../domain/cannot-tell.ts";
import { listed } from "../domain/finding.ts";
import { generateKey, signerFrom } from "../domain/ledger/keys.ts";
import { KEYS_PATH, POLICY_PATH, POLICY_PATHS } from "../domain/paths.ts";
import { loadPolicy } from "../domain/policy/load.ts";
import type { Policy } from "../domain/policy/policy.ts";
import { isName } from "../domain/target.ts";
import { beginLedger } from "../pipeline/begin-ledger.ts";
import type { Ports } from "../pipeline/ports/index.ts";
import { described } from "../pipeline/survey.ts";
import { LEDGER_BRANCH, type LedgerKeys } from "../runtime/published.ts";
import type { Block } from "../views/page.ts";
import { actionFiles, codeownersFile, firstText, schemaFiles } from "./files.ts";
import { nextSteps } from "./next-steps.ts";
import { workflowTokens } from "./provider-tokens.ts";
import { INSTRUCTIONS_PATH, instructionsTemplate } from "./templates/instructions.ts";
import { policyTemplate } from "./templates/policy.ts";
import { WORKFLOW_PATH, workflowTemplate } from "./templates/workflow.ts";

export interface InitOptions {
  local?: boolean;
  project?: string;
  owner?: string[];
  agent?: string[];
  allowSelf?: boolean;
  provider: string;
  url?: string;
}

export interface InitReport {
  forge: "github" | "git";
  written: string[];
  /** Files that were there, and are left as they are. */
  kept: string[];
  ledger: "created" | "kept";
  next: string[];
  blocks: Block[];
}

const LOCAL_AGENT = "agent@flagwright.invalid";

/** Records in git's own configuration which kind of repository this is. */
export async function prepareClone(clone: Clone, { local, owner, agent }: InitOptions): Promise<void> {
  if (!local) {
    if (clone.origin !== undefined || clone.agent !== undefined) return;
    throw new CannotTell(
      "There is no remote named origin. Add your GitHub repository as origin, or run flagwright init --local.",
    );
  }
  if (owner === undefined && clone.user.email === undefined) {
    throw new CannotTell(
      'git does not know who you are, and you are to approve. First run: git config user.email "you@example.com" && git config user.name "Your Name"',
    );
  }
  const policy = await firstText(gitWorkspace(clone.git), POLICY_PATHS);
  if (policy !== undefined && loaded(policy).forge !== "git")
    throw new CannotTell(`${policy.path} says forge: github, and plain git never stands in for GitHub.`);
  const settings = { forge: "git", branch: clone.defaultBranch, agent: agent?.[0] ?? clone.agent ?? LOCAL_AGENT };
  for (const [name, value] of Object.entries(settings)) await clone.git.run(["config", `flagwright.${name}`, value]);
}

/** Writes what is missing, and brings the Action and the schemas up to date. */
export async function init(
  ports: Ports & { clone: Clone },
  options: InitOptions & { packageRoot: string },
): Promise<InitReport> {
  const { clone, forgeName: forge } = ports;
  const local = forge === "git";
  const workspace = gitWorkspace(clone.git);
  const project =
    options.project ??
    (basename(clone.git.cwd)
      .replace(/[^\w-]+/g, "-")
      .replace(/^[_-]+/, "")
      .slice(0, 60) ||
      "app");
  if (!isName(project)) throw new CannotTell("A project's name is ASCII letters, digits, _, . and -.");
  const owners = (options.owner ?? (local ? [clone.user.email ?? ""] : [])).map((owner) =>
    local || owner.includes("@") ? owner : `@${owner}`,
  );
  const codeowners = await codeownersFile(workspace, owners, { local });
  if (codeowners !== undefined && owners.length === 0) {
    throw new CannotTell(
      `Nobody owns ${listed(codeowners.unowned, "or")} yet. Say who approves, as in: flagwright init --owner @your-login`,
    );
  }

  const agents = options.agent ?? (local ? [clone.agent ?? LOCAL_AGENT] : []);
  const choices = {
    forge,
    project,
    provider: options.provider,
    url: options.url,
    agents,
    allowSelf: options.allowSelf === true,
  };
  const policyFile = (await firstText(workspace, POLICY_PATHS)) ?? { path: POLICY_PATH, text: policyTemplate(choices) };
  const policy = loaded(policyFile);
  const theirs: [string, string][] = [
    [policyFile.path, policyFile.text],
    [INSTRUCTIONS_PATH, instructionsTemplate(Object.keys(policy.projects)[0] ?? project)],
  ];
  if (!local) theirs.push([WORKFLOW_PATH, workflowTemplate(clone.defaultBranch, workflowTokens(policy))]);
  const ours = [...schemaFiles(), ...(local ? [] : await actionFiles(options.packageRoot))];
  if (codeowners !== undefined) ours.push([codeowners.path, codeowners.text]);
  const keys = (await firstText(workspace, [KEYS_PATH])) === undefined ? await newLedger(ports, policy) : undefined;
  if (keys !== undefined) ours.push([KEYS_PATH, `${JSON.stringify(keys, undefined, 2)}\n`]);

  const [written, kept]: [string[], string[]] = [[], []];
  for (const file of [...theirs, ...ours]) {
    const [path, text] = file;
    const there = await firstText(workspace, [path]);
    const keep = there !== undefined && (theirs.includes(file) || there.text === text);
    if (!keep) await workspace.write(path, text);
    (keep ? kept : written).push(path);
  }
  const report = { forge, written, kept, ledger: keys === undefined ? ("kept" as const) : ("created" as const) };
  const blocks = nextSteps({ ...report, clone, policy, owners, now: ports.clock() });
  return { ...report, next: blocks.flatMap((block) => ("fence" in block ? block.lines : [])), blocks };
}

function loaded({ path, text }: { path: string; text: string }): Policy {
  const policy = loadPolicy(path, new TextEncoder().encode(text));
  if (!policy.ok) throw new CannotTell(described(policy.findings));
  return policy.value;
}

/** The ledger starts as a local branch. With GitHub, pushing it is one of the printed steps. */
async function newLedger(
  { repository: remote, clone, clock }: Ports & { clone: Clone },
  policy: Policy,
): Promise<LedgerKeys> {
  const { git, gitDir, defaultBranch } = clone;
  const repository = new GitRepository(git, { transport: localTransport(git), defaultBranch, clock });
  try {
    const tips = await remote.sync();
    if (tips.ledger !== null || (await repository.lastTips()).ledger !== null) {
      throw new CannotTell(
        `There is a branch ${LEDGER_BRANCH}, but no ${KEYS_PATH} here. Restore that file, or delete the branch if it was never used.`,
      );
    }
    if ((await readKeyFile(gitDir)) === undefined) await writeKeyFile(gitDir, generateKey());
    const signer = signerFrom((await readKeyFile(gitDir)) ?? "");
    const keys: LedgerKeys = {
      format: 1,
      ledger: randomUUID(),
      keys: [{ id: signer.id, public_key: signer.publicKey, from_seq: 1 }],
    };
    await beginLedger({ repository, clock, signer: async () => signer }, { keys, policy, main: tips.main });
    return keys;
  } finally {
    repository.close();
  }
}
