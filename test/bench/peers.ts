import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { stringify } from "yaml";
import { execute } from "./race.ts";

const PACKAGES = [
  "@featurevisor/cli@1.11.1",
  "unleash-client@6.12.2",
  "@growthbook/growthbook@2.2.0",
  "@launchdarkly/node-server-sdk@9.13.7",
];

/** Installs the peers under `home`, outside the project's dependencies. conftest comes from conda-forge. */
export async function installPeers(home: string) {
  const dir = join(home, "peers");
  const conftest = join(dir, "conda/bin/conftest");
  if (!existsSync(conftest)) {
    const here = { dir, env: process.env };
    mkdirSync(dir, { recursive: true });
    writeFileSync(join(dir, "package.json"), '{ "private": true }');
    await execute(["npm", "install", "--ignore-scripts", "--no-audit", "--no-fund", ...PACKAGES], here);
    await execute(
      ["micromamba", "create", "-yq", "-p", join(dir, "conda"), "-c", "conda-forge", "conftest=0.68.0"],
      here,
    );
  }
  return {
    conftest,
    featurevisor: join(dir, "node_modules/@featurevisor/cli/bin.js"),
    load: createRequire(join(dir, "package.json")),
  };
}

/** A Featurevisor project with as many flags as ours, each at 5% in production. */
export function featurevisorProject(dir: string, flags: number): string {
  const rule = (percentage: number) => ({ rules: [{ key: "1", segments: "*", percentage }] });
  const feature = { description: "Made up", tags: ["all"], bucketBy: "userId" };
  const text = stringify({ ...feature, environments: { staging: rule(100), production: rule(5) } });
  for (const folder of ["features", "segments", "attributes"]) mkdirSync(join(dir, folder), { recursive: true });
  writeFileSync(join(dir, "featurevisor.config.js"), "module.exports = {};");
  writeFileSync(join(dir, "attributes/userId.yml"), "description: The user\ntype: string\n");
  for (let index = 0; index < flags; index++) writeFileSync(join(dir, `features/flag_${index}.yml`), text);
  return dir;
}
