import { execFile } from "node:child_process";
import { mkdtemp, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { parse } from "yaml";
import { PACKAGE_ROOT } from "./machine.ts";
import type { World } from "./world.ts";

/** Runs a program to its end without blocking the test's own servers. */
export function execute(file: string, args: string[], options: { cwd?: string; env?: NodeJS.ProcessEnv } = {}) {
  return new Promise<{ exit: number; stdout: string; stderr: string }>((resolve) => {
    const child = execFile(file, args, { ...options, maxBuffer: 2 ** 28 }, (error, stdout, stderr) =>
      resolve({ exit: child.exitCode ?? -1, stdout, stderr: stderr || (child.pid ? "" : (error?.message ?? "")) }),
    );
    child.stdin?.end();
  });
}

/** NODE_OPTIONS that start a process's clock at the test's time. */
export function clockAt(nowMs: number) {
  const code = `const real = Date.now, offset = ${nowMs} - real(); Date.now = () => real() + offset;`;
  return `--import=data:text/javascript,${encodeURIComponent(code)}`;
}

/** What a runner would take for a command: `::` at the start of a line, or `##[` anywhere in it. */
export function workflowCommands(log: string) {
  return log.split(/\r\n?|\n/).flatMap((line): any[] => {
    const [, command, properties = "", message] = /^\s*::(\S+?)(?: (.*?))?::(.*)$/.exec(line) ?? [];
    if (command === undefined) return line.includes("##[") ? [{ command: line }] : [];
    const pairs = properties === "" ? [] : properties.split(",").map((pair) => pair.split("=").map(decodeURIComponent));
    return [{ command, ...Object.fromEntries(pairs), message: decodeURIComponent(message!) }];
  });
}

interface Step {
  with: Record<string, string>;
  event?: string;
  payload?: object;
  env?: NodeJS.ProcessEnv;
}

/** Starts the built bundle as a runner starts a step, with the defaults of action.yml and an empty workspace. */
export async function runAction(world: World, { with: given, event = "push", payload = {}, env = {} }: Step) {
  const { github } = world;
  const manifest = parse(await readFile(join(PACKAGE_ROOT, "action.yml"), "utf8"));
  const undeclared = Object.keys(given).filter((name) => !(name in manifest.inputs));
  if (undeclared.length > 0) throw new Error(`action.yml has no input ${undeclared.join()}.`);
  const inputs = Object.entries<any>(manifest.inputs).map(([name, { default: usual = "" }]) => [
    `INPUT_${name.toUpperCase()}`,
    given[name] ?? (name === "token" ? github.token() : usual),
  ]);
  const temp = await mkdtemp(join(world.home, "runner-"));
  const files = { GITHUB_EVENT_PATH: "event", GITHUB_OUTPUT: "output", GITHUB_STEP_SUMMARY: "summary" };
  const eventText = JSON.stringify({ repository: github.repositoryPayload(), ...payload });
  for (const name of Object.values(files)) await writeFile(join(temp, name), name === "event" ? eventText : "");

  const { exit, stdout, stderr } = await execute(process.execPath, [join(PACKAGE_ROOT, manifest.runs.main)], {
    cwd: temp,
    env: {
      PATH: world.env.PATH,
      HOME: world.home,
      NODE_OPTIONS: clockAt(world.now()),
      RUNNER_TEMP: temp,
      GITHUB_WORKSPACE: temp,
      GITHUB_SERVER_URL: github.url,
      GITHUB_API_URL: github.url,
      GITHUB_REPOSITORY: github.repository,
      GITHUB_EVENT_NAME: event,
      GITHUB_REF: `refs/heads/${github.defaultBranch}`,
      GITHUB_RUN_ID: "77",
      ...Object.fromEntries([...inputs, ...Object.entries(files).map(([key, name]) => [key, join(temp, name)])]),
      ...env,
    },
  });
  const written = await readFile(join(temp, "output"), "utf8");
  const outputs = new Map(
    [...written.matchAll(/^(\S+)<<(\S+)\n([^]*?)\n\2$/gm)].map(([, name, , value]) => [name, value]),
  );
  const commands = workflowCommands(`${stdout}\n${stderr}`);
  return {
    exit,
    temp,
    /** Without the lines that hand secrets to the runner for masking. */
    log: `${stdout}${stderr}`.replace(/^::add-mask::.*\n/gm, ""),
    masked: commands.filter(({ command }) => command === "add-mask").map(({ message }) => message),
    commands: commands.filter(({ command }) => command !== "add-mask"),
    outcome: outputs.get("outcome"),
    result: JSON.parse(outputs.get("result") ?? "null"),
    summary: await readFile(join(temp, "summary"), "utf8"),
  };
}
