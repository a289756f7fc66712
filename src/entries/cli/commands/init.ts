import { Option, type Command } from "commander";
import { findClone } from "../../../adapters/git/clone.ts";
import { reported } from "../../../setup/checks/check.ts";
import type { InitOptions } from "../../../setup/choices.ts";
import type { Block } from "../../../views/page.ts";
import { command, type Console } from "../console.ts";

export function addInit(program: Command, console: Console): void {
  command(program, "init", {
    summary: "set this repository up, or upgrade it; your own edits are never overwritten",
    example: "flagwright init --owner @acme/payments --agent 'release-agent[bot]'\nflagwright init --local",
  })
    .option("--local", "use plain git on this machine, with no GitHub")
    .option("--project <name>", "the project's name (default: the repository's)")
    .option("--owner <who...>", "who approves: logins or teams, or with --local emails (default: you)")
    .option("--agent <identity...>", "who proposes: logins, or with --local emails")
    .option("--allow-self", "let a lone owner approve their own proposals")
    .addOption(
      new Option("--provider <type>", "where the flags live")
        .choices(["builtin", "unleash", "launchdarkly"])
        .default("builtin"),
    )
    .option("--url <address>", "the provider's address")
    .option("-y, --yes", "ask nothing, and with an admin's token make GitHub's settings")
    .addOption(new Option("--steps", "print GitHub's settings as commands, and make none").conflicts(["yes", "local"]))
    .action(async (options: InitOptions) => {
      const { cwd, env, packageRoot } = console.terminal;
      console.assertInClone("init");
      const { init } = await import("../../../setup/init.ts");
      const { withCloneKind } = await import("../../../setup/clone-kind.ts");
      const ask = console.json || options.yes ? undefined : console.terminal.ask;
      const say = (blocks: Block[]) => {
        if (console.json) return;
        console.print(blocks);
        console.terminal.out("\n");
      };
      const setUp = () =>
        console.run(async (ports) => {
          const { next, settings, ...files } = await init({ ...ports, env }, options, { packageRoot, ask, say });
          const json = {
            ...files,
            settings: settings && {
              ...settings,
              left: settings.left.map(reported),
              planned: settings.planned?.map(reported),
            },
            next: next.flatMap((block) => ("fence" in block ? block.lines : [])),
          };
          return { exit: settings?.errors.length ? 1 : 0, json, blocks: () => next, errors: settings?.errors };
        });
      await withCloneKind(await findClone(cwd, env), options, setUp);
    });
}
