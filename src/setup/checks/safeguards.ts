import { listed } from "../../domain/finding.ts";
import { concurrently } from "../../pipeline/concurrently.ts";
import { tokenChoices } from "../provider-tokens.ts";
import { READ_ENVIRONMENT, WRITE_ENVIRONMENT } from "../templates/workflow.ts";
import { actionsSettings, eventPolicy } from "./actions.ts";
import { checking, failed, holds, type Check, type Verdict } from "./check.ts";
import { LEDGER_CREDENTIAL, ledgerCredential } from "./ledger-credential.ts";
import { defaultBranchRules, ledgerHistoryRules, ledgerWriterRules } from "./rulesets.ts";
import { environment, environmentCheckName, exposedSecrets, ledgerKeySecret, providerSecrets } from "./secrets.ts";
import type { Site } from "./site.ts";
import { teamsResolve, unlistedTeams } from "./teams.ts";

export const FREE_PLAN =
  "A free private repository has no rulesets or environments, so anyone with write access, an agent included, can rewrite the policy, read the secrets, change any flag and sign the ledger.";

/** The settings that the safety rests on, in the order in which they are made. `doctor` reports them, and `init` mends them. */
export async function checkSafeguards(site: Site): Promise<Check[]> {
  const { about, policy } = site;
  const paid = !about.free;
  const outside = tokenChoices(policy, "read").length > 0;
  const all: [name: string, applies: boolean, work: (site: Site) => Promise<Verdict> | Verdict][] = [
    [
      "plan",
      !paid,
      () => failed(FREE_PLAN, "Move to a paid plan, or give agents only read access and have them propose from forks."),
    ],
    [environmentCheckName(READ_ENVIRONMENT), paid, () => environment(site, READ_ENVIRONMENT)],
    [environmentCheckName(WRITE_ENVIRONMENT), paid, () => environment(site, WRITE_ENVIRONMENT)],
    ["ledger key secret", true, ledgerKeySecret],
    ["provider read secret", outside, () => providerSecrets(site, "read")],
    ["provider write secret", outside, () => providerSecrets(site, "write")],
    ["team owners", unlistedTeams(site).length > 0, teamsResolve],
    ["exposed secrets", paid, exposedSecrets],
    [LEDGER_CREDENTIAL, paid, ledgerCredential],
    ["ledger history", paid, ledgerHistoryRules],
    ["ledger writers", paid, ledgerWriterRules],
    ["Actions", true, actionsSettings],
    ["event policy", !about.private, eventPolicy],
    ["default branch", paid, defaultBranchRules],
  ];
  const checks = await concurrently(
    all.filter(([, applies]) => applies),
    ([name, , work]) => checking(name, () => work(site)),
  );
  return checks.map((check) => inTurn(check, checks));
}

/** Out of turn, a remedy would put a secret where writers can read it, or shut the apply job out of the ledger. */
function inTurn(check: Check, checks: Check[]): Check {
  const before = checks.filter((each) => check.remedy?.after?.includes(each.name) && !holds(each));
  if (before.length === 0) return check;
  const fix = [
    `First see to ${listed(
      before.map(({ name }) => name),
      "and",
    )}.`,
    check.fix ?? [],
  ]
    .flat()
    .join(" ");
  return { ...check, fix, remedy: before.every((each) => inTurn(each, checks).remedy) ? check.remedy : undefined };
}
