import { describe, expect, test } from "vitest";
import { startLaunchDarkly } from "../../support/launchdarkly/server.ts";
import { PLAUSIBLE_ANSWERS } from "../../support/launchdarkly/unknowns.ts";
import { attemptTests } from "./attempts.ts";
import { contractTests } from "./contract.ts";
import { bulkImportTest } from "./import.ts";
import { outsideTests } from "./outside.ts";
import { startProviderWorld } from "./world.ts";
import { raceTests } from "./writes.ts";

function specChecked(options = {}) {
  if (!process.env.FLAGWRIGHT_SPECS)
    throw new Error("Set FLAGWRIGHT_SPECS to a folder that holds launchdarkly-rest.json.");
  return startLaunchDarkly(options);
}

describe.for(PLAUSIBLE_ANSWERS.filter(({ versionPath }) => !versionPath))("if LaunchDarkly answers %j", (answers) => {
  contractTests(() => specChecked({ answers }));
  raceTests(() => specChecked({ answers }));
});

describe("the LaunchDarkly test server", () => {
  outsideTests(specChecked);
  attemptTests(specChecked);
  bulkImportTest(specChecked);

  test("if the version cannot be tested, a change fails with nothing written, and a switch-off is applied", async () => {
    await using world = await startProviderWorld(() => specChecked({ answers: { versionPath: "rejected" } }));
    const name = await world.seed();

    expect(await world.change(name, "--percentage", "25")).toMatchObject({ exit: 1, status: "failed" });
    expect(await world.change(name, "--off")).toMatchObject({ exit: 0, status: "applied" });
    expect(await world.server.peek(name)).toEqual({ enabled: false, percentage: 10 });
  });
});
