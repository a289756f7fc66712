import { credentialVariables } from "../adapters/providers.ts";
import { environmentsOf, type Policy } from "../domain/policy/policy.ts";
import type { Access } from "../pipeline/ports/provider.ts";

/** For each environment of an outside provider, the variables that may hold its token, the most general last. */
export function tokenChoices(policy: Policy, access: Access): string[][] {
  return environmentsOf(policy)
    .filter(({ provider }) => provider.type !== "builtin")
    .map((place) => credentialVariables(policy, place, access));
}

/** What a new workflow passes. With no outside provider yet, it is ready for one. */
export function workflowTokens(policy: Policy): Record<Access, string[]> {
  const namesFor = (access: Access) => {
    const names = new Set(tokenChoices(policy, access).flatMap((choices) => choices.slice(-1)));
    return names.size > 0 ? [...names] : [`FLAGWRIGHT_${access.toUpperCase()}_TOKEN`];
  };
  return { read: namesFor("read"), write: namesFor("write") };
}
