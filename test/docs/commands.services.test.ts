import { execFile, spawn } from "node:child_process";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { PACKAGE_ROOT, startMachine } from "../support/machine.ts";
import { blocksOf } from "./pages.ts";

const run = promisify(execFile);

/** npm keeps this machine's settings, since it installs from a registry. git does not. */
const environmentOn = ({ home }: { home: string }) => ({
  ...process.env,
  GIT_CONFIG_GLOBAL: join(home, ".gitconfig"),
  TMPDIR: home,
});

/** One bash that is typed into block by block, and stops at the first command that fails. */
function startShell(cwd: string, env: NodeJS.ProcessEnv) {
  const bash = spawn("bash", ["-e"], { cwd, env });
  bash.stdin.write("trap 'kill $(jobs -p)' EXIT\n");
  let output = "";
  let typed = 0;
  for (const stream of [bash.stdout, bash.stderr]) stream.on("data", (chunk) => (output += chunk));
  onTestFinished(() => void bash.stdin.end());
  const shows = async (text: string) => {
    await expect.poll(() => output.includes(text) || bash.exitCode !== null, { timeout: 200_000 }).toBe(true);
    expect(output).toContain(text);
  };
  return {
    shows,
    output: () => output,
    async type(block: string) {
      bash.stdin.write(`{\n${block}} </dev/null\necho "end of block ${++typed}"\n`);
      await shows(`end of block ${typed}`);
    },
  };
}

test("a fresh clone runs the README's demo, and its packed package takes a reader through getting started", async () => {
  await using machine = await startMachine();
  const env = environmentOn(machine);
  const clone = join(machine.home, "clone");
  await machine.git("clone", "--quiet", PACKAGE_ROOT, clone);
  const [demo, tests] = blocksOf("README.md", "sh")[0]!.split("\n");

  // The second command is this project's own `npm test`, which .ci/run runs.
  expect(tests).toMatch(/^npm ci && npm test /);
  expect((await run("bash", ["-ec", demo!], { cwd: clone, env })).stdout).toMatch(/applied[^]*stale[^]*verifi/i);

  await run("npm", ["pack", "--pack-destination", machine.dir], { cwd: clone, env });
  const shell = startShell(machine.dir, env);
  for (const block of blocksOf("docs/getting-started.md", "sh")) {
    const startsApp = block.includes("node app.mjs");
    if (startsApp) await writeFile(join(machine.dir, "shop/app.mjs"), blocksOf("docs/getting-started.md", "js")[0]!);
    await shell.type(block);
    if (startsApp) await shell.shows("express_pay: true");
  }

  await shell.shows("express_pay: false");
  expect(shell.output()).toContain("The ledger verifies.");
});
