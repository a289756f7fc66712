import { execSync } from "node:child_process";

/** `init` copies the built Action, and some tests run the bundles. FLAGWRIGHT_BUILT skips the build. */
export function setup() {
  if (!process.env.FLAGWRIGHT_BUILT) execSync("npx --no-install rolldown -c", { stdio: "pipe" });
}
