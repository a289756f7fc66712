import type { Command } from "commander";
import { command, type Console, type Terminal } from "../console.ts";

export function addDemo(
  program: Command,
  console: Console,
  runCli: (argv: string[], terminal: Terminal) => Promise<number>,
): void {
  command(program, "demo", {
    summary: "run the whole pipeline in a scratch repository, with no account or network",
    example: "flagwright demo",
  }).action(async () => {
    const { demo } = await import("../../../setup/demo.ts");
    const { terminal, json } = console;
    const report = await demo({
      env: terminal.env,
      now: terminal.clock(),
      packageRoot: terminal.packageRoot,
      say: (blocks) => {
        if (json) return;
        console.print(blocks);
        terminal.out("\n");
      },
      async flagwright(argv, { cwd, env, quiet }) {
        let output = "";
        const out = (text: string) => {
          output += text;
          if (!json && !quiet) terminal.out(text);
        };
        const exit = await runCli(argv, { ...terminal, cwd, env, out });
        out("\n");
        return { exit, output };
      },
    });
    console.end({ exit: 0, json: report, blocks: () => [] });
  });
}
