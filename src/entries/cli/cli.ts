import { Command, CommanderError } from "commander";
import manifest from "../../../package.json" with { type: "json" };
import { messageOf } from "../../domain/cannot-tell.ts";
import { redact } from "../../domain/credentials.ts";
import { jsonOutput } from "../../views/escape.ts";
import type { ExitCode } from "../endings.ts";
import { secretsIn } from "../wiring.ts";
import { addApply } from "./commands/apply.ts";
import { addAudit } from "./commands/audit.ts";
import { addCheck } from "./commands/check.ts";
import { addCompare } from "./commands/compare.ts";
import { addDemo } from "./commands/demo.ts";
import { addDoctor } from "./commands/doctor.ts";
import { addInit } from "./commands/init.ts";
import { addMcp } from "./commands/mcp.ts";
import { addPropose } from "./commands/propose.ts";
import { addRead } from "./commands/read.ts";
import { addRecover } from "./commands/recover.ts";
import { addReport } from "./commands/report.ts";
import { addRevoke } from "./commands/revoke.ts";
import { addUpkeep } from "./commands/upkeep.ts";
import { Console, type Terminal } from "./console.ts";

export async function runCli(argv: readonly string[], terminal: Terminal): Promise<ExitCode> {
  const console = new Console(terminal);
  const program = new Command("flagwright")
    .description("Feature-flag changes as reviewed pull requests, with conditional writes and a signed ledger.")
    .version(manifest.version)
    .option("--json", "print the result as JSON")
    .option("-R, --repository <where>", "the flags repository, as a folder, a URL or owner/name, if it is not this one")
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({
      writeOut: (text) => terminal.out(text),
      writeErr: (text) => terminal.err(text),
      outputError: () => {},
    })
    .exitOverride()
    .addHelpText(
      "after",
      "\nExit status: 0 done, 1 refused or not applied, 2 could not run.\nTo see it work: flagwright demo",
    )
    .on("option:json", () => (console.json = true))
    .on("option:repository", (where: string) => (console.repository = where));
  for (const add of [addInit, addRead, addPropose, addCheck, addApply, addAudit, addUpkeep, addRecover])
    add(program, console);
  addRevoke(program, console);
  addReport(program, console);
  addMcp(program, console);
  addCompare(program, console);
  addDoctor(program, console);
  addDemo(program, console, runCli);

  try {
    await program.parseAsync(argv, { from: "user" });
    return console.exit;
  } catch (error) {
    if (error instanceof CommanderError && error.exitCode === 0) return 0;
    if (error instanceof CommanderError && error.code === "commander.help") return 2;
    const message = messageOf(error)
      .replace(/^error: /, "")
      .replaceAll("\n", " ");
    if (console.json)
      terminal.out(`${jsonOutput({ ok: false, error: redact(message, secretsIn(terminal.env)) }, 2)}\n`);
    console.note(`flagwright: ${message}`);
    return 2;
  }
}
