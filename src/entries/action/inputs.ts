import type { context as Context } from "@actions/github";
import { isRepositoryName } from "../../adapters/github/address.ts";
import { CannotTell } from "../../domain/cannot-tell.ts";
import { quoted } from "../../domain/finding.ts";
import type { Location } from "../wiring.ts";

export type Input = (name: string) => string;

export interface Trigger {
  event: string;
  pullRequest: number | undefined;
  patterns: string[];
  remind: boolean;
  retryMs: number;
  runUrl: string;
}

const VARIABLES = {
  GITHUB_TOKEN: "token",
  FLAGWRIGHT_LEDGER_KEY: "ledger-key",
  FLAGWRIGHT_LEDGER_DEPLOY_KEY: "ledger-deploy-key",
  FLAGWRIGHT_LEDGER_TOKEN: "ledger-token",
  FLAGWRIGHT_TEAMS_TOKEN: "teams-token",
  FLAGWRIGHT_BOT_LOGIN: "bot-login",
};

/** Inputs become the variables that the command line reads too. */
export function environmentFrom(input: Input, env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const inherited = Object.entries(env).filter(([name]) => !/^(INPUT_|GH_TOKEN$)/.test(name));
  const given = Object.entries(VARIABLES).map(([variable, name]) => [variable, input(name) || env[variable]] as const);
  return Object.fromEntries([...inherited, ...given]);
}

/** The credentials in `env` that this command must do without. */
export function unneededBy(command: string, env: NodeJS.ProcessEnv): string[] {
  const unneeded = command === "drift" ? /^FLAGWRIGHT_WRITE_/ : /^FLAGWRIGHT_(WRITE|LEDGER)_/;
  return command === "apply" ? [] : Object.keys(env).filter((name) => env[name] && unneeded.test(name));
}

export function locationOf(command: string, input: Input, context: typeof Context): Location {
  const own = ownRepository(context);
  const repository = input("repository") || own;
  if (!isRepositoryName(repository))
    throw new CannotTell(`The input repository is ${quoted(repository)}. Write owner/name, such as acme/flags.`);
  const foreign = repository.toLowerCase() !== own.toLowerCase();
  if (foreign && (command !== "expiry" || remindIn(input)))
    throw new CannotTell(
      "The input repository is only for expiry without remind. All else runs in the flags repository.",
    );
  const branch: unknown = context.payload.repository?.["default_branch"];
  return {
    repository: `${context.serverUrl}/${repository}.git`,
    defaultBranch: !foreign && typeof branch === "string" ? branch : undefined,
  };
}

/** Only a pull request's number is taken from the event. Everything else is read again. */
export function triggerOf(input: Input, context: typeof Context): Trigger {
  const { payload, eventName, ref } = context;
  const queued = eventName === "merge_group" ? /\/pr-(\d+)-[0-9a-f]+$/.exec(ref)?.[1] : undefined;
  return {
    event: eventName,
    pullRequest: numberIn(input, "pull-request") ?? payload.pull_request?.number ?? (Number(queued) || undefined),
    patterns: input("flags").match(/\S+/g) ?? [],
    remind: remindIn(input),
    retryMs: (numberIn(input, "retry-seconds") ?? 0) * 1000,
    runUrl: `${context.serverUrl}/${ownRepository(context)}/actions/runs/${context.runId}`,
  };
}

function ownRepository({ repo }: typeof Context): string {
  return `${repo.owner}/${repo.repo}`;
}

function remindIn(input: Input): boolean {
  const text = input("remind").toLowerCase();
  if (["", "true", "false"].includes(text)) return text === "true";
  throw new CannotTell(`The input remind is ${quoted(text)}. Write true or false.`);
}

function numberIn(input: Input, name: string): number | undefined {
  const text = input(name);
  if (!/^\d{0,9}$/.test(text)) throw new CannotTell(`The input ${name} is ${quoted(text)}. Write a whole number.`);
  return text === "" ? undefined : Number(text);
}
