import { join, resolve, sep } from "node:path";
import { Option, type Command } from "commander";
import { CannotTell } from "../../../domain/cannot-tell.ts";
import { checkBranch, checkWorkspace } from "../../../pipeline/check-local.ts";
import { checkPullRequest } from "../../../pipeline/check-pull-request.ts";
import { BRIEF, cardBlocks, cardMarkdown } from "../../../views/card/card.ts";
import { withoutCommands } from "../../../views/escape.ts";
import { findingBlocks } from "../../../views/terminal.ts";
import { checkEnding } from "../../endings.ts";
import { proposerIn } from "../../proposer.ts";
import { command, numberArgument, type Console } from "../console.ts";

interface CheckOptions {
  branch?: string;
  pullRequest?: number;
  comment?: true;
  markdown?: true;
  as?: string;
}

/** Past this many changes the terminal gets the table and the findings, and --markdown has the rest. */
const MAX_SHOWN_WHOLE = 20;

export function addCheck(program: Command, console: Console): void {
  command(program, "check", {
    summary: "check schema, policy and freshness, and show the approval card",
    example: "flagwright check\nflagwright check changes/raise.json --json",
  })
    .argument("[file...]", "envelopes (default: what this branch and work tree add)")
    .addOption(new Option("--branch <name>", "a branch, without checking it out").conflicts("pullRequest"))
    .option("--pull-request <number>", "a pull request, as the Action checks it", numberArgument)
    .option("--comment", "with --pull-request: post the card")
    .option("--markdown", "print the whole card as Markdown")
    .option("--as <identity>", "the proposer to check for")
    .action((files: string[], { branch, pullRequest, comment, markdown, as }: CheckOptions) =>
      console.run(async (ports) => {
        if (files.length > 0 && (branch ?? pullRequest) !== undefined)
          throw new CannotTell("Name files, a branch or a pull request, but only one of those.");
        if (comment && pullRequest === undefined) throw new CannotTell("--comment needs --pull-request.");
        const { cwd, env } = console.terminal;
        const proposer = proposerIn(ports, env, as);
        const root = join(ports.clone.git.cwd, sep);
        const fromRoot = (file: string) => {
          const path = resolve(cwd, file);
          const inside = console.repository === undefined && path.startsWith(root);
          return (inside ? path.slice(root.length) : path).replaceAll(sep, "/");
        };
        const report = await (pullRequest !== undefined
          ? checkPullRequest(ports, { number: pullRequest, comment: comment === true })
          : branch !== undefined
            ? checkBranch(ports, { branch, proposer })
            : checkWorkspace(ports, await ports.workspace(), { files: files.map(fromRoot), proposer }));
        const ending = checkEnding(report);
        const { card, findings } = report;
        if (markdown && !console.json) {
          console.terminal.out(withoutCommands(cardMarkdown(card, Infinity)));
          return { ...ending, blocks: () => [] };
        }
        return {
          ...ending,
          blocks: () => [
            ...cardBlocks(card, card.decisions.length > MAX_SHOWN_WHOLE ? BRIEF : undefined),
            ...findingBlocks(findings),
          ],
        };
      }),
    );
}
