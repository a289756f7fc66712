import { cp, mkdir, readdir, readFile, symlink, writeFile } from "node:fs/promises";
import { delimiter, dirname, join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { execute } from "../support/action.ts";
import { followPrinted, installProgram } from "../support/adoption.ts";
import { PACKAGE_ROOT, startMachine } from "../support/machine.ts";

const TAG = `v${manifest.version}`;
const USER = `import { parseTarget, type Result } from "flagwright";
import { parseConfig, resolveFlagsForConversation } from "flagwright/runtime";
import * as loader from "flagwright/runtime/loader";
import * as file from "flagwright/runtime/file";
import { readFileSync } from "node:fs";

const status: Result["status"] = "applied";
const config = parseConfig(readFileSync("flags.json", "utf8"));
const { values } = resolveFlagsForConversation(config, "conversation-1", { accountId: "a" });
console.log(status, parseTarget("a/b/c")?.name, Object.keys(values), [loader, file].every((each) => Object.keys(each).length > 0));
`;

let machine: Awaited<ReturnType<typeof startMachine>>;
let origin: string;

/** npm keeps the settings and the cache of whoever runs the tests. */
async function run(cwd: string, line: string) {
  const env = {
    ...process.env,
    PATH: machine.env.PATH,
    GIT_CONFIG_GLOBAL: join(machine.home, ".gitconfig"),
    TMPDIR: machine.home,
  };
  const { exit, stdout, stderr } = await execute("sh", ["-ec", line], { cwd, env });
  return { exit, output: stdout + stderr };
}

async function succeed(cwd: string, line: string) {
  const { exit, output } = await run(cwd, line);
  if (exit !== 0) throw new Error(`${line}\n${output}`);
  return output;
}

// A copy of this checkout is released, to a repository and a gh that only keeps the tarball.
beforeAll(async () => {
  machine = await startMachine();
  origin = join(machine.home, "origin.git");
  const paths = await succeed(PACKAGE_ROOT, "git -c safe.directory='*' ls-files --cached --others --exclude-standard");
  for (const path of paths.trim().split("\n")) await cp(join(PACKAGE_ROOT, path), join(machine.dir, path));
  await succeed(
    machine.dir,
    `git init -q && git add -A && git commit -qm Start && git tag ${TAG} && git clone -q --bare . ${origin}`,
  );
  await succeed(machine.dir, `git remote add origin ${origin} && git fetch -q origin`);
  await symlink(join(PACKAGE_ROOT, "node_modules"), join(machine.dir, "node_modules"));
  await installProgram(
    machine,
    "gh",
    `[ "$1 $2 $3" = "release create ${TAG}" ] && cp "$4" ${machine.home}/flagwright.tgz`,
  );
  await succeed(machine.dir, `.ci/release ${TAG}`);
});
afterAll(() => machine[Symbol.asyncDispose]());

test("a release puts a working bundle on its tag and nowhere else, and refuses a wrong tag", async () => {
  const checkout = join(machine.home, "action");
  await machine.git("clone", "--quiet", "--branch", TAG, origin, checkout);
  expect(await machine.git("-C", origin, "diff", "--name-only", "main", TAG)).toBe("dist/action/main.mjs");
  const started = await execute(process.execPath, ["dist/action/main.mjs"], {
    cwd: checkout,
    env: { INPUT_COMMAND: "none" },
  });
  expect(started.stdout).toContain("Use check, apply, expiry or drift");

  expect(await run(machine.dir, ".ci/release v9.9.9")).toEqual({
    exit: 1,
    output: expect.stringContaining("not the version"),
  });
  const unmerged = await run(
    machine.dir,
    `git commit -qm More --allow-empty && git tag -f ${TAG} && .ci/release ${TAG}`,
  );
  expect(unmerged).toEqual({ exit: 1, output: expect.stringContaining("not on main") });
});

test("publint passes on the tarball", async () => {
  expect(await run(PACKAGE_ROOT, `npx --no-install publint --strict ${machine.home}/flagwright.tgz`)).toMatchObject({
    exit: 0,
  });
});

describe.each(["the tarball", "a git URL"])("installed from %s, outside the checkout", (source) => {
  let project: string;
  let env: NodeJS.ProcessEnv;

  beforeAll(async () => {
    project = join(machine.home, source.replaceAll(" ", "-"), "shop");
    await mkdir(project, { recursive: true });
    await writeFile(join(project, "package.json"), '{ "private": true, "type": "module" }');
    await writeFile(join(project, ".gitignore"), "node_modules\n");
    const from = source === "the tarball" ? join(machine.home, "flagwright.tgz") : `git+file://${origin}#main`;
    await succeed(project, `git init -q && npm install --no-audit --no-fund --prefer-offline ${from}`);
    env = {
      ...machine.env,
      TMPDIR: dirname(project),
      PATH: `${project}/node_modules/.bin${delimiter}${machine.env.PATH}`,
    };
  });

  test("the demo runs, and nothing but the build and the manual is shipped", async () => {
    expect(await execute("flagwright", ["demo"], { cwd: project, env })).toMatchObject({
      exit: 0,
      stdout: expect.stringContaining("still there"),
    });
    const shipped = (await readdir(join(project, "node_modules/flagwright"))).filter((name) => !name.endsWith(".md"));
    expect(shipped).toEqual(["LICENSE", "action.yml", "dist", "docs", "package.json"]);
    const manual = await readdir(join(project, "node_modules/flagwright/docs"));
    expect(manual).toContain("recovery.md");
    expect(manual.filter((name) => !name.endsWith(".md"))).toEqual([]);
    expect(await readFile(join(project, "node_modules/flagwright/dist/action/main.mjs"), "utf8")).toContain(
      "ledger-deploy-key",
    );
  });

  test("init --local leads to applied, and a typed program reads the flag through the entry points", async () => {
    await followPrinted("flagwright init --local", { cwd: project, env });
    await writeFile(
      join(project, "flags.json"),
      (await execute("flagwright", ["export", "shop/production"], { cwd: project, env })).stdout,
    );
    const tsc = `${PACKAGE_ROOT}/node_modules/.bin/tsc --strict --module nodenext --types node --typeRoots ${PACKAGE_ROOT}/node_modules/@types`;

    await writeFile(join(project, "user.ts"), USER);
    expect(await succeed(project, `${tsc} user.ts && node user.js`)).toBe("applied c [ 'first_flag' ] true\n");
    await writeFile(join(project, "user.ts"), USER.replace('"applied"', '"done"').replace('"conversation-1"', "1"));
    expect((await run(project, `${tsc} user.ts`)).output.match(/error TS\d+/g)).toEqual([
      "error TS2322",
      "error TS2345",
    ]);
  });
});
