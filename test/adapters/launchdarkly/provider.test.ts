import { describe, expect, test } from "vitest";
import { startLaunchDarkly } from "../../support/launchdarkly/server.ts";
import { PLAUSIBLE_ANSWERS } from "../../support/launchdarkly/unknowns.ts";
import { drive } from "../flag-service/driver.ts";
import { failureTests, raceTests } from "../flag-service/failures.ts";
import { generatedTests } from "../flag-service/generated.ts";
import { operationTests } from "../flag-service/operations.ts";
import { readingTests } from "../flag-service/reading.ts";

describe.for(PLAUSIBLE_ANSWERS.filter(({ versionPath }) => !versionPath))("if LaunchDarkly answers %j", (answers) => {
  const open = () => startLaunchDarkly({ answers });
  operationTests(open);
  raceTests(open);

  test("an edit that lands as late as it can before the write is not lost unnoticed", async () => {
    await using server = await open();
    const { attempt, seed } = drive(server);
    const name = await seed({ percentage: 10 });
    server.faults.afterNextTest = () => server.editByHand(name, { percentage: 2 });

    const { applied, receipt } = await attempt(name, { percentage: 25 });

    expect([applied, receipt.execution]).toEqual([false, answers.test ? "accepted" : "refused"]);
  });

  test("the probe tells whether a write is conditional", async () => {
    await using server = await open();
    const { provider, seed } = drive(server);
    await seed();

    const result = answers.test === "ignored" ? "failed" : "ok";
    expect((await provider.probe()).at(-1)).toMatchObject({ name: "conditional write", result });
  });
});

describe("the LaunchDarkly adapter", () => {
  readingTests(startLaunchDarkly);
  failureTests(startLaunchDarkly);
  generatedTests(startLaunchDarkly, 25);

  test("if the version cannot be tested, the probe says so, changes fail, and a switch-off still works", async () => {
    await using server = await startLaunchDarkly({ answers: { versionPath: "rejected" } });
    const { attempt, change, provider, seed } = drive(server);
    const name = await seed({ percentage: 10 });

    expect((await provider.probe()).at(-1)).toMatchObject({
      result: "failed",
      detail: expect.stringContaining("only switch-offs"),
    });
    expect((await attempt(name, { percentage: 25 })).receipt.execution).toBe("refused");
    await change(name, { enabled: false });
    expect(await server.peek(name)).toEqual({ enabled: false, percentage: 10 });
  });

  test("800 flags in four environments take 18 requests, through a rate limit", async () => {
    await using server = await startLaunchDarkly({
      environments: { production: "p", staging: "s", qa: "q", dev: "d" },
    });
    const { provider } = drive(server);
    for (let count = 0; count < 800; count++) {
      await server.callByHand("POST", `/api/v2/flags/${server.remote.project}`, { key: `f${count}`, name: "f" });
    }
    server.faults.rateLimited = 2;

    const flags = await provider.readFlags(() => true);

    expect(flags.size).toBe(800);
    expect(flags.get("f799").suggested.owner).toBe("maria@example.com");
    expect(server.requests).toHaveLength(18 + 2);
  });
});
