import { basename } from "node:path";
import { listed, quoted } from "../../domain/finding.ts";
import { matchesGlob } from "../../domain/policy/policy.ts";
import { EVENTS, WORKFLOW_PATH } from "../templates/workflow.ts";
import { failed, ok, type Verdict } from "./check.ts";
import { callStep, repoOption, type Site } from "./site.ts";

export async function actionsSettings(site: Site): Promise<Verdict> {
  const { enabled, localOnly, mayOpenPullRequests } = await site.settings.actions();
  if (!enabled || localOnly)
    return failed(
      "The workflow cannot run.",
      "In Settings > Actions > General, allow Actions, and those created by GitHub.",
    );
  if (mayOpenPullRequests) return ok("Workflows run, and may open the rollback of a temporary change.");
  const body = { can_approve_pull_request_reviews: true };
  return failed("Workflows may not open pull requests, so a temporary change's rollback would not be opened.", {
    summary:
      "Let workflows open pull requests, for rollbacks that fall due. It also lets them submit reviews, which Flagwright never counts",
    steps: [callStep(site, { method: "PUT", path: "actions/permissions/workflow", body })],
  });
}

export async function eventPolicy(site: Site): Promise<Verdict> {
  const covers = (globs: string[]) => globs.some((glob) => glob === "~ALL" || matchesGlob(glob, WORKFLOW_PATH));
  const rules = (await site.settings.eventRules()).filter(
    ({ include, exclude }) => (include.length === 0 || covers(include)) && !covers(exclude),
  );
  for (const { policy, events } of rules) {
    const blocked = EVENTS.filter((event) => !events.includes(event));
    if (blocked.length > 0)
      return failed(
        `The Actions policy ${quoted(policy)} blocks ${listed(blocked, "and")}.`,
        `Exclude ${WORKFLOW_PATH} from it.`,
      );
  }
  if (rules.length > 0) return ok("An Actions policy allows the workflow's events.");
  const body = {
    name: "Flagwright",
    enforcement: "active",
    conditions: { workflow_path: { include: [WORKFLOW_PATH], exclude: [] } },
    rules: [{ type: "restrict_action_events", parameters: { allowed_events: EVENTS } }],
  };
  return failed(
    "A public repository blocks pull_request_target unless a policy allows it, so no card would be posted.",
    {
      summary: "Allow pull_request_target for Flagwright's workflow alone, as a public repository must",
      steps: [callStep(site, { method: "POST", path: "actions/policies", body })],
    },
  );
}

export async function workflowState({ settings, address }: Site): Promise<Verdict> {
  const file = basename(WORKFLOW_PATH);
  const state = await settings.workflowState(file);
  if (state === "active") return ok("It is enabled.");
  return state === undefined
    ? failed("GitHub does not list the workflow.", "Look for its errors in the Actions tab.")
    : failed(`Its state is ${state}, so nothing is applied.`, `Run: gh workflow enable ${file} ${repoOption(address)}`);
}
