import { networkInterfaces } from "node:os";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { execute } from "./action.ts";
import { PACKAGE_ROOT } from "./machine.ts";

/** A program in FLAGWRIGHT_TOOLS, or with no name their folder. */
export function tool(name = "") {
  const { FLAGWRIGHT_TOOLS, FLAGWRIGHT_SPECS } = process.env;
  if (!FLAGWRIGHT_TOOLS || !FLAGWRIGHT_SPECS)
    throw new Error("Set FLAGWRIGHT_TOOLS and FLAGWRIGHT_SPECS: see .ci/run.");
  return join(FLAGWRIGHT_TOOLS, "bin", name);
}

export function assertIsolated() {
  if (!process.env.FLAGWRIGHT_ISOLATED || Object.keys(networkInterfaces()).join() !== "lo")
    throw new Error("This runs only in a network namespace that has nothing but loopback.");
}

/** Runs a test file again, in a network namespace with nothing but loopback, and defines its tests only there. */
export function isolated(fileUrl: string, define: () => void) {
  if (process.env.FLAGWRIGHT_ISOLATED) return define();
  const file = fileURLToPath(fileUrl);
  test(`${basename(file)} passes with no network but loopback`, async () => {
    const vitest = [
      process.execPath,
      "node_modules/vitest/vitest.mjs",
      "run",
      "--project",
      "services",
      "--reporter",
      "verbose",
      file,
    ];
    const namespaces = process.getuid?.() === 0 ? ["--net"] : ["--net", "--map-root-user"];
    const { exit, stdout, stderr } = await execute(
      "unshare",
      [...namespaces, "sh", "-ec", 'ip link set lo up; exec "$@"', "sh", ...vitest],
      {
        cwd: PACKAGE_ROOT,
        env: { ...process.env, FLAGWRIGHT_ISOLATED: "1", FLAGWRIGHT_BUILT: "1" },
      },
    );
    process.stdout.write(stdout + stderr);
    expect(exit).toBe(0);
  }, 900_000);
}
