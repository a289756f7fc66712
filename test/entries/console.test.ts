import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify, stripVTControlCharacters } from "node:util";
import { expect, test } from "vitest";
import { runCli } from "../../src/entries/cli/cli.ts";
import { PACKAGE_ROOT, startMachine } from "../support/machine.ts";
import { startWorld } from "../support/world.ts";

/** A shell's words, as far as the examples need. */
const wordsOf = (line: string) =>
  [...line.matchAll(/"([^"]*)"|'([^']*)'|(\S+)/g)].map(([, one, two, bare]) => one ?? two ?? bare!);

test("every command has help with an example, which uses only options that it has", async () => {
  await using machine = await startMachine();
  const helps = new Map<string, string>();
  const paths = [""];
  for (const path of paths) {
    const { exit, stdout } = await machine.run(`${path} --help`.trim());
    expect(exit).toBe(0);
    helps.set(path, stdout);
    const listed =
      stdout
        .split(/^Commands:$/m)[1]
        ?.split("\n\n")[0]
        ?.match(/(?<=^ {2})[a-z]+/gm) ?? [];
    paths.push(...listed.filter((name) => name !== "help").map((name) => `${path} ${name}`.trim()));
  }

  expect(paths).toEqual(
    expect.arrayContaining(["init", "propose", "mcp", "compare", "revoke", "report", "audit log", "audit explain"]),
  );
  for (const path of paths.slice(1)) {
    const [, examples = ""] = helps.get(path)!.split("\nExample:\n");
    expect(examples).toContain(`flagwright ${path}`);
    for (const [line] of examples.replaceAll("\\\n", "").matchAll(/(?<=flagwright )[^\n#|>]*/g)) {
      const words = wordsOf(line);
      const help = helps.get(words.slice(0, 2).join(" ")) ?? helps.get(words[0]!);
      const options = help?.split("\nExample:\n")[0]?.match(/--[a-z-]+/g);
      expect(options).toEqual(expect.arrayContaining(words.filter((word) => word.startsWith("--"))));
    }
  }
});

test("colour is for a terminal only, which also gets the report as a file", async () => {
  await using world = await startWorld({ flags: { express_pay: {} } });
  // Node's own test of a terminal, with a real one's environment.
  const screen =
    "data:text/javascript,import tty from 'node:tty';Object.assign(process.stdout,{isTTY:true,hasColors:tty.WriteStream.prototype.hasColors,getColorDepth:tty.WriteStream.prototype.getColorDepth})";
  const run = async (line: string, { onScreen = true, env = {} } = {}) => {
    const argv = [
      ...(onScreen ? ["--import", screen] : []),
      join(PACKAGE_ROOT, "dist/cli/main.js"),
      ...line.split(" "),
    ];
    return (
      await promisify(execFile)(process.execPath, argv, {
        cwd: world.dir,
        env: { ...world.env, TERM: "xterm-256color", ...env },
      })
    ).stdout;
  };

  for (const line of ["list", "audit log"]) {
    const [coloured, plain] = [await run(line), await run(line, { onScreen: false })];
    expect(coloured).not.toBe(plain);
    expect(stripVTControlCharacters(coloured)).toBe(plain);
    expect(await run(line, { env: { NO_COLOR: "1" } })).toBe(plain);
  }
  expect(await run("list --json")).not.toContain("\u001b");
  expect(await run("report")).toContain("flagwright-report.html");
  expect(await readFile(join(world.dir, "flagwright-report.html"), "utf8")).toContain("express_pay");
});

test.each(["audit verify", "audit log", "report"])(
  "%s shows progress on stderr when it is slow, and only then",
  async (line) => {
    await using world = await startWorld();
    const output = { stdout: "", stderr: "" };
    let now = world.now();
    await runCli([...line.split(" "), "--json"], {
      cwd: world.dir,
      env: world.env,
      clock: () => (now += 5000),
      out: (text) => (output.stdout += text),
      err: (text) => (output.stderr += text),
      colour: false,
      packageRoot: PACKAGE_ROOT,
    });

    expect(output.stderr).toContain("1 of 1 entries");
    expect(JSON.parse(output.stdout)).toBeTypeOf("object");
    expect((await world.run(line)).stderr).toBe("");
  },
);
