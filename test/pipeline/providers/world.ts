/// <reference lib="esnext.disposable" />
import { expect } from "vitest";
import { parseConfig } from "../../../src/runtime/index.ts";
import { freshName } from "../../adapters/flag-service/driver.ts";
import { create, envelope } from "../../support/envelopes.ts";
import { startWorld, type WorldOptions } from "../../support/world.ts";

export const PRO = { attribute: "plan", op: "in", values: ["pro"] };
export const json = JSON.stringify;

/** Starts a flag service's test server. Nothing stands for the built-in provider. */
export type Open = () => any;
export type ProviderWorld = Awaited<ReturnType<typeof startProviderWorld>>;

/**
 * A world whose project `storefront` is on the server that `open` gives, beside a built-in project, `internal`. As in a
 * real set-up, every command has the read token and only `apply` has the write token.
 */
export async function startProviderWorld(open: Open, options: WorldOptions = {}) {
  const server = await open();
  const world = await startWorld({
    ...options,
    env: { FLAGWRIGHT_READ_TOKEN: server?.tokens.read },
    policy(policy) {
      policy.projects.internal = { provider: { type: "builtin" }, environments: { production: {} } };
      policy.proposers.agent.allow[0].flags.push("internal/*/*");
      if (server) policy.projects.storefront = projectOn(server);
      options.policy?.(policy);
    },
  });
  const applyWith = world.apply;
  world.apply = (env = {}) => applyWith({ FLAGWRIGHT_WRITE_TOKEN: server?.tokens.write, ...env });

  /** Merges what `propose` opened, and applies it. Gives the exit code beside its result. */
  async function accept(proposed: any, merging = {}) {
    expect(proposed).toMatchObject({ status: "proposed", findings: [] });
    await world.merge(proposed, merging);
    const { exit, results } = await world.apply();
    return { exit, ...results.find(({ request_id }) => request_id === proposed.request_id) };
  }

  async function adopt(pattern: string) {
    await world.merge(await world.json(`import ${pattern} --owner @acme/payments --pr`));
    expect(await world.apply()).toMatchObject({ exit: 0 });
  }

  return {
    ...world,
    server,
    accept,
    adopt,
    /** A flag that is on at 10% in production and known to the ledger, unless `state` says otherwise. Gives its name. */
    async seed(state = {}) {
      const name = freshName();
      if (server) {
        await server.createByHand(name, { percentage: 10, ...state });
        await adopt(`storefront/*/${name}`);
        server.requests.splice(0);
      } else await world.land(create(name, { percentage: 10, ...state }));
      return name;
    },
    change: async (name: string, ...words: string[]) => accept(await world.propose(name, ...words)),
    rollBack: async ({ request_id }: any) => accept(await world.json(`rollback ${request_id} --pr`)),
    /** The flag as the provider has it, without what moves with every write. */
    async served(name: string) {
      const { read_at: _at, revision: _revision, ...rest } = await world.get(name);
      return rest;
    },
    /** What applications are told of a flag's binding, kill and retreats. */
    control: async (name: string, environment = "production") =>
      parseConfig((await world.run(`export storefront/${environment}`)).stdout).controls[name],
    /** Proposes and merges, and leaves applying to the test. */
    async merged(name: string, ...words: string[]) {
      const proposed = await world.propose(name, ...words);
      expect(proposed).toMatchObject({ status: "proposed" });
      await world.merge(proposed);
      return proposed;
    },
    /** An envelope for `name` at its revision now. */
    citing: async (operation: string, name: string, seen: object, requested: object) =>
      envelope(operation, name, { ...seen, revision: (await world.get(name)).revision }, requested),
    /** A flag's entries after its adoption, each as its status or type. */
    async history(name: string, environment = "production") {
      const own = (await world.entries()).filter(
        ({ target }) => target?.name === name && target.environment === environment,
      );
      return own.slice(1).map(({ type, status }) => status ?? type);
    },
    drift: () => world.json("drift --issue", world.job),
    async [Symbol.asyncDispose]() {
      await world[Symbol.asyncDispose]();
      await server?.[Symbol.asyncDispose]();
    },
  };
}

/** Makes a made-up flag a kill switch for the tool `issue_refund`, on for everyone. Gives its name. */
export async function seedKillSwitch(world: ProviderWorld) {
  const name = await world.seed({ percentage: 100 });
  await world.change(name, "--binding", "kill_switch", "--tools", "issue_refund");
  return name;
}

export function projectOn({ type, url, remote }: any) {
  const environments = Object.entries(remote.environments).map(([name, own]) => [
    name,
    { remote: own, live: name === "production" },
  ]);
  return { provider: { type, url, project: remote.project }, environments: Object.fromEntries(environments) };
}
