import { expect, test } from "vitest";
import { play } from "../simulation/history.ts";

// A test for each history, so that a mutant meets only those that reach it.
test.each(Array.from({ length: 80 }, (_, index) => index + 1))("history %i.", async (seed) => {
  await expect((await play(seed)).close()).resolves.toContain("applied");
});
