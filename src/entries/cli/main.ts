import { fileURLToPath } from "node:url";
import { askOnTerminal } from "./ask.ts";
import { runCli } from "./cli.ts";

async function main({ env, stdout, stderr }: NodeJS.Process): Promise<void> {
  if (Object.keys(env).some((name) => /^https?_proxy$/i.test(name)))
    (await import("../proxy.ts")).useProxyFromEnvironment();
  // A reader such as `head` may stop early.
  stdout.on("error", () => process.exit());

  process.exitCode = await runCli(process.argv.slice(2), {
    cwd: process.cwd(),
    env,
    clock: Date.now,
    out: (text) => stdout.write(text),
    drained: () => stdout.writableNeedDrain && new Promise((resolve) => stdout.once("drain", resolve)),
    err: (text) => stderr.write(text),
    colour: stdout.isTTY && stdout.hasColors(),
    ask: stdout.isTTY && process.stdin.isTTY ? askOnTerminal : undefined,
    isScreen: stdout.isTTY,
    // From dist/cli/program/.
    packageRoot: fileURLToPath(new URL("../../..", import.meta.url)),
  });
}

// Until it ends, the command has not run.
process.exitCode = 2;
void main(process);
