import type { BranchRule, Bypass } from "../../adapters/github/rules.ts";
import { CannotTell } from "../../domain/cannot-tell.ts";
import { listed } from "../../domain/finding.ts";
import { LEDGER_BRANCH } from "../../runtime/published.ts";
import { CHECK_NAME } from "../templates/workflow.ts";
import { failed, ok, type Remedy, type Verdict } from "./check.ts";
import { LEDGER_CREDENTIAL, usesLedgerToken } from "./ledger-credential.ts";
import { callStep, isGitHubCom, type Site } from "./site.ts";

/** A rule as GitHub takes it, and how to know one that is as good. */
interface Need {
  /** Completes "No ruleset …". */
  does: string;
  rule: { type: BranchRule["type"]; parameters?: object };
  met?: (rule: BranchRule) => boolean;
}

interface Wanted extends Omit<Remedy, "steps"> {
  name: string;
  branch: string;
  needs: Need[];
  bypass: Bypass[];
  /** Who may be on a bypass list, beside admins. */
  trusted?: Bypass["actor_type"];
}

const ADMINS = { actor_type: "RepositoryRole", actor_id: 5 } as const;
/** The GitHub Actions app on github.com. Without it, any writer could post a status of the check's name. */
const ACTIONS_APP_ID = 15368;

const KEPT: Need[] = [
  { does: "blocks forced pushes", rule: { type: "non_fast_forward" } },
  { does: "blocks deletion", rule: { type: "deletion" } },
];

const REVIEWED: Need = {
  does: "requires a code owner's review and dismisses it on a push",
  rule: {
    type: "pull_request",
    parameters: {
      require_code_owner_review: true,
      dismiss_stale_reviews_on_push: true,
      require_last_push_approval: false,
      required_approving_review_count: 0,
      required_review_thread_resolution: false,
    },
  },
  met: (rule) =>
    rule.type === "pull_request" &&
    rule.parameters?.require_code_owner_review === true &&
    rule.parameters.dismiss_stale_reviews_on_push,
};

export function defaultBranchRules(site: Site): Promise<Verdict> {
  const { defaultBranch: branch, owners, policy } = site;
  const check = { context: CHECK_NAME, ...(isGitHubCom(site.address) && { integration_id: ACTIONS_APP_ID }) };
  const checked: Need = {
    does: `requires "${CHECK_NAME}"`,
    rule: {
      type: "required_status_checks",
      parameters: { required_status_checks: [check], strict_required_status_checks_policy: false },
    },
    met: (rule) =>
      rule.type === "required_status_checks" &&
      (rule.parameters?.required_status_checks ?? []).some(({ context }) => context === CHECK_NAME),
  };
  // GitHub lets nobody review their own pull request, so a lone owner could never change the policy again.
  const alone = owners.lone || policy.approval?.allow_self === true;
  return verdictOn(site, {
    name: "Flagwright: default branch",
    branch,
    needs: [REVIEWED, checked, ...KEPT],
    bypass: alone ? [{ ...ADMINS, bypass_mode: "pull_request" }] : [],
    summary: `Let ${branch} move only by pull requests that pass "${CHECK_NAME}" and have their code owners' review${alone ? ", or that an admin merges" : ""}`,
    needsWorkflow: true,
  });
}

export function ledgerHistoryRules(site: Site): Promise<Verdict> {
  return verdictOn(site, {
    name: "Flagwright: ledger history",
    branch: LEDGER_BRANCH,
    needs: KEPT,
    bypass: [],
    summary: `Block forced pushes to ${LEDGER_BRANCH}, and its deletion`,
  });
}

export async function ledgerWriterRules(site: Site): Promise<Verdict> {
  const byApp = usesLedgerToken(site);
  const verdict = await verdictOn(site, {
    name: "Flagwright: ledger writers",
    branch: LEDGER_BRANCH,
    needs: [
      { does: "restricts updates", rule: { type: "update", parameters: { update_allows_fetch_and_merge: false } } },
    ],
    // An admin pushes a recovery. Without the ledger key, that can forge nothing.
    bypass: [
      { actor_type: "DeployKey", actor_id: null, bypass_mode: "always" },
      { ...ADMINS, bypass_mode: "always" },
    ],
    trusted: byApp ? "Integration" : "DeployKey",
    summary: `Let only the deploy key and admins push to ${LEDGER_BRANCH}`,
    after: [LEDGER_CREDENTIAL],
  });
  const updates =
    byApp && verdict.result === "ok"
      ? (await site.settings.rules(LEDGER_BRANCH)).filter(({ type }) => type === "update")
      : [];
  const admitsSeveral = ({ bypass = [] }: BranchRule) =>
    bypass.filter(({ actor_type }) => actor_type === "Integration").length > 1;
  if (updates.length > 0 && updates.every(admitsSeveral))
    return {
      result: "warning",
      detail: `Several Apps can push to ${LEDGER_BRANCH}.`,
      fix: "Leave only the ledger's own App on the bypass list.",
    };
  return byApp && verdict.remedy
    ? failed(verdict.detail, "Add a ruleset that restricts updates of that branch, with your App on its bypass list.")
    : verdict;
}

async function verdictOn(site: Site, { name, branch, needs, bypass, trusted, ...remedy }: Wanted): Promise<Verdict> {
  const rules = await site.settings.rules(branch);
  const isTrusted = ({ actor_type: type, actor_id: id }: Bypass) =>
    type === trusted || type === "OrganizationAdmin" || (type === ADMINS.actor_type && id === ADMINS.actor_id);
  const meeting = ({ rule: { type }, met }: Need) => rules.filter(met ?? ((rule) => rule.type === type));
  const unmet = needs.filter((need) => !meeting(need).some((rule) => rule.bypass?.every(isTrusted)));
  const doing = (some: Need[], joiner: "and" | "or") =>
    listed(
      some.map(({ does }) => does),
      joiner,
    );

  if (unmet.length === 0) {
    const shutOut = rules.some(
      (rule) =>
        trusted !== undefined &&
        ["update", "pull_request", "required_status_checks", "required_signatures"].includes(rule.type) &&
        rule.bypass?.some(({ actor_type }) => actor_type === trusted) === false,
    );
    return shutOut
      ? failed(
          `A ruleset keeps the apply job from pushing to ${branch}.`,
          "Exclude that branch from it, or let the ledger's credential bypass it.",
        )
      : ok(`On ${branch}, a ruleset ${doing(needs, "and")}.`);
  }
  if (unmet.every((need) => meeting(need).some((rule) => rule.bypass === undefined)))
    throw new CannotTell(`The rules of ${branch} are there, but only their admin can see who may bypass them.`);

  const bypassed = unmet.some((need) => meeting(need).length > 0) ? " that binds everyone below an admin" : "";
  const detail = `On ${branch}, no ruleset${bypassed} ${doing(unmet, "or")}.`;
  if ((await site.settings.rulesetNames()).includes(name))
    return failed(
      detail,
      `The ruleset "${name}" was edited or disabled. Mend it, or delete it and run flagwright init.`,
    );
  const body = {
    name,
    target: "branch",
    enforcement: "active",
    conditions: { ref_name: { include: [`refs/heads/${branch}`], exclude: [] } },
    bypass_actors: bypass,
    rules: needs.map(({ rule }) => rule),
  };
  return failed(detail, { ...remedy, steps: [callStep(site, { method: "POST", path: "rulesets", body })] });
}
