import type * as Core from "@actions/core";
import type { context as Context } from "@actions/github";
import { CannotTell, messageOf } from "../../domain/cannot-tell.ts";
import { redact } from "../../domain/credentials.ts";
import { jsonOutput, visible, withoutCommands } from "../../views/escape.ts";
import { markdownWithin } from "../../views/markdown.ts";
import { terminal } from "../../views/terminal.ts";
import { secretsIn, withPorts, type Host } from "../wiring.ts";
import { COMMANDS, MAX_SUMMARY_LENGTH, type Trigger } from "./commands.ts";

/** GitHub shows ten of each level a step. */
const MAX_ANNOTATIONS = 10;
const OUTCOMES = ["passed", "refused", "unknown"];

export async function runAction(
  core: typeof Core,
  context: typeof Context,
  given: Omit<Host, "progress">,
): Promise<void> {
  const name = core.getInput("command").toLowerCase();
  const env = environmentFor(core, given.env, name);
  const secrets = secretsIn(env);
  const safe = (text: string) => withoutCommands(visible(redact(text, secrets)));
  for (const secret of secrets) core.setSecret(secret);
  try {
    const run = COMMANDS.get(name);
    if (run === undefined)
      throw new CannotTell(`The command is ${JSON.stringify(name)}. Use check, apply, expiry or drift.`);
    const own = `${context.repo.owner}/${context.repo.repo}`;
    const repository = core.getInput("repository") || own;
    const branch: unknown = context.payload.repository?.["default_branch"];
    const location = {
      repository: `${context.serverUrl}/${repository}.git`,
      defaultBranch: repository === own && typeof branch === "string" ? branch : undefined,
    };
    const trigger: Trigger = {
      event: context.eventName,
      ownRepository: repository === own,
      pullRequest: pullRequestIn(core, context),
      patterns: core
        .getInput("flags")
        .split(/[\s,]+/)
        .filter(Boolean),
      runUrl: `${context.serverUrl}/${own}/actions/runs/${context.runId}`,
    };
    const host = { ...given, env, progress: (message: string) => core.info(safe(message)) };
    const ending = await withPorts(host, location, (ports) => run(ports, trigger));

    const blocks = ending.blocks();
    // The log has no limit, so the whole of it can always be read here.
    core.info(terminal(blocks));
    if (env["GITHUB_STEP_SUMMARY"]) {
      const tooLong = () => [{ paragraph: ["The result is too long for a summary. It is in this step's log."] }];
      await core.summary.addRaw(ending.summary ?? markdownWithin(MAX_SUMMARY_LENGTH, [() => blocks, tooLong])).write();
    }
    for (const level of ["error", "warning"] as const) {
      for (const { message, title, file, line } of ending.annotations
        .filter((each) => each.level === level)
        .slice(0, MAX_ANNOTATIONS)) {
        core[level](safe(message), { title, file: file && safe(file), startLine: line });
      }
    }
    for (const error of ending.errors ?? []) core.error(safe(error));
    core.setOutput("outcome", OUTCOMES[ending.exit]);
    core.setOutput("result", jsonOutput(ending.json));
    if (ending.exit !== 0)
      core.setFailed(
        ending.exit === 2
          ? "Flagwright could not tell. The cause is above."
          : "Flagwright refused or reported something. See above.",
      );
  } catch (error) {
    core.setOutput("outcome", "unknown");
    core.setFailed(safe(messageOf(error)));
  }
}

/** Inputs become the variables that the command line reads too. A command keeps only the credentials that it needs. */
function environmentFor(core: typeof Core, env: NodeJS.ProcessEnv, command: string): NodeJS.ProcessEnv {
  const inputs = {
    GITHUB_TOKEN: "token",
    FLAGWRIGHT_LEDGER_KEY: "ledger-key",
    FLAGWRIGHT_LEDGER_TOKEN: "ledger-token",
    FLAGWRIGHT_TEAMS_TOKEN: "teams-token",
    FLAGWRIGHT_BOT_LOGIN: "bot-login",
  };
  const merged: NodeJS.ProcessEnv = { ...env, GH_TOKEN: undefined };
  for (const [variable, input] of Object.entries(inputs)) merged[variable] = core.getInput(input) || env[variable];
  const unneeded =
    command === "apply"
      ? /^INPUT_/
      : command === "drift"
        ? /^(INPUT_|FLAGWRIGHT_WRITE_)/
        : /^(INPUT_|FLAGWRIGHT_(WRITE|LEDGER)_)/;
  return Object.fromEntries(Object.entries(merged).filter(([name]) => !unneeded.test(name)));
}

/** Only the number is taken from the event. Everything else is read again. */
function pullRequestIn(core: typeof Core, { payload, eventName, ref }: typeof Context): number | undefined {
  const queued = eventName === "merge_group" ? /\/pr-(\d+)-[0-9a-f]+$/.exec(ref)?.[1] : undefined;
  return Number(core.getInput("pull-request") || (payload.pull_request?.number ?? queued)) || undefined;
}
