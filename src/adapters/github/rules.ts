import type { Octokit } from "@octokit/rest";
import { type Connection, PAGE_SIZE, type Replies } from "./connection.ts";

type Ruleset = Replies["repos"]["getRepoRuleset"]["response"]["data"];
export type Bypass = NonNullable<Ruleset["bypass_actors"]>[number];

/** A rule in force on a branch. GitHub shows who may bypass it only to those who may edit its ruleset. */
export type BranchRule = Replies["repos"]["getBranchRules"]["response"]["data"][number] & {
  bypass: Bypass[] | undefined;
};

export async function rulesOf(octokit: Octokit, repo: Connection["repo"], branch: string): Promise<BranchRule[]> {
  const { repos } = octokit.rest;
  const rules = await octokit.paginate(repos.getBranchRules, { ...repo, branch, per_page: PAGE_SIZE });
  const bypass = new Map<number | undefined, Bypass[] | undefined>();
  for (const ruleset_id of new Set(rules.flatMap((rule) => rule.ruleset_id ?? [])))
    bypass.set(ruleset_id, (await repos.getRepoRuleset({ ...repo, ruleset_id })).data.bypass_actors);
  return rules.map((rule) => ({ ...rule, bypass: bypass.get(rule.ruleset_id) }));
}
