import { describe, expect, test } from "vitest";
import { startUnleashDouble } from "../../support/unleash/double.ts";
import { drive } from "../flag-service/driver.ts";
import { failureTests, raceTests } from "../flag-service/failures.ts";
import { generatedTests } from "../flag-service/generated.ts";
import { operationTests } from "../flag-service/operations.ts";
import { readingTests } from "../flag-service/reading.ts";
import { unleashTests } from "./traps.ts";

describe("the Unleash adapter, against the double", () => {
  for (const define of [operationTests, readingTests, raceTests, failureTests, unleashTests])
    define(startUnleashDouble);
  generatedTests(startUnleashDouble, 15);

  test("an update that Unleash loses after the patch's test is found in the event log", async () => {
    await using server = await startUnleashDouble();
    const { attempt, seed } = drive(server);
    const name = await seed({ percentage: 10 });
    server.faults.afterNextTest = () => server.editByHand(name, { percentage: 2 });

    const { after, readBack, receipt, raced } = await attempt(name, { percentage: 25 });

    expect([receipt.execution, readBack.served]).toEqual(["accepted", after]);
    expect(raced).toContain("1 more edit");
  });

  test("800 flags take one request each, and few besides", async () => {
    const environments = { production: "p", staging: "s", qa: "q", dev: "d" };
    await using server = await startUnleashDouble({ environments });
    const { provider, seed } = drive(server);
    for (let count = 0; count < 800; count++) await seed();

    expect((await provider.readFlags(() => true)).size).toBe(800);
    expect(server.requests.length).toBeLessThan(840);
  });
});
