import { ownersOf, type Codeowners } from "../domain/approval/codeowners.ts";
import { bareName, isTeam } from "../domain/approval/directory.ts";
import { KEYS_PATH, POLICY_PATH, POLICY_PATHS } from "../domain/paths.ts";
import { all, environmentsOf } from "../domain/policy/policy.ts";
import type { PolicyFile } from "../domain/policy/schema.ts";
import { placeKey } from "../domain/target.ts";
import { ACTION_FOLDER, WORKFLOW_PATH } from "./templates/workflow.ts";

const ANY_ENVELOPE = "changes/project/environment/flag/id.json";

export interface Owners {
  /** Everyone who is named as approving some change, as written. */
  approvers: string[];
  /** The teams among them, as `org/slug`. */
  teams: string[];
  /** One person alone owns the policy. */
  lone: boolean;
}

export function ownersIn(codeowners: Codeowners | undefined, policy?: PolicyFile): Owners {
  const envelopes = policy
    ? environmentsOf(policy).map((place) => `changes/${placeKey(place)}/flag/id.json`)
    : [ANY_ENVELOPE];
  // A line such as `*.js` could match under any folder, and says nothing of who approves flags.
  const anchored = (codeowners?.lines ?? []).filter((line) => line.mayCover("changes") && !line.mayCover("\0"));
  const approvers = new Set([
    ...envelopes.flatMap((path) => ownersOf(codeowners, path)),
    ...anchored.flatMap(({ owners }) => owners),
    ...all(policy?.rules).flatMap((rule) => all(rule.approvers)),
  ]);
  const teams = new Set([...approvers].filter(isTeam).map(bareName));
  return { approvers: [...approvers], teams: [...teams], lone: isOnePerson(ownersOf(codeowners, POLICY_PATH)) };
}

export function isOnePerson(owners: string[]): boolean {
  return owners.length === 1 && !owners.some(isTeam);
}

/** The CODEOWNERS patterns that would give an owner to what has none: envelopes, and all that judges them. */
export function unownedIn(codeowners: Codeowners): string[] {
  const probes = {
    "/changes/": [ANY_ENVELOPE],
    "/policies/": [...POLICY_PATHS, KEYS_PATH, "policies/any"],
    "/.github/": [WORKFLOW_PATH, ".github/workflows/any.yml", `${ACTION_FOLDER}/main.mjs`, ".github/CODEOWNERS"],
    [`/${codeowners.file}`]: [codeowners.file],
  };
  return Object.entries(probes).flatMap(([pattern, paths]) =>
    paths.some((path) => ownersOf(codeowners, path).length === 0) ? pattern : [],
  );
}
