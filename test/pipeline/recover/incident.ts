import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { loadFlags } from "../../../src/runtime/loader/index.ts";
import { turn } from "../../support/envelopes.ts";
import { startWorld, type World } from "../../support/world.ts";

export const KEYS = "policies/ledger-keys.json";
export const LEDGER = "refs/heads/flagwright/ledger";
export const KILL_SWITCH = { kind: "operational", binding: "kill_switch", tools: ["refund"], percentage: 100 };

export const startWithKillSwitch = (forge: "git" | "github") =>
  startWorld({ forge, flags: { refunds: KILL_SWITCH, express_pay: {} } });

/** What a person on call does to a world, and the application that is running meanwhile. */
export function onCall(world: World) {
  const listed = () => readFile(join(world.dir, KEYS), "utf8");
  /** Gets the work tree's list of keys onto the default branch. */
  const mergeKeys = async () => world.push({ [KEYS]: await listed() });
  return {
    listed,
    mergeKeys,
    recover: (...words: string[]) => world.json(["recover", "--reason", "A made-up incident", ...words]),

    addSpare: async () => {
      const spare = await world.json("recover --add-key");
      await mergeKeys();
      return { ...spare, key: (await readFile(spare.key_file, "utf8")).trim() };
    },

    /** Makes git forget every commit that no branch holds, here and on the server. */
    forget: async () => {
      if (world.github) {
        await world.git("update-ref", "-d", LEDGER);
        await world.git("update-ref", "-d", "refs/remotes/origin/flagwright/ledger");
      }
      for (const git of [world.git, world.origin]) {
        await git("reflog", "expire", "--expire=all", "--all");
        await git("gc", "--quiet", "--prune=now");
      }
    },

    /** The real loader, with the keys as they are listed now. */
    startApplication: async () => {
      const application = await loadFlags({
        keys: await listed(),
        project: "storefront",
        environment: "production",
        refreshMs: 0,
        onError: () => {},
        source: async () => ({ text: await world.ledgerFile("published/storefront/production/flags.json") }),
      });
      onTestFinished(() => application.close());
      return application;
    },

    /** The next kill is applied and reaches `application`, and the ledger verifies. */
    expectNextKill: async (application: any, env = {}) => {
      expect(await application.refresh()).toMatchObject({ failure: null });
      expect(application.config.controls.refunds.killed).toBeUndefined();
      await world.merge(await world.open(turn("refunds", false, (await world.get("refunds")).revision)));
      expect(await world.apply(env)).toMatchObject({ exit: 0, results: [{ status: "applied" }] });
      expect(await application.refresh()).toMatchObject({ failure: null });
      expect(application.config.controls.refunds.killed).toBe(true);
      expect(await world.json("audit verify")).toMatchObject({ exit: 0, findings: [] });
    },
  };
}
