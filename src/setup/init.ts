import { randomUUID } from "node:crypto";
import { dirname, join } from "node:path";
import { keyFileIn, readKeyFile, writeKeyFile } from "../adapters/git/key-file.ts";
import { GitRepository } from "../adapters/git/repository.ts";
import { localTransport } from "../adapters/git/transport.ts";
import { gitWorkspace } from "../adapters/git/workspace.ts";
import { CannotTell } from "../domain/cannot-tell.ts";
import { generateKey, signerFrom } from "../domain/ledger/keys.ts";
import { KEYS_PATH, POLICY_PATH, POLICY_PATHS } from "../domain/paths.ts";
import type { Policy } from "../domain/policy/policy.ts";
import { beginLedger } from "../pipeline/begin-ledger.ts";
import type { Tips } from "../pipeline/ports/repository.ts";
import { assertForge } from "../pipeline/survey.ts";
import { LEDGER_BRANCH, type LedgerKeys } from "../runtime/published.ts";
import type { Block } from "../views/page.ts";
import { chooseOwners, choosePolicy, type InitOptions, type Interview } from "./choices.ts";
import { codeownersFile, firstText, parsed, policyIn, versionedFiles, withOwners, type TextFile } from "./files.ts";
import { ledgerKeyHere, otherDefaultBranch, reachGitHub, type SetupPorts } from "./github.ts";
import { install, readInstalled, type Installation } from "./installed.ts";
import { filesBlocks, nextSteps } from "./next-steps.ts";
import { ownersIn, unownedIn, type Owners } from "./owners.ts";
import { secure, type Secured } from "./secure.ts";
import { hasSpareKey, listedKeys } from "./spare-keys.ts";
import { policyTemplate } from "./templates/policy.ts";
import { WORKFLOW_PATH } from "./templates/workflow.ts";

export interface InitReport extends Installation {
  forge: "github" | "git";
  ledger: "created" | "kept";
  settings: Secured | undefined;
  next: Block[];
}

export interface Session extends Pick<Interview, "ask"> {
  /** The installed package, from which the Action is copied. */
  packageRoot: string;
  say: (blocks: Block[]) => void;
}

interface Written extends Installation {
  ledger: InitReport["ledger"];
  policy: Policy;
  owners: Owners;
  keys: LedgerKeys;
}

/** Writes what is missing, upgrades what nobody has edited, and then sees to GitHub's settings. */
export async function init(ports: SetupPorts, options: InitOptions, session: Session): Promise<InitReport> {
  const { repository, clone, env } = ports;
  const { ask, say, packageRoot } = session;
  const [tips, github] = await Promise.all([repository.sync(), reachGitHub(ports)]);
  // An empty repository names a default branch that it does not have, and the first push decides.
  const theirs = github === undefined || github.access instanceof Error ? undefined : github.access.about.defaultBranch;
  if (theirs !== undefined && theirs !== clone.defaultBranch && (await repository.branchTip(theirs)) !== null)
    throw new CannotTell(otherDefaultBranch(clone.defaultBranch, theirs).join(" "));
  const interview = { ports, github, options, ask };
  const { policy, owners, keys, ...files } = await writeFiles(interview, { tips, packageRoot });
  say(filesBlocks(files, owners));

  const [keysAreLive, workflowIsLive] = (
    tips.main ? await repository.find(tips.main, [KEYS_PATH, WORKFLOW_PATH]) : []
  ).map(Boolean);
  const workflow = (await firstText(gitWorkspace(clone.git), [WORKFLOW_PATH]))?.text ?? "";
  const plot = {
    defaultBranch: clone.defaultBranch,
    policy,
    owners,
    workflow,
    env,
    ledgerKey: await ledgerKeyHere(ports, keys),
  };
  const settings = github && (await secure(interview, github, { plot, workflowIsLive: workflowIsLive === true, say }));

  const paths = [...files.written, ...(keysAreLive ? [] : files.kept)];
  const status =
    paths.length === 0
      ? ""
      : await clone.git.run(["status", "--porcelain", "-z", "-uall", "--ignored", "--", ...paths]);
  const uncommitted = paths.filter((path) => status.includes(` ${path}\0`));
  const next = nextSteps({
    ...interview,
    packageRoot,
    policy,
    owners,
    settings,
    tips,
    uncommitted,
    first: !keysAreLive,
    hasSpare: hasSpareKey(keys),
  });
  return { forge: policy.forge, ...files, settings, next };
}

/** Everything is worked out before anything is written, so that a refusal leaves no half of a set-up. */
async function writeFiles(
  interview: Interview,
  { tips, packageRoot }: { tips: Tips; packageRoot: string },
): Promise<Written> {
  const { ports, options } = interview;
  const { git, gitDir, defaultBranch } = ports.clone;
  const workspace = gitWorkspace(git);
  const installed = await readInstalled(workspace);
  const old = {
    codeowners: await codeownersFile(workspace, { local: ports.forgeName === "git" }),
    policy: await firstText(workspace, POLICY_PATHS),
    keys: await firstText(workspace, [KEYS_PATH]),
  };
  const unowned = unownedIn(parsed(old.codeowners));
  const codeowners =
    unowned.length === 0 ? old.codeowners : withOwners(old.codeowners, await chooseOwners(interview, unowned));
  const policyFile = old.policy ?? {
    path: POLICY_PATH,
    text: policyTemplate(await choosePolicy(interview, ownersIn(parsed(codeowners)))),
  };
  const policy = policyIn(policyFile);
  assertForge(ports, policy);
  if (options.owner && !unowned.includes("/changes/"))
    ports.progress(`${codeowners.path} already says who approves, so --owner does not change that.`);
  if (
    old.policy &&
    (options.project ?? options.agent ?? options.allowSelf ?? options.url ?? options.provider !== "builtin")
  )
    ports.progress(`${policyFile.path} is yours to edit, so no option changes it.`);
  const files = await versionedFiles(policy, { defaultBranch, packageRoot });
  const keys = old.keys ? await listedKeys(ports.clone) : await newLedger(ports, policy, tips);

  const theirs: [TextFile, TextFile | undefined][] = [
    [old.keys ?? { path: KEYS_PATH, text: `${JSON.stringify(keys, undefined, 2)}\n` }, old.keys],
    [policyFile, old.policy],
    [codeowners, old.codeowners],
  ];
  const [written, kept]: [string[], string[]] = [[], []];
  for (const [file, before] of theirs) {
    if (file !== before) await workspace.write(file.path, file.text);
    (file === before ? kept : written).push(file.path);
  }
  const ours = await install(workspace, installed, { files, aside: join(dirname(keyFileIn(gitDir)), "upgrade") });
  return {
    written: [...written, ...ours.written],
    kept: [...kept, ...ours.kept],
    behind: ours.behind,
    ledger: old.keys ? "kept" : "created",
    policy,
    owners: ownersIn(parsed(codeowners), policy),
    keys,
  };
}

/** The ledger starts as a local branch. With GitHub, pushing it is one of the printed steps. */
async function newLedger({ clone, clock }: SetupPorts, policy: Policy, tips: Tips): Promise<LedgerKeys> {
  const { git, gitDir, defaultBranch } = clone;
  const repository = new GitRepository(git, { transport: localTransport(git), defaultBranch, clock });
  try {
    if (tips.ledger !== null || (await repository.lastTips()).ledger !== null) {
      throw new CannotTell(
        `There is a branch ${LEDGER_BRANCH}, but no ${KEYS_PATH} here. Pull or restore that file, or delete the branch if it was never used.`,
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
