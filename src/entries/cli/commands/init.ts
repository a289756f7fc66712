import { Option, type Command } from "commander";
import { findClone } from "../../../adapters/git/clone.ts";
import { CannotTell } from "../../../domain/cannot-tell.ts";
import type { InitOptions } from "../../../setup/init.ts";
import { command, type Console } from "../console.ts";

export function addInit(program: Command, console: Console): void {
  command(program, "init", {
    summary: "set this repository up, or upgrade it; your own edits are never overwritten",
    example: "flagwright init --owner @acme/payments --agent 'release-agent[bot]'\nflagwright init --local",
  })
    .option("--local", "use plain git on this machine, with no GitHub")
    .option("--project <name>", "the project's name (default: the folder's)")
    .option("--owner <who...>", "who approves: logins or teams, or with --local emails (default with --local: you)")
    .option("--agent <identity...>", "who proposes: logins, or with --local emails")
    .option("--allow-self", "let a lone owner approve their own proposals")
    .addOption(
      new Option("--provider <type>", "where the flags live")
        .choices(["builtin", "unleash", "launchdarkly"])
        .default("builtin"),
    )
    .option("--url <address>", "the provider's address")
    .action(async (options: InitOptions) => {
      const { cwd, env, packageRoot } = console.terminal;
      if (console.repository !== undefined)
        throw new CannotTell("Run init inside the repository, without --repository.");
      const { init, prepareClone } = await import("../../../setup/init.ts");
      await prepareClone(await findClone(cwd, env), options);
      await console.run(async (ports) => {
        const { blocks, ...json } = await init(ports, { ...options, packageRoot });
        return { exit: 0, json, blocks: () => blocks };
      });
    });
}
