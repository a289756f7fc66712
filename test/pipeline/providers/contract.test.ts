import { describe } from "vitest";
import { startLaunchDarkly } from "../../support/launchdarkly/server.ts";
import { startUnleashDouble } from "../../support/unleash/double.ts";
import { contractTests } from "./contract.ts";

describe("the built-in provider", () => {
  contractTests(() => undefined);
});
describe("the Unleash double", () => {
  contractTests(startUnleashDouble);
});
describe("the LaunchDarkly test server", () => {
  contractTests(startLaunchDarkly);
});
