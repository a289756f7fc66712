import type { Command } from "commander";
import { command, timeArgument, type Console } from "../console.ts";
import { compareOptions, withComparingOptions, type ComparingOptions } from "./compare.ts";

type ReportOptions = ComparingOptions & { output?: string; since?: number; outcomes?: string[] };

export function addReport(program: Command, console: Console): void {
  const reporting = command(program, "report", {
    summary: "make one HTML page of flags, rollouts, expiries, refusals and comparisons",
    example:
      "flagwright report --output report.html\nflagwright report storefront/production --outcomes outcomes.jsonl > report.html",
  })
    .argument("[pattern...]", "a project, project/environment, or project/environment/name with *")
    .option("-o, --output <file>", "where to write it (default: stdout, or on a terminal flagwright-report.html)")
    .option("--since <time>", "for rollouts, refusals and conflicts (default: 90 days ago)", timeArgument)
    .option("--outcomes <file...>", "outcomes to compare, as flagwright compare reads them");
  withComparingOptions(reporting).action(async (patterns: string[], options: ReportOptions) => {
    const { runReport } = await import("../report.ts");
    const { since: sinceMs, outcomes } = options;
    const output =
      options.output ?? (console.terminal.isScreen && !console.json ? "flagwright-report.html" : undefined);
    await runReport(console, { patterns, sinceMs, output, outcomes, comparing: compareOptions(options) });
  });
}
