import { describe } from "vitest";
import { startUnleashDouble } from "../../support/unleash/double.ts";
import { outsideTests } from "./outside.ts";
import { unleashTests } from "./unleash.ts";

describe("the Unleash double", () => {
  outsideTests(startUnleashDouble);
  unleashTests(startUnleashDouble);
});
