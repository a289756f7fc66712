import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadPolicy } from "../../src/domain/policy/load.ts";
import { workflowIsSound } from "../../src/setup/checks/workflow.ts";
import { execute } from "../support/action.ts";
import { startAdoption } from "../support/adoption.ts";
import { PACKAGE_ROOT } from "../support/machine.ts";
import { tool } from "../support/tools.ts";
import { POLICY } from "../support/world.ts";

const WORKFLOW = ".github/workflows/flagwright.yml";

/** What actionlint and zizmor have to say. */
async function complaints(cwd: string) {
  const workflows = (await readdir(join(cwd, ".github/workflows"))).map((name) => `.github/workflows/${name}`);
  const runs = [
    await execute(tool("actionlint"), workflows, { cwd }),
    await execute(tool("zizmor"), ["--offline", "--no-progress", "--strict-collection", ".github"], { cwd }),
  ];
  return runs.filter(({ exit }) => exit !== 0).map(({ stdout, stderr }) => stdout + stderr);
}

test("the workflow that init writes passes both linters, which do catch a fault in it", async () => {
  await using team = await startAdoption();
  await team.init();
  expect(await complaints(team.dir)).toEqual([]);

  const text = await team.read(WORKFLOW);
  await team.write({ [WORKFLOW]: text.replace("ledger-key:", "ledger-kye:").replace(/ # zizmor.*/, "") });
  expect(await complaints(team.dir)).toEqual([
    expect.stringContaining("ledger-kye"),
    expect.stringContaining("dangerous-triggers"),
  ]);
});

test("this repository's own workflows pass both linters, and doctor's check", async () => {
  expect(await complaints(PACKAGE_ROOT)).toEqual([]);

  const policy: any = loadPolicy(POLICY, await readFile(join(PACKAGE_ROOT, POLICY)));
  expect(workflowIsSound(await readFile(join(PACKAGE_ROOT, WORKFLOW), "utf8"), policy.value, "main")).toMatchObject({
    result: "ok",
  });
});
