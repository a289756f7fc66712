import type { Octokit } from "@octokit/rest";
import { type Connection, PAGE_SIZE } from "./connection.ts";

/** An enforced list of the events that may start some workflows. */
export interface EventRule {
  policy: string;
  /** Globs of workflow files. None, or `~ALL`, is every one. */
  include: string[];
  exclude: string[];
  events: string[];
}

// Octokit has no types for these routes yet.
export async function eventRulesOf(octokit: Octokit, repo: Connection["repo"]): Promise<EventRule[]> {
  const route = "GET /repos/{owner}/{repo}/actions/policies";
  const listed: unknown[] = await octokit.paginate(route, { ...repo, per_page: PAGE_SIZE, has_parents: true });
  const rules: EventRule[] = [];
  for (const summary of listed.filter((each) => at(each, "enforcement") === "active")) {
    const policy: unknown = at(summary, "rules")
      ? summary
      : (await octokit.request(`${route}/{policy_id}`, { ...repo, policy_id: at(summary, "id") })).data;
    const paths = (key: string) => listAt(policy, "conditions", "workflow_path", key).map(String);
    for (const rule of listAt(policy, "rules").filter((each) => at(each, "type") === "restrict_action_events")) {
      const events = listAt(rule, "parameters", "allowed_events").map(String);
      rules.push({ policy: String(at(policy, "name")), include: paths("include"), exclude: paths("exclude"), events });
    }
  }
  return rules;
}

function at(value: unknown, ...keys: string[]): unknown {
  return keys.reduce<unknown>((each, key) => (each instanceof Object ? Reflect.get(each, key) : undefined), value);
}

function listAt(value: unknown, ...keys: string[]): unknown[] {
  const found = at(value, ...keys);
  return Array.isArray(found) ? found : [];
}
