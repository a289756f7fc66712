import { Option, type Command } from "commander";
import { recordDrift } from "../../../pipeline/drift.ts";
import { checkExpiry } from "../../../pipeline/expiry.ts";
import { driftEnding, expiryEnding } from "../../endings.ts";
import { command, timeArgument, type Console } from "../console.ts";

export function addUpkeep(program: Command, console: Console): void {
  command(program, "expiry", {
    summary: "warn about flags that are due, and fail on those that are overdue or archived but still used",
    example:
      "flagwright expiry\nflagwright expiry storefront/production --repository acme/flags   # in an application's CI",
  })
    .argument("[pattern...]", "a project, project/environment, or project/environment/name with *")
    .addOption(new Option("--at <time>", "as of this time").argParser(timeArgument).conflicts("remind"))
    .option("--remind", "as the schedule does: open the rollbacks that are due, and keep the GitHub issue up to date")
    .action((patterns: string[], { at, remind }: { at?: number; remind?: true }) =>
      console.run(async (ports) =>
        expiryEnding(
          await checkExpiry(ports, {
            patterns,
            atMs: at,
            remind: remind === true,
            workspace: remind ? undefined : await ports.workspace(),
          }),
        ),
      ),
    );

  command(program, "drift", {
    summary: "record what was changed in an outside provider's own pages",
    example: "flagwright drift --issue",
  })
    .option("--issue", "keep the GitHub issue that lists it up to date")
    .action(({ issue }: { issue?: true }) =>
      console.run(async (ports) => driftEnding(await recordDrift(ports, { issue: issue === true }))),
    );
}
