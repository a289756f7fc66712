import { InvalidArgumentError, Option, type Command } from "commander";
import { isName, type Place } from "../../../domain/target.ts";
import type { Target } from "../../../domain/served.ts";
import { flagAt } from "../../../pipeline/audit/past.ts";
import { exportFlags } from "../../../pipeline/export.ts";
import { absenceOf, flagReport, getFlag, listFlags } from "../../../pipeline/get.ts";
import { flagBlocks, flagTable } from "../../../views/flags.ts";
import { command, targetArgument, timeArgument, type Console } from "../console.ts";

export function addRead(program: Command, console: Console): void {
  command(program, "get", {
    summary: "show a flag or segment, with the revision to cite",
    example:
      "flagwright get storefront/production/express_pay\nflagwright get storefront/production/express_pay --at 2027-03-01T18:00:00Z",
  })
    .argument("<flag>", "project/environment/name, or project/environment/_segments/name", targetArgument)
    .option("--at <time>", "as the ledger had it then, such as 2027-03-01T18:00:00Z", timeArgument)
    .action((target: Target, { at }: { at?: number }) =>
      console.run(async (ports) => {
        const current = await (at === undefined ? getFlag(ports, target) : flagAt(ports, target, at));
        const absent = absenceOf(current);
        const errors = absent ? [`${absent} See the names with flagwright list.`] : [];
        return {
          exit: absent ? (current.unread ? 2 : 1) : 0,
          json: flagReport(current),
          blocks: () => (absent ? [] : flagBlocks(current)),
          errors,
        };
      }),
    );

  command(program, "list", {
    summary: "list the flags that the ledger knows",
    example: "flagwright list 'storefront/*/express_*'",
  })
    .argument("[pattern...]", "a project, project/environment, or project/environment/name with *")
    .option("--archived", "include archived flags")
    .action((patterns: string[], { archived }: { archived?: true }) =>
      console.run(async (ports) => {
        const flags = (await listFlags(ports, patterns)).filter(({ snapshot }) => archived ?? !snapshot.archived);
        return { exit: 0, json: { flags: flags.map(flagReport) }, blocks: () => flagTable(flags) };
      }),
    );

  command(program, "export", {
    summary: "print an environment's published flags",
    example: "flagwright export storefront/production > flags.json",
  })
    .argument("<environment>", "project/environment", placeArgument)
    .addOption(new Option("--format <format>", "whose format").choices(["flagwright", "flagd"]).default("flagwright"))
    .option("--at-version <seq>", "as of this ledger entry, such as a conversation's configVersion", versionArgument)
    .action((place: Place, { format, atVersion }: { format: "flagwright" | "flagd"; atVersion?: number }) =>
      // The bytes are signed, so they go out as they are.
      console.run(async (ports) => console.stream([await exportFlags(ports, place, { format, seq: atVersion })])),
    );
}

function placeArgument(text: string): Place {
  const [project = "", environment = "", ...rest] = text.split("/");
  if (!isName(project) || !isName(environment) || rest.length > 0)
    throw new InvalidArgumentError("Write project/environment.");
  return { project, environment };
}

function versionArgument(text: string): number {
  const [, seq] = /^(?:\d+[.:])?(\d+)$/.exec(text) ?? [];
  if (seq === undefined) throw new InvalidArgumentError("Write the entry's number, such as 212.");
  return Number(seq);
}
