/// <reference lib="esnext.disposable" />
import { execFile } from "node:child_process";
import { mkdir, mkdtemp, realpath, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { runCli } from "../../src/entries/cli/cli.ts";

export const PACKAGE_ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const START = Date.UTC(2027, 0, 4, 12);

/** A scratch folder, with git and the real command line, cut off from the settings of whoever runs the tests. */
export async function startMachine({ clock = () => START, env: more = {} } = {}) {
  const home = await realpath(await mkdtemp(join(tmpdir(), "flagwright-test-")));
  const dir = join(home, "flags");
  await mkdir(dir);
  const env: NodeJS.ProcessEnv = { PATH: process.env.PATH, HOME: home, GIT_CONFIG_NOSYSTEM: "1", ...more };
  await writeFile(
    join(home, ".gitconfig"),
    "[user]\nname = Maria\nemail = maria@example.com\n[init]\ndefaultBranch = main\n",
  );

  /** Runs git as `as`, an email address, at the clock's time. */
  async function gitAs(as: string | undefined, ...args: string[]) {
    const date = `${Math.floor(clock() / 1000)} +0000`;
    const who = as === undefined ? {} : { GIT_AUTHOR_EMAIL: as, GIT_COMMITTER_EMAIL: as };
    const options = {
      cwd: dir,
      env: { ...env, ...who, GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date },
      maxBuffer: 2 ** 30,
    };
    return (await promisify(execFile)("git", args, options)).stdout.trimEnd();
  }

  /** `argv` is a list, or a line that is split at spaces. */
  async function run(argv: string | string[], options: { env?: NodeJS.ProcessEnv; cwd?: string } = {}) {
    const output = { stdout: "", stderr: "" };
    const exit = await runCli(Array.isArray(argv) ? argv : argv.split(" "), {
      cwd: options.cwd ?? dir,
      env: { ...env, ...options.env },
      clock,
      out: (text) => (output.stdout += text),
      err: (text) => (output.stderr += text),
      colour: false,
      packageRoot: PACKAGE_ROOT,
    });
    return { exit, ...output };
  }

  return {
    home,
    dir,
    /** What every command gets. Tests may add to it. */
    env,
    git: (...args: string[]) => gitAs(undefined, ...args),
    gitAs,
    run,
    /** The command's `--json` output, with `exit` and `stderr` beside it. */
    json: async (argv: string | string[], options = {}) => {
      const { exit, stdout, stderr } = await run(
        [...(Array.isArray(argv) ? argv : argv.split(" ")), "--json"],
        options,
      );
      return { exit, stderr, ...JSON.parse(stdout) };
    },
    /** Writes files in the work tree. Null deletes one. */
    write: async (files: Record<string, string | Uint8Array | null>) => {
      for (const [path, content] of Object.entries(files)) {
        await mkdir(dirname(join(dir, path)), { recursive: true });
        await (content === null ? rm(join(dir, path)) : writeFile(join(dir, path), content));
      }
    },
    [Symbol.asyncDispose]: () => rm(home, { recursive: true, force: true, maxRetries: 3 }),
  };
}
