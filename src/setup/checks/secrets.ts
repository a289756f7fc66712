import { listed } from "../../domain/finding.ts";
import type { Access } from "../../pipeline/ports/provider.ts";
import { tokenChoices } from "../provider-tokens.ts";
import { LEDGER_KEY, READ_ENVIRONMENT, TEAMS_TOKEN, WRITE_ENVIRONMENT } from "../templates/workflow.ts";
import { failed, ok, type Verdict } from "./check.ts";
import { callStep, secretStep, type Site } from "./site.ts";

/** Either changes flags or signs for them. */
export const POWERFUL_SECRET = /FLAGWRIGHT_(WRITE|LEDGER)_\w+/i;
const BOTH = [READ_ENVIRONMENT, WRITE_ENVIRONMENT];

export function environmentCheckName(environment: string): string {
  return `environment ${environment}`;
}

export async function environment(site: Site, name: string): Promise<Verdict> {
  const { defaultBranch } = site;
  const { admits, gated = false } = (await site.settings.environment(name)) ?? {};
  const byHand = `In Settings > Environments > ${name}, under deployment branches, select only ${defaultBranch}.`;
  const others = admits?.filter((each) => each !== defaultBranch) ?? [];
  if (others.length > 0)
    return failed(`It also admits ${listed(others, "and")}, where a writer can read its secrets.`, byHand);
  if (admits?.length) {
    return gated
      ? {
          result: "warning",
          detail: "Its jobs wait for a timer or a reviewer, and so would a switch-off.",
          fix: "Remove that protection rule.",
        }
      : ok(`Only jobs on ${defaultBranch} get its secrets.`);
  }
  const detail = `It is missing, or not limited to ${defaultBranch}.`;
  // Sending the branch policy alone could drop someone's reviewers.
  if (gated && admits === undefined) return failed(detail, byHand);
  const path = `environments/${name}`;
  const limited = { deployment_branch_policy: { protected_branches: false, custom_branch_policies: true } };
  const branch = { name: defaultBranch, type: "branch" };
  return failed(detail, {
    summary: `Make the environment ${name}, for jobs on ${defaultBranch} only`,
    steps: [
      ...(admits === undefined ? [callStep(site, { method: "PUT", path, body: limited })] : []),
      callStep(site, { method: "POST", path: `${path}/deployment-branch-policies`, body: branch }),
    ],
  });
}

export async function secretsOf({ settings, about }: Site, name: string): Promise<string[]> {
  if (about.free) return settings.secrets();
  return (await settings.environment(name)) === undefined ? [] : settings.secrets(name);
}

export async function ledgerKeySecret(site: Site): Promise<Verdict> {
  const { value, file } = site.ledgerKey;
  const verdict = await stored(site, [WRITE_ENVIRONMENT], [[LEDGER_KEY]], () => ({ value, file }));
  return verdict.result === "ok" || value !== undefined
    ? verdict
    : failed(
        verdict.detail,
        `Run flagwright init with the key in ${LEDGER_KEY}. If it is lost, see flagwright recover --help.`,
      );
}

export function providerSecrets(site: Site, access: Access): Promise<Verdict> {
  const passed = tokenChoices(site.policy, access).map((choices) => {
    const named = choices.filter((name) => new RegExp(`secrets\\.${name}\\b`).test(site.workflow));
    return named.length > 0 ? named : choices;
  });
  return stored(site, access === "read" ? BOTH : [WRITE_ENVIRONMENT], passed);
}

export function teamsSecret(site: Site): Promise<Verdict> {
  return stored(site, BOTH, [[TEAMS_TOKEN]]);
}

/** Each of `needs` is met by any one of its names. */
async function stored(
  site: Site,
  environments: string[],
  needs: string[][],
  source = (name: string): { value?: string; file?: string } => ({ value: site.env[name]?.trim() }),
): Promise<Verdict> {
  const { free } = site.about;
  const missing = new Map<string, { name: string; environment: string | undefined }>();
  for (const each of environments) {
    const there = await secretsOf(site, each);
    for (const choices of needs.filter((names) => !names.some((name) => there.includes(name)))) {
      const name = choices.find((choice) => source(choice).value) ?? choices.at(-1) ?? "";
      missing.set(free ? name : `${name} ${each}`, { name, environment: free ? undefined : each });
    }
  }
  const where = (names: (string | undefined)[]) =>
    listed([...new Set(names.map((name) => name ?? "the repository's secrets"))], "and");
  if (missing.size === 0)
    return ok(`It is in ${where(free ? [undefined] : environments)}. GitHub shows no secret's value.`);
  const secrets = [...missing.values()];
  const [names, places] = [where(secrets.map(({ name }) => name)), where(secrets.map((each) => each.environment))];
  return failed(`${names} is not in ${places}.`, {
    summary: `Store ${names} in ${places}`,
    steps: secrets.map((secret) => secretStep(site, { ...secret, ...source(secret.name) })),
    after: free ? [] : environments.map(environmentCheckName),
  });
}

export async function exposedSecrets(site: Site): Promise<Verdict> {
  const { settings } = site;
  const powerfulIn = async (place?: string) =>
    (await settings.secrets(place)).filter((name) => POWERFUL_SECRET.test(name));
  const exposed = (await powerfulIn()).map(
    (name) => `${name} is a repository or organization secret, which any writer can read.`,
  );
  for (const other of (await settings.environmentNames()).filter((name) => name.toLowerCase() !== WRITE_ENVIRONMENT))
    exposed.push(...(await powerfulIn(other)).map((name) => `${name} is in ${other}, whose jobs can read it.`));
  return exposed.length === 0
    ? ok(`No write credential or ledger key is outside ${WRITE_ENVIRONMENT}.`)
    : failed(exposed.join(" "), `Delete it there, and put a new one in ${WRITE_ENVIRONMENT}.`);
}
