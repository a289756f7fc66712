import { styleText } from "node:util";
import { InvalidArgumentError, type Command } from "commander";
import { CannotTell } from "../../domain/cannot-tell.ts";
import { redact } from "../../domain/credentials.ts";
import type { Target } from "../../domain/served.ts";
import { parseTarget } from "../../domain/target.ts";
import { canonicalMoment } from "../../domain/time.ts";
import type { Clock } from "../../pipeline/ports/clock.ts";
import { jsonOutput, visible, withoutCommands } from "../../views/escape.ts";
import type { Block } from "../../views/page.ts";
import { PLAIN, terminal, type Paint } from "../../views/terminal.ts";
import type { Ending, ExitCode } from "../endings.ts";
import { secretsIn, withPorts, type Host, type Wired } from "../wiring.ts";

/** Everything that the command line takes from its process. */
export interface Terminal {
  cwd: string;
  env: NodeJS.ProcessEnv;
  clock: Clock;
  out(text: string): void;
  /** Resolves once `out` has room for more. */
  drained?(): Promise<unknown> | false;
  err(text: string): void;
  colour: boolean;
  /** Absent unless a person is at the terminal. */
  ask?: (question: string) => Promise<string>;
  /** Whether `out` goes to a person, and not to a file or a pipe. */
  isScreen?: boolean;
  /** The installed package, from which `init` copies the Action. */
  packageRoot: string;
}

/** What a command gets. Results go to stdout and progress to stderr, both escaped. */
export class Console {
  exit: ExitCode = 0;
  json = false;
  repository: string | undefined;
  readonly terminal: Terminal;

  constructor(given: Terminal) {
    this.terminal = given;
  }

  get host(): Host {
    const { cwd, env, clock } = this.terminal;
    return { cwd, env, clock, progress: (message) => this.note(message) };
  }

  note(message: string): void {
    this.terminal.err(`${withoutCommands(visible(redact(message, secretsIn(this.terminal.env))))}\n`);
  }

  get paint(): Paint {
    return this.terminal.colour ? (colour, text) => styleText(colour, text, { validateStream: false }) : PLAIN;
  }

  print(blocks: Block[]): void {
    this.terminal.out(terminal(blocks, this.paint));
  }

  /** Prints text that is already escaped, no faster than its reader takes it. */
  async stream(pieces: AsyncIterable<string> | Iterable<string>): Promise<undefined> {
    for await (const piece of pieces) {
      this.terminal.out(piece);
      await this.terminal.drained?.();
    }
  }

  end(ending: Ending): void {
    if (this.json) this.terminal.out(`${jsonOutput(ending.json, 2)}\n`);
    else this.print(ending.blocks());
    for (const error of ending.errors ?? []) this.note(error);
    this.exit = ending.exit;
  }

  /** For a command that keeps keys or settings beside the repository, which a scratch clone would lose. */
  assertInClone(name: string): void {
    if (this.repository ?? this.terminal.env["FLAGWRIGHT_REPOSITORY"])
      throw new CannotTell(`Run ${name} inside a full clone, without --repository or FLAGWRIGHT_REPOSITORY.`);
  }

  /** Runs a command on the flags repository. One that printed for itself returns nothing. */
  async run(work: (ports: Wired) => Promise<Ending | undefined>): Promise<void> {
    const ending = await withPorts(this.host, { repository: this.repository }, work);
    if (ending !== undefined) this.end(ending);
  }
}

/** Adds a subcommand, with the example that every command's help ends in. */
export function command(
  parent: Command,
  usage: string,
  { summary, example }: { summary: string; example: string },
): Command {
  return parent
    .command(usage)
    .description(summary)
    .addHelpText("after", `\nExample:\n${example.replace(/^/gm, "  ")}`);
}

export function targetArgument(text: string): Target {
  const target = parseTarget(text);
  if (target === undefined)
    throw new InvalidArgumentError("Write project/environment/name, such as storefront/production/express_pay.");
  return target;
}

/** A date alone is the start of that day in UTC. */
export function timeArgument(text: string): number {
  const moment = canonicalMoment(text);
  if (moment === undefined)
    throw new InvalidArgumentError("Write a date as 2027-03-01, or a time with its offset as 2027-03-01T18:00:00Z.");
  return Date.parse(moment);
}

export function numberArgument(text: string): number {
  if (!/^\d+(\.\d+)?%?$/.test(text.trim())) throw new InvalidArgumentError("Write a number, such as 25 or 12.5.");
  return Number.parseFloat(text);
}
