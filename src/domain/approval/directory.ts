import { sameId } from "../act.ts";
import type { PolicyFile } from "../policy/schema.ts";

/** What the forge said about people, keyed in lower case. An error is why it could not say. */
export interface Directory {
  teams: Map<string, string[] | Error>;
  /** Whether a person may approve at all. Members of an owning team, and whoever merged, need no entry. */
  eligible: Map<string, boolean | Error>;
}

export interface Resolved {
  people: string[];
  /** Email owners on GitHub, which no API maps to a login. */
  unmatchable: string[];
  /** Why a team's members are not known. */
  unknown: string[];
}

export function bareName(owner: string): string {
  return owner.replace(/^@/, "").toLowerCase();
}

export function isTeam(owner: string): boolean {
  return owner.includes("/");
}

export function teamInPolicy(policy: PolicyFile, team: string): string[] | undefined {
  return Object.entries(policy.teams ?? {}).find(([name]) => sameId(bareName(name), bareName(team)))?.[1];
}

/** The people behind a list of logins, teams and email addresses. */
export function resolveOwners(owners: readonly string[], policy: PolicyFile, directory: Directory): Resolved {
  const resolved: Resolved = { people: [], unmatchable: [], unknown: [] };
  for (const owner of owners.map(bareName)) {
    const members = isTeam(owner) ? (teamInPolicy(policy, owner) ?? directory.teams.get(owner)) : [owner];
    if (policy.forge === "github" && owner.includes("@")) resolved.unmatchable.push(owner);
    else if (Array.isArray(members)) resolved.people.push(...members.map(bareName));
    else
      resolved.unknown.push(
        members?.message ?? `The members of ${owner} are not known. List them under teams in the policy.`,
      );
  }
  return { ...resolved, people: [...new Set(resolved.people)] };
}
