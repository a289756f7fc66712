import type * as Core from "@actions/core";
import type { context as Context } from "@actions/github";
import { CannotTell, messageOf } from "../../domain/cannot-tell.ts";
import { redact } from "../../domain/credentials.ts";
import { quoted } from "../../domain/finding.ts";
import { jsonOutput, visible, withoutCommands } from "../../views/escape.ts";
import { markdownWithin } from "../../views/markdown.ts";
import { terminal } from "../../views/terminal.ts";
import { secretsIn, withPorts, type Host } from "../wiring.ts";
import { COMMANDS, MAX_SUMMARY_LENGTH, type Annotation, type Job, type Outcome } from "./commands.ts";
import { environmentFrom, locationOf, triggerOf, unneededBy } from "./inputs.ts";

/** GitHub shows ten of each level a step, and the step's own verdict is one of them. */
const MAX_ANNOTATIONS = 9;
const OUTCOMES = ["passed", "refused", "unknown"];

export async function runAction(
  core: typeof Core,
  context: typeof Context,
  given: Omit<Host, "progress">,
): Promise<void> {
  const name = core.getInput("command").toLowerCase();
  const offered = environmentFrom(core.getInput, given.env);
  const secrets = secretsIn(offered);
  for (const secret of secrets) core.setSecret(secret);
  const safe = (text: string) => withoutCommands(visible(redact(text, secrets)));
  try {
    const command = COMMANDS.get(name);
    if (command === undefined)
      throw new CannotTell(`The command is ${quoted(name)}. Use check, apply, expiry or drift.`);
    const unneeded = unneededBy(name, offered);
    for (const variable of unneeded)
      core.warning(
        safe(`${name} does not use ${variable}, and this step should not have it. Take it out of the workflow.`),
      );

    const env = Object.fromEntries(Object.entries(offered).filter(([variable]) => !unneeded.includes(variable)));
    const host = { ...given, env, progress: (message: string) => core.info(safe(message)) };
    const location = locationOf(name, core.getInput, context);
    const job: Job = { ...triggerOf(core.getInput, context), host, open: (work) => withPorts(host, location, work) };
    await publish(core, await command(job), { safe, summary: Boolean(env["GITHUB_STEP_SUMMARY"]) });
  } catch (error) {
    core.setOutput("outcome", "unknown");
    core.setOutput("result", jsonOutput({ ok: false, error: redact(messageOf(error), secrets) }));
    core.setFailed(safe(messageOf(error)));
  }
}

async function publish(
  core: typeof Core,
  outcome: Outcome,
  { safe, summary }: { safe: (text: string) => string; summary: boolean },
): Promise<void> {
  const errors = (outcome.errors ?? []).map((message): Annotation => ({ level: "error", message }));
  const blocks = [...outcome.blocks(), ...errors.map(({ message }) => ({ paragraph: [safe(message)] }))];
  // The log has no limit, so the whole of it can always be read here.
  core.info(terminal(blocks));
  if (summary) {
    const tooLong = () => [{ paragraph: ["The result is too long for a summary. It is in this step's log."] }];
    await core.summary.addRaw(outcome.summary ?? markdownWithin(MAX_SUMMARY_LENGTH, [() => blocks, tooLong])).write();
  }
  for (const level of ["error", "warning"] as const) {
    const own = [...errors, ...outcome.annotations].filter((each) => each.level === level);
    for (const { message, title, file, line } of own.slice(0, MAX_ANNOTATIONS))
      core[level](safe(message), { title, file: file && safe(file), startLine: line });
    if (own.length > MAX_ANNOTATIONS)
      core.notice(`${MAX_ANNOTATIONS} of ${own.length} ${level}s are annotated. See the log.`);
  }
  core.setOutput("outcome", OUTCOMES[outcome.exit]);
  core.setOutput("result", jsonOutput(outcome.json));
  if (outcome.exit === 1) core.setFailed("Flagwright refused or reported something. See above.");
  if (outcome.exit === 2) core.setFailed("Flagwright could not tell. The cause is above.");
}
