import { defineConfig } from "vitest/config";

const SERVICES = "test/**/*.services.test.ts";

export default defineConfig({
  test: {
    globalSetup: "test/support/build.ts",
    // Most tests wait on git, so no core is kept back.
    maxWorkers: "100%",
    projects: [
      {
        test: {
          name: "core",
          include: ["test/**/*.test.ts"],
          exclude: [SERVICES],
          testTimeout: 60_000,
          hookTimeout: 60_000,
        },
      },
      { test: { name: "services", include: [SERVICES], testTimeout: 300_000, hookTimeout: 300_000 } },
    ],
  },
});
