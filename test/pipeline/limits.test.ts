import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { create, turn } from "../support/envelopes.ts";
import { PACKAGE_ROOT } from "../support/machine.ts";
import { codesOf, startWorld, type World } from "../support/world.ts";

/** A branch by the agent with `count` copies of one file. git stores it once, so it costs its maker nothing. */
async function branchOfCopies(world: World, count: number, text: string) {
  const paths = Array.from(
    { length: count },
    (_, index) => `M 100644 :1 changes/${String(index).padStart(5, "0")}.json`,
  );
  const blob = `blob\nmark :1\ndata ${Buffer.byteLength(text)}\n${text}\n`;
  const commit = `commit refs/heads/large\ncommitter A <${world.id("release-agent[bot]")}> 0 +0000\ndata 0\nfrom main\n`;
  const importing = promisify(execFile)("git", ["fast-import", "--quiet"], { cwd: world.dir, env: world.env });
  importing.child.stdin!.end(`${blob}${commit}${paths.join("\n")}\n`);
  await importing;
}

/** The built command line, with a heap that the input would overflow many times. */
async function checkInLittleMemory(world: World) {
  const args = [
    "--max-old-space-size=128",
    join(PACKAGE_ROOT, "dist/cli/main.js"),
    "check",
    "--branch",
    "large",
    "--json",
  ];
  const options = { cwd: world.dir, env: world.env, maxBuffer: 2 ** 28 };
  const { code, stdout } = await promisify(execFile)(process.execPath, args, options).catch((error) => error);
  return { exit: code, codes: [...new Set(codesOf(JSON.parse(stdout)))] };
}

test.each([
  ["20,001 envelopes", 20_001, () => JSON.stringify(create("a")), "too-many-envelopes"],
  ["4 GB of envelopes", 4000, () => JSON.stringify(create("a", { variant: "x".repeat(1e6) })), "too-many-envelopes"],
  ["an envelope of 50 MB", 1, () => JSON.stringify(create("a", { variant: "x".repeat(5e7) })), "too-large"],
  ["megabytes of nesting", 8, () => "[".repeat(1e6), "too-deep"],
])("a pull request with %s is refused in little memory", async (_, count, text, code) => {
  await using world = await startWorld();
  await branchOfCopies(world, count, text());

  expect(await checkInLittleMemory(world)).toEqual({ exit: 1, codes: [code] });
});

test("a merged pull request that is past the limit is rejected whole, and another's switch-off is applied", async () => {
  await using world = await startWorld({ flags: { a: {} } });
  await branchOfCopies(world, 40, JSON.stringify(create("b", { variant: "x".repeat(1e6) })));
  await world.merge("large");

  const results = await world.landAll(turn("a", false));

  expect(results.map(({ status }: any) => status)).toEqual(["applied", ...Array(40).fill("rejected")]);
  expect(await world.get("b")).toMatchObject({ exit: 1 });
});
