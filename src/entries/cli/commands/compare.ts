import { InvalidArgumentError, Option, type Command } from "commander";
import { durationMs } from "../../../domain/time.ts";
import type { CompareOptions } from "../../../runtime/comparison/comparison.ts";
import { METRICS } from "../../../runtime/comparison/tally.ts";
import { HOUR_MS } from "../../../runtime/time.ts";
import { command, type Console } from "../console.ts";

export type ComparingOptions = Pick<CompareOptions, "metric" | "alpha"> & { lifetime?: number };

export function withComparingOptions(given: Command): Command {
  return given
    .addOption(new Option("--metric <metric>", `what names a winner (default: ${METRICS[0]})`).choices(METRICS))
    .option("--alpha <chance>", "of a false winner, however often you look (default: 0.05)", alphaArgument)
    .option("--lifetime <duration>", "of a conversation (default: 24h, or their mean if longer)", hoursArgument);
}

export function compareOptions({ metric, alpha, lifetime }: ComparingOptions): CompareOptions {
  return { metric, alpha, lifetimeHours: lifetime };
}

export function addCompare(program: Command, console: Console): void {
  const comparing = command(program, "compare", {
    summary: "compare each flag's variants by how their conversations went",
    example: "flagwright compare outcomes.jsonl\ngzip -dc outcomes.jsonl.gz | flagwright compare - --flag new_flow",
  })
    .argument("<file...>", "outcomes as JSON Lines, one conversation a line; - is standard input")
    .option("--flag <name>", "only this flag");
  withComparingOptions(comparing).action(async (files: string[], options: ComparingOptions & { flag?: string }) => {
    const { compareFiles, comparedEnding } = await import("../outcomes.ts");
    // An outcome knows a flag by its name alone.
    const flag = options.flag?.split("/").at(-1);
    console.end(comparedEnding(await compareFiles(console.host, files, { ...compareOptions(options), flag })));
  });
}

function alphaArgument(text: string): number {
  const alpha = Number(text);
  if (!(alpha > 0 && alpha < 1)) throw new InvalidArgumentError("Write a chance between 0 and 1, such as 0.05.");
  return alpha;
}

function hoursArgument(text: string): number {
  const ms = durationMs(text);
  if (Number.isNaN(ms)) throw new InvalidArgumentError("Write a duration, such as 30m, 24h or 3d.");
  return ms / HOUR_MS;
}
