import { InvalidArgumentError, Option, type Command } from "commander";
import { succeeded } from "../../../domain/ledger/result.ts";
import { durationMs } from "../../../domain/time.ts";
import { apply } from "../../../pipeline/apply/apply.ts";
import { awaitStatus } from "../../../pipeline/status.ts";
import { HOUR_MS } from "../../../runtime/time.ts";
import { resultBlocks } from "../../../views/result-comment.ts";
import { applyEnding } from "../../endings.ts";
import { command, type Console } from "../console.ts";

export function addApply(program: Command, console: Console): void {
  command(program, "apply", {
    summary: "apply and record everything that is merged or closed",
    example: "flagwright apply",
  }).action(() => console.run(async (ports) => applyEnding(await apply(ports))));

  command(program, "status", {
    summary: "show a request's result",
    example: "flagwright status ffchg_01JH2M7T9XQ4 --wait --timeout 10m",
  })
    .argument("<id>", "the request id")
    .option("--wait", "follow it until it has a result")
    .addOption(
      new Option("--timeout <duration>", "wait, and give up after this long, such as 30s or 10m (default: 1h)")
        .argParser(timeoutArgument)
        .implies({ wait: true }),
    )
    .action((id: string, { wait, timeout = HOUR_MS }: { wait?: true; timeout?: number }) =>
      console.run(async (ports) => {
        const result = await awaitStatus(ports, id, wait ? timeout : 0);
        return { exit: succeeded(result) ? 0 : 1, json: result, blocks: () => resultBlocks(result) };
      }),
    );
}

function timeoutArgument(text: string): number {
  const ms = /^\d+s?$/.test(text) ? Number.parseInt(text) * 1000 : durationMs(text);
  if (Number.isNaN(ms)) throw new InvalidArgumentError("Write a duration, such as 30s, 10m or 2h.");
  return ms;
}
