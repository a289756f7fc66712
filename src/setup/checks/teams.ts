import { bareName, teamInPolicy } from "../../domain/approval/directory.ts";
import { listed } from "../../domain/finding.ts";
import type { Policy } from "../../domain/policy/policy.ts";
import type { Forge } from "../../pipeline/ports/forge.ts";
import { failed, ok, type Verdict } from "./check.ts";
import { teamsSecret } from "./secrets.ts";
import type { Site } from "./site.ts";

export function unlistedTeams({ owners, policy }: Site): string[] {
  return owners.teams.filter((team) => teamInPolicy(policy, team) === undefined);
}

export async function teamsResolve(site: Site): Promise<Verdict> {
  const verdict = await teamsSecret(site);
  if (verdict.result === "ok") return verdict;
  return {
    ...verdict,
    detail: `A workflow's token cannot read ${listed(unlistedTeams(site), "or")}. ${verdict.detail}`,
    fix: "That token needs only the organization permission `Members: read`. Or list the members under teams in the policy.",
  };
}

/** The policy's list is what counts, so someone who left the team can still approve until it is edited. */
export async function teamListIsCurrent(forge: Forge, policy: Policy, team: string): Promise<Verdict> {
  const members = await forge.teamMembers(team);
  const [real, given] = [members.map(bareName), (teamInPolicy(policy, team) ?? []).map(bareName)];
  const [left, joined] = [given.filter((id) => !real.includes(id)), real.filter((id) => !given.includes(id))];
  const fix = `Under teams in the policy, write: ${team}: ${JSON.stringify(members)}`;
  if (left.length > 0)
    return failed(`The policy lets ${listed(left, "and")} approve for it, from outside the team.`, fix);
  if (joined.length > 0) return { result: "warning", detail: `The policy leaves out ${listed(joined, "and")}.`, fix };
  return ok("The policy lists its members as they are now.");
}
