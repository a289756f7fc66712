import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const VERSION = "10.3.0";
/** Outside the project, so that Stryker is none of its dependencies. */
export const HOME = join(tmpdir(), `flagwright-stryker-${VERSION}`);
export const SAMPLE = join(HOME, "sample.json");

export function install() {
  if (existsSync(join(HOME, "node_modules/vitest"))) return;
  const packages = [
    `@stryker-mutator/core@${VERSION}`,
    `@stryker-mutator/vitest-runner@${VERSION}`,
    "vitest@5",
    "vite@8",
  ];
  execFileSync("npm", ["install", "--prefix", HOME, "--ignore-scripts", "--legacy-peer-deps", ...packages], {
    stdio: "inherit",
  });
}

export const fromStryker = (name, file = "index.js") =>
  import(pathToFileURL(join(HOME, "node_modules/@stryker-mutator", name, "dist/src", file)).href);

export const keyOf = ({ fileName, location: { start, end }, replacement }) =>
  [fileName.slice(fileName.lastIndexOf("src/")), start.line, start.column, end.line, end.column, replacement].join(" ");
