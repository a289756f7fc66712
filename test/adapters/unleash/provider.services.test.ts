import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { evaluate } from "../../../src/runtime/evaluate.ts";
import { sharedUnleash, UNTIL_CACHE_EXPIRES } from "../../support/unleash/real.ts";
import { drive, freshName } from "../flag-service/driver.ts";
import { failureTests, raceTests } from "../flag-service/failures.ts";
import { applyEdits, CONTEXTS, editSequences, generatedTests } from "../flag-service/generated.ts";
import { operationTests } from "../flag-service/operations.ts";
import { readingTests } from "../flag-service/reading.ts";
import { unleashTests } from "./traps.ts";

const open = sharedUnleash();

describe("the Unleash adapter, against Unleash", () => {
  for (const define of [operationTests, readingTests, raceTests, failureTests, unleashTests]) define(open);
  generatedTests(open, 10);

  test("Unleash's SDK serves what the model says", async () => {
    const server = open();
    const flags = {};
    // The two hash differently, so only 0% and 100% can be compared for each user.
    for (const edits of await fc.sample(editSequences([0, 100]), { seed: 1, numRuns: 20 })) {
      const { name, results } = await applyEdits(server, [...edits, { enabled: true }]);
      flags[name] = results.at(-1).readBack.served.flag;
    }
    const table = (valueOf) =>
      Object.keys(flags).map((name) => [flags[name], CONTEXTS.map((context) => valueOf(name, context))]);

    const bySdk = async () => {
      const sdk = await server.sdk();
      return table(
        (name, context) =>
          sdk.getVariant(name, context.key, context).payload?.value ?? sdk.isEnabled(name, context.key, context),
      );
    };
    await expect
      .poll(bySdk, UNTIL_CACHE_EXPIRES)
      .toEqual(table((name, context) => evaluate({ flags, segments: {} }, name, context.key, context).value));
  });

  test("Unleash's SDK serves the percentage, and raising it removes nobody", async () => {
    const server = open();
    const [name, users] = [freshName(), Array.from({ length: 4000 }, (_, at) => `user-${at}`)];
    const served = async () => {
      const sdk = await server.sdk();
      return users.filter((user) => sdk.isEnabled(name, user));
    };
    const servedAt = async (percentage) => {
      await drive(server).change(name, { percentage });
      await expect
        .poll(async () => Math.abs((await served()).length / 40 - percentage), UNTIL_CACHE_EXPIRES)
        .toBeLessThan(3);
      return served();
    };

    const early = await servedAt(10);
    expect(await servedAt(40)).toEqual(expect.arrayContaining(early));
  });
});
