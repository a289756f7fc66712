import { rm } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { execute } from "../support/action.ts";
import { followPrinted, installCli } from "../support/adoption.ts";
import { PACKAGE_ROOT, startMachine } from "../support/machine.ts";

test("npm start shows the whole pipeline, and leaves a repository whose printed commands work", async () => {
  await using machine = await startMachine();
  await rm(join(machine.home, ".gitconfig"));
  const env = { ...machine.env, TMPDIR: machine.home };
  const { exit, stdout } = await execute("npm", ["start", "--silent", "--no-update-notifier"], {
    cwd: PACKAGE_ROOT,
    env,
  });

  expect(exit).toBe(0);
  const story = [
    "5% → 25%",
    "git merge --no-ff",
    "Applied and read back",
    "stale",
    "ffrb_raise",
    "Applied and read back",
    "audit verify",
  ];
  expect(stdout).toMatch(new RegExp(story.join("[^]*")));

  const cwd = /^ {2}cd (.+)$/m.exec(stdout)![1];
  const script = stdout.slice(stdout.indexOf("still there")).replace(/.*/, "");
  const explored = await execute("sh", ["-c", script], { cwd: machine.home, env });
  expect(explored).toMatchObject({
    stderr: "",
    stdout: expect.stringMatching(/audit\/[^]*express_pay[^]*"status": "stale"/),
  });
  expect(await machine.json("get storefront/production/express_pay", { cwd })).toMatchObject({ percentage: 5 });
  expect(await machine.json("audit verify", { cwd })).toMatchObject({ exit: 0 });
});

test.each([
  ["an empty repository", "git init --quiet"],
  [
    "a subfolder of one with history, on master",
    "git init -qb master && git commit -qm Start --allow-empty && mkdir src",
  ],
])("a lone newcomer in %s gets from init --local to applied by running only what is printed", async (_, start) => {
  await using machine = await startMachine({ clock: Date.now });
  await installCli(machine);
  await execute("sh", ["-c", start], { cwd: machine.dir, env: machine.env });
  const cwd = start.includes("src") ? join(machine.dir, "src") : machine.dir;

  const ran = await followPrinted("flagwright init --local", { cwd, env: machine.env });

  expect(ran.at(-1)).toMatchObject({
    line: "flagwright apply",
    stdout: expect.stringContaining("Applied and read back"),
  });
  expect(await machine.json("get flags/production/first_flag")).toMatchObject({ value: true, percentage: 5 });
  expect(await machine.git("status", "--porcelain")).toBe("");
  expect(await machine.json("doctor")).toMatchObject({ exit: 0, ok: true });
});
