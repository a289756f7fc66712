import { keyFileIn, keyFilesIn } from "../adapters/git/key-file.ts";
import { createSettings } from "../adapters/github/settings.ts";
import { teamInPolicy } from "../domain/approval/directory.ts";
import { listed } from "../domain/finding.ts";
import { environmentsOf, isOutside, type Policy } from "../domain/policy/policy.ts";
import { placeKey } from "../domain/target.ts";
import { concurrently, orError } from "../pipeline/concurrently.ts";
import { codeownersAt, policyAt, readTexts } from "../pipeline/files.ts";
import { openLedger } from "../pipeline/ledger/ledger.ts";
import { assertForge, described, keysAt } from "../pipeline/survey.ts";
import type { LedgerKeys } from "../runtime/published.ts";
import { workflowState } from "./checks/actions.ts";
import { everythingIsOwned, gitHubAcceptsOwners, someoneCanApprove } from "./checks/approvers.ts";
import { checking, failed, ok, type Check, type Verdict } from "./checks/check.ts";
import { checkSafeguards } from "./checks/safeguards.ts";
import type { Site } from "./checks/site.ts";
import { teamListIsCurrent } from "./checks/teams.ts";
import { scheduleIsAffordable, workflowIsSound } from "./checks/workflow.ts";
import { ledgerKeyHere, otherDefaultBranch, reachGitHub, type GitHub, type SetupPorts } from "./github.ts";
import { digestOf, installedFrom, INSTALLED_PATH, VERSION } from "./installed.ts";
import { ownersIn, type Owners } from "./owners.ts";
import { hasSpareKey } from "./spare-keys.ts";
import { ACTION_FOLDER, WORKFLOW_PATH } from "./templates/workflow.ts";

interface Patient {
  main: string;
  policy: Policy;
  owners: Owners;
  keys: LedgerKeys;
}

/** Checks what is on the default branch, since only that counts. It changes nothing. */
export async function doctor(ports: SetupPorts): Promise<Check[]> {
  const { repository } = ports;
  const { main, ledger } = await repository.sync();
  const [keys, loaded, codeowners] = await Promise.all([
    keysAt(repository, main),
    policyAt(repository, main),
    codeownersAt(repository, main),
  ]);
  const basics: Check[] = [
    { name: "CODEOWNERS", ...everythingIsOwned(codeowners) },
    await checking("ledger", async () => {
      const opened = await orError(() => openLedger(repository, ledger, keys));
      if (opened instanceof Error) return { result: "failed", detail: opened.message };
      return opened.at.foreign.length === 0
        ? ok(`Its tip is signed, at entry ${opened.state.head.seq}.`)
        : failed(
            "Its branch has unsigned commits.",
            "Run flagwright audit verify. The next apply restores the signed tree.",
          );
    }),
  ];
  if (!loaded.ok) {
    const rest: Check = { name: "all else", result: "could_not_check", detail: "It depends on the policy." };
    return [{ name: "policy", result: "failed", detail: described(loaded.findings) }, ...basics, rest];
  }
  const policy = loaded.value;
  assertForge(ports, policy);
  const patient = { main: main ?? "", policy, keys, owners: ownersIn(codeowners, policy) };
  const github = await reachGitHub(ports);
  return [
    { name: "policy", ...ok(`${policy.source.file} loads.`) },
    ...basics,
    await checking("approvers", () => someoneCanApprove(ports, policy, patient.owners)),
    await checking("ledger key", () => keyIsInItsPlace(ports, patient)),
    ...(github === undefined ? [] : await gitHubChecks(ports, github, patient)),
    ...(await providerChecks(ports, policy)),
  ];
}

async function keyIsInItsPlace(ports: SetupPorts, { policy, keys }: Patient): Promise<Verdict> {
  const file = keyFileIn(ports.clone.gitDir);
  if (policy.forge === "git") {
    return (await ledgerKeyHere(ports, keys)).value === undefined
      ? failed("The ledger's current key is not here.", `Put it back as ${file}, or see flagwright recover --help.`)
      : ok("It is here, and the ledger names it.");
  }
  const copies = await keyFilesIn(ports.clone.gitDir);
  if (copies.length === 0) return ok("This clone holds no copy.");
  const fix = "Once the key in use is a secret on GitHub, move every key to a password manager.";
  return { result: "warning", detail: `An agent that works in this clone can read ${listed(copies, "and")}.`, fix };
}

