import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { startUnleashDouble } from "../../support/unleash/double.ts";
import { sharedUnleash, UNTIL_CACHE_EXPIRES } from "../../support/unleash/real.ts";
import { attemptTests } from "./attempts.ts";
import { contractTests, type Sees } from "./contract.ts";
import { bulkImportTest } from "./import.ts";
import { outsideTests } from "./outside.ts";
import { unleashTests } from "./unleash.ts";
import { startProviderWorld } from "./world.ts";

const USERS = Array.from({ length: 2000 }, (_, at) => `user-${at}`);

const open = sharedUnleash();

/** Unleash's own SDK is the application. A share is exact at 0% and 100%, and otherwise within four points. */
const sees: Sees = async ({ server }, name, byPlan) => {
  const served = async () => {
    const sdk = await server.sdk();
    return Object.entries(byPlan).map(([plan, wanted]) => {
      if (typeof wanted === "string") return sdk.getVariant(name, "user-1", { plan }).payload?.value;
      const share = (100 * USERS.filter((user) => sdk.isEnabled(name, user, { plan })).length) / USERS.length;
      return wanted % 100 !== 0 && Math.abs(share - wanted) < 4 ? wanted : share;
    });
  };
  await expect.poll(served, UNTIL_CACHE_EXPIRES).toEqual(Object.values(byPlan));
};

describe("the pipeline, against Unleash", () => {
  contractTests(open, sees);
  outsideTests(open);
  attemptTests(open);
  unleashTests(open, sees);

  test("in 50 races with an outside writer, no overwritten edit is reported as applied", async ({ annotate }) => {
    await using world = await startProviderWorld(open);
    const { server } = world;
    const names = Array.from({ length: 50 }, (_, round) => `raced_${round}`);
    for (const name of names) await server.createByHand(name, { percentage: 10 });
    await world.adopt("storefront/production/raced_*");

    const outcomes: string[] = [];
    for (const [round, name] of names.entries()) {
      let outside = Promise.resolve();
      // The outside edit takes a read and a write. Ours is held back to land before, among and after them.
      server.faults.beforeNextWrite = () => {
        outside = server.editByHand(name, { percentage: 2 });
        return sleep(round % 25);
      };
      const { status } = await world.change(name, "--percentage", "25");
      await outside;
      const lost = (await server.peek(name)).percentage === 25;
      outcomes.push(`${lost ? "lost" : "kept"}: ${status}`);
      expect("hold" in (await world.get(name))).toBe(status === "diverged");
    }

    const tally = [...new Set(outcomes)].map((each) => `${each} ${outcomes.filter((other) => other === each).length}`);
    await annotate(`The outside edit was ${tally.sort().join(", ")}.`);
    expect(new Set(outcomes.filter((each) => each.startsWith("lost")))).toEqual(new Set(["lost: diverged"]));
    expect(await world.json("audit verify")).toMatchObject({ ok: true });
  });
});

// Open-source Unleash has two environments.
describe("the Unleash double", () => {
  bulkImportTest(startUnleashDouble);
});
