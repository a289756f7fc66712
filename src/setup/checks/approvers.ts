import type { Codeowners } from "../../domain/approval/codeowners.ts";
import { bareName, isTeam } from "../../domain/approval/directory.ts";
import { listed } from "../../domain/finding.ts";
import type { Policy } from "../../domain/policy/policy.ts";
import { concurrently } from "../../pipeline/concurrently.ts";
import type { Ports } from "../../pipeline/ports/index.ts";
import { isOnePerson, unownedIn, type Owners } from "../owners.ts";
import { failed, ok, type Verdict } from "./check.ts";
import type { Site } from "./site.ts";

export function everythingIsOwned(codeowners: Codeowners | undefined): Verdict {
  if (codeowners === undefined) return failed("There is no CODEOWNERS, so nobody can approve.", "Run flagwright init.");
  const unowned = unownedIn(codeowners);
  return unowned.length === 0
    ? ok(`${codeowners.file} gives an owner to changes/, policies/, .github/ and itself.`)
    : failed(
        `Nobody owns all of ${listed(unowned, "or")}.`,
        `Add that to the end of ${codeowners.file}, with its owners.`,
      );
}

export async function gitHubAcceptsOwners({ settings }: Site): Promise<Verdict> {
  const errors = (await settings.codeownersErrors()).map(({ path, line, kind }) => `${path}:${line}: ${kind}.`);
  return errors.length === 0
    ? ok("GitHub finds no error in it.")
    : failed(
        errors.slice(0, 5).join(" "),
        "Correct those lines. An owner needs write access, and a team must be visible.",
      );
}

export async function someoneCanApprove(ports: Ports, policy: Policy, { approvers }: Owners): Promise<Verdict> {
  const people = approvers.filter((owner) => !isTeam(owner));
  const forge = await ports.forge();
  const able = await concurrently(people, async (owner) =>
    policy.forge === "git" ? bareName(owner).includes("@") : forge.canApprove(bareName(owner)),
  );
  const unable = people.filter((_, index) => !able[index]);
  if (approvers.length === 0 || unable.length > 0) {
    const who = policy.forge === "git" ? "email addresses" : "teams, or the logins of people with write access";
    return failed(
      unable.length > 0 ? `${listed(unable, "and")} cannot approve.` : "Nobody is named.",
      `In CODEOWNERS, name ${who}.`,
    );
  }
  const proposers = Object.values(policy.proposers ?? {}).flatMap(({ identities = [] }) => identities.map(bareName));
  const others = proposers.filter((id) => !approvers.map(bareName).includes(id));
  if (isOnePerson(approvers) && others.length === 0 && !policy.approval?.allow_self) {
    return failed(
      `Only ${approvers[0]} can propose, and nobody else can approve.`,
      "In the policy, add the agent's own account under proposers, or set approval.allow_self.",
    );
  }
  return ok(`${listed(approvers, "and")} can approve.`);
}