function hasSpare(keys: LedgerKeys): Verdict {
  if (hasSpareKey(keys)) return ok("The ledger lists a second key.");
  const detail =
    "The ledger has one key. If it is lost or leaks, applications get no change until they ship with a new one.";
  return { result: "warning", detail, fix: "Run flagwright recover --add-key." };
}

async function gitHubChecks(ports: SetupPorts, { address, access }: GitHub, patient: Patient): Promise<Check[]> {
  const { main, policy, owners, keys } = patient;
  const { repository, env } = ports;
  const [workflow, installed] = await readTexts(repository, main, [WORKFLOW_PATH, INSTALLED_PATH]);
  const files = [
    { name: "spare key", ...hasSpare(keys) },
    await checking("workflow", () => workflowIsSound(workflow, policy, repository.defaultBranch)),
  ];
  if (workflow?.includes(ACTION_FOLDER))
    files.push(await checking("Action", () => bundleIsCurrent(ports, main, installed)));
  if (access instanceof Error)
    return [...files, { name: "GitHub's settings", result: "could_not_check", detail: access.message }];

  const { client, about } = access;
  if (about.defaultBranch !== repository.defaultBranch) {
    const verdict = failed(...otherDefaultBranch(repository.defaultBranch, about.defaultBranch));
    return [...files, { name: "GitHub's settings", ...verdict }];
  }
  const site: Site = {
    address,
    about,
    settings: createSettings(client, address.repository, about),
    defaultBranch: repository.defaultBranch,
    policy,
    owners,
    workflow: workflow ?? "",
    env,
    ledgerKey: await ledgerKeyHere(ports, keys),
  };
  const listedTeams = owners.teams.filter((team) => teamInPolicy(policy, team));
  return [
    ...files,
    await checking("workflow state", () => workflowState(site)),
    ...(about.private ? [await checking("schedule", () => scheduleIsAffordable(site.workflow))] : []),
    await checking("CODEOWNERS on GitHub", () => gitHubAcceptsOwners(site)),
    ...(await concurrently(listedTeams, (team) =>
      checking(`team ${team}`, async () => teamListIsCurrent(await ports.forge(), policy, team)),
    )),
    ...(await checkSafeguards(site)),
  ];
}

async function bundleIsCurrent(
  { repository }: SetupPorts,
  main: string,
  installed: string | undefined,
): Promise<Verdict> {
  const paths = [`${ACTION_FOLDER}/action.yml`, `${ACTION_FOLDER}/main.mjs`];
  const found = await readTexts(repository, main, paths);
  const fix = "Run flagwright init, and commit what it writes.";
  if (found.includes(undefined)) return failed(`${ACTION_FOLDER} is not complete on the default branch.`, fix);
  const { version = "unknown", digests } = installedFrom(installed);
  if (paths.some((path, index) => digests.get(path) !== digestOf(found[index] ?? "")))
    return {
      result: "warning",
      detail: "It is not as init wrote it.",
      fix: `Unless you meant that, delete ${ACTION_FOLDER}. ${fix}`,
    };
  return version === VERSION
    ? ok(`Its version is ${VERSION}.`)
    : {
        result: "warning",
        detail: `Its version is ${version}, and this command's is ${VERSION}.`,
        fix: `Take the newer one. ${fix}`,
      };
}

async function providerChecks({ providers }: SetupPorts, policy: Policy): Promise<Check[]> {
  const places = environmentsOf(policy).filter((place) => isOutside(policy, place));
  const found = await concurrently(places, async (place): Promise<Check[]> => {
    const probes = await orError(async () => (await providers.at(policy, place)).probe());
    if (probes instanceof Error) return [{ name: placeKey(place), result: "could_not_check", detail: probes.message }];
    return probes.map((probe) => ({ ...probe, name: `${placeKey(place)} ${probe.name}` }));
  });
  return found.flat();
}
