import { defineConfig } from "vitest/config";

const QUICK = [
  "test/domain/*.test.ts",
  "test/pipeline/rules/*.test.ts",
  "test/pipeline/apply/unmerged.test.ts",
  "test/mutation/histories.ts",
];
const SLOW = {
  include: ["test/{pipeline,views}/**/*.test.ts"],
  exclude: [...QUICK, "**/{cost,limits,*.services}.test.ts"],
};

export default defineConfig({
  test: {
    ...(process.env.FLAGWRIGHT_TIER === "slow" ? SLOW : { include: QUICK }),
    isolate: false,
    testTimeout: 300_000,
  },
});
