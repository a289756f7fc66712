import { CannotTell } from "../domain/cannot-tell.ts";
import { environmentOf, environmentsOf, type Policy } from "../domain/policy/policy.ts";
import { placeKey, type Place } from "../domain/target.ts";
import type { Providers } from "../pipeline/ports/index.ts";
import type { Access, Provider, ProviderSettings } from "../pipeline/ports/provider.ts";
import { ensure } from "../runtime/record.ts";
import { withMasking } from "./masking.ts";

const FACTORIES = {
  unleash: async (settings: ProviderSettings) =>
    (await import("./unleash/provider.ts")).createUnleashProvider(settings),
  launchdarkly: async (settings: ProviderSettings) =>
    (await import("./launchdarkly/provider.ts")).createLaunchDarklyProvider(settings),
};
const LAUNCHDARKLY_URL = "https://app.launchdarkly.com";

/** The variables that may hold a place's credential, the most specific first. */
export function credentialVariables(policy: Policy, { project, environment }: Place, access: Access): string[] {
  const variable = (...names: string[]) =>
    [`FLAGWRIGHT_${access}_TOKEN`, ...names].join("__").toUpperCase().replace(/\W/g, "_");
  const services = new Set(
    Object.values(policy.projects).flatMap(({ provider }) =>
      provider.type === "builtin" ? [] : `${provider.type} ${provider.url}`,
    ),
  );
  // One token for everything would be sent to a service that it is not for.
  return [variable(project, environment), variable(project), ...(services.size > 1 ? [] : [variable()])];
}

/** Addresses come only from the policy, and credentials only from `env`. Reading never uses the write credential. */
export function outsideProviders(env: NodeJS.ProcessEnv): Providers {
  const made = new Map<string, Promise<Provider>>();
  const credential = (policy: Policy, place: Place, access: Access) => {
    const variables = credentialVariables(policy, place, access);
    const variable = variables.find((name) => env[name]?.trim()) ?? variables.at(-1) ?? "";
    return { variable, token: env[variable]?.trim() || undefined };
  };
  const make = (policy: Policy, place: Place): Promise<Provider> => {
    const provider = environmentOf(policy, place)?.provider;
    if (provider === undefined || provider.type === "builtin")
      throw new CannotTell(`The policy names no outside provider for ${placeKey(place)}.`);
    const environments = environmentsOf(policy).filter(({ project }) => project === place.project);
    return FACTORIES[provider.type]({
      url: provider.url ?? LAUNCHDARKLY_URL,
      project: place.project,
      environment: place.environment,
      remote: {
        project: provider.project ?? place.project,
        environments: Object.fromEntries(environments.map((each) => [each.environment, each.remote])),
      },
      credentials: { read: credential(policy, place, "read"), write: credential(policy, place, "write") },
    }).then(withMasking);
  };
  return {
    async at(policy, place) {
      return ensure(made, `${policy.digest} ${placeKey(place)}`, () => make(policy, place));
    },
    missingCredential(policy, place) {
      const { token, variable } = credential(policy, place, "read");
      return token === undefined ? variable : undefined;
    },
  };
}
