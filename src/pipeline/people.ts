import { sameId } from "../domain/act.ts";
import { bareName, isTeam, teamInPolicy, type Directory } from "../domain/approval/directory.ts";
import type { Proposal } from "../domain/decide/world.ts";
import { all, type Policy } from "../domain/policy/policy.ts";
import { concurrently, orError } from "./concurrently.ts";
import type { Ports } from "./ports/index.ts";

/** Each is a request. Past this many listed owners, enough of them can be taken to have write access. */
const MAX_OWNERS_LOOKED_UP = 3;

export function emptyDirectory(): Directory {
  return { teams: new Map(), eligible: new Map() };
}

export async function learnTeams(
  ports: Ports,
  directory: Directory,
  policy: Policy,
  owners: readonly string[],
): Promise<void> {
  const teams = [...new Set(owners.map(bareName))].filter(
    (owner) => isTeam(owner) && !directory.teams.has(owner) && !teamInPolicy(policy, owner),
  );
  await concurrently(teams, async (team) => {
    directory.teams.set(team, await orError(async () => (await ports.forge()).teamMembers(team)));
  });
}

/** Asks the forge what a proposal's approval can turn on, and nothing twice. */
export async function learnPeople(
  ports: Ports,
  directory: Directory,
  { policy, proposal, owners }: { policy: Policy; proposal: Proposal; owners: string[] },
): Promise<void> {
  if (owners.length === 0) return;
  const rules = all(policy.rules);
  await learnTeams(ports, directory, policy, [...owners, ...rules.flatMap(({ approvers }) => all(approvers))]);
  if (proposal.stage === "closed") return;
  const byHand = proposal.acts.filter(({ by }) => !by.bot);
  const counted = proposal.stage === "open" || rules.some((rule) => rule.or_all_owners);
  const logins = counted ? owners.map(bareName).filter((owner) => !isTeam(owner) && !owner.includes("@")) : [];
  const merged = (id: string) => byHand.some(({ by, kind }) => kind !== "review" && sameId(by.id, id));
  const ids = [...byHand.map(({ by }) => by.id.toLowerCase()), ...(logins.length > MAX_OWNERS_LOOKED_UP ? [] : logins)];
  await concurrently(
    [...new Set(ids)].filter((id) => !merged(id) && !directory.eligible.has(id)),
    async (id) => directory.eligible.set(id, await orError(async () => (await ports.forge()).canApprove(id))),
  );
}
