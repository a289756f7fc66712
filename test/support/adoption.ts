/// <reference lib="esnext.disposable" />
import { chmod, mkdir, readFile, writeFile } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { clockAt, execute } from "./action.ts";
import { startGitHub, type GitHubOptions } from "./github/server.ts";
import { PACKAGE_ROOT, START, startMachine } from "./machine.ts";
import { AGENT } from "./world.ts";

type Machine = Awaited<ReturnType<typeof startMachine>>;
export type Adoption = Awaited<ReturnType<typeof startAdoption>>;

/** Puts a shell script on the machine's PATH. */
export async function installProgram({ home, env }: Machine, name: string, script: string) {
  const bin = join(home, "bin");
  await mkdir(bin, { recursive: true });
  await writeFile(join(bin, name), `#!/bin/sh\n${script}\n`);
  await chmod(join(bin, name), 0o755);
  if (!env.PATH?.startsWith(bin)) env.PATH = `${bin}${delimiter}${env.PATH}`;
}

/** The built command line, as `flagwright`. */
export function installCli(machine: Machine) {
  return installProgram(
    machine,
    "flagwright",
    `exec "${process.execPath}" "${join(PACKAGE_ROOT, "dist/cli/main.js")}" "$@"`,
  );
}

/** The commands in what Flagwright printed, as a reader would copy them. */
export function commandsIn(output: string): string[] {
  const lines = output.replaceAll("\\\n", "").match(/^ {2}(flagwright|git|gh|echo|ssh-keygen|rm) .*/gm) ?? [];
  return lines.map((line) => line.trim());
}

/** Runs a line, then each command that it printed, and so on, until one has applied a change. Throws if one fails. */
export async function followPrinted(first: string, where: { cwd: string; env: NodeJS.ProcessEnv }) {
  const ran: { line: string; stdout: string }[] = [];
  const lines = [first];
  for (const line of lines) {
    const { exit, stdout, stderr } = await execute("sh", ["-ec", line], where);
    if (exit !== 0) throw new Error(`${line}\n${stdout}${stderr}`);
    ran.push({ line, stdout });
    if (stdout.includes("Applied and read back")) break;
    lines.push(...commandsIn(stdout));
  }
  return ran;
}

/** An admin's clone of a repository on the GitHub test server, where Flagwright is not set up yet. */
export async function startAdoption(options: GitHubOptions = {}) {
  let offsetMs = 0;
  const users = { maria: "admin", tom: "write", [AGENT]: "write" } as const;
  const github = await startGitHub({ users, clock: () => START + offsetMs, ...options });
  const env = { GITHUB_API_URL: github.url, GITHUB_SERVER_URL: github.url, GITHUB_TOKEN: github.token("maria") };
  const machine = await startMachine({ clock: github.now, env });
  await machine.git("clone", "--quiet", github.remote("maria"), ".");
  // Whoever runs the tests may have a gh of their own, which must not be asked for a token.
  await installProgram(machine, "gh", "exit 1");

  /** Runs a line in a shell, as printed. */
  async function shell(line: string) {
    const ran = await execute("sh", ["-ec", line], {
      cwd: machine.dir,
      env: { ...machine.env, NODE_OPTIONS: clockAt(github.now()) },
    });
    if (ran.exit !== 0) throw new Error(`${line}\n${ran.stdout}${ran.stderr}`);
    return ran.stdout;
  }

  async function publish() {
    await shell("git add --all && git commit --quiet -m Change && git push --quiet origin HEAD:main flagwright/ledger");
  }

  const init = (...words: string[]) => machine.json(["init", "--project", "storefront", "--agent", AGENT, ...words]);
  return {
    ...machine,
    github,
    settings: github.settings,
    shell,
    publish,
    init,
    /** All of the set-up: the files, the settings, the push, and the rules that wait for it. */
    async adopt(...words: string[]) {
      await init("--yes", ...words);
      await publish();
      return machine.json("init --yes");
    },
    /** The checks of `doctor` that are not ok, by name, beside its exit status. */
    async faults(more = {}) {
      const { exit, checks, error } = await machine.json("doctor", { env: more });
      if (error) throw new Error(error);
      const faults = checks.filter(({ result }) => result !== "ok").map((check) => [check.name, check]);
      return { exit, ...Object.fromEntries(faults) };
    },
    read: (path: string) => readFile(join(machine.dir, path), "utf8"),
    /** The requests that changed something, since this was last called. */
    writes: () => github.requests.splice(0).filter(({ method }) => method !== "GET"),
    advance(ms: number) {
      offsetMs = github.now() - START + ms;
    },
    async [Symbol.asyncDispose]() {
      await machine[Symbol.asyncDispose]();
      await github[Symbol.asyncDispose]();
    },
  };
}
