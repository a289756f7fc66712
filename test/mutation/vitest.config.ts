import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: [
      "test/domain/*.test.ts",
      "test/pipeline/rules/*.test.ts",
      "test/pipeline/apply/unmerged.test.ts",
      "test/mutation/histories.ts",
    ],
    isolate: false,
    testTimeout: 300_000,
  },
});
