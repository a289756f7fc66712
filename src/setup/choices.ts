import { basename } from "node:path";
import { viewerOf } from "../adapters/github/settings.ts";
import { parseCodeowners } from "../domain/approval/codeowners.ts";
import { CannotTell } from "../domain/cannot-tell.ts";
import { listed, quoted } from "../domain/finding.ts";
import { LOCAL_AGENT } from "../domain/policy/scope.ts";
import { isName } from "../domain/target.ts";
import { orError } from "../pipeline/concurrently.ts";
import type { GitHub, SetupPorts } from "./github.ts";
import { isOnePerson, type Owners } from "./owners.ts";
import type { PolicyChoices } from "./templates/policy.ts";
import { TEAMS_TOKEN } from "./templates/workflow.ts";

export interface InitOptions {
  local?: boolean;
  project?: string;
  owner?: string[];
  agent?: string[];
  allowSelf?: boolean;
  provider: string;
  url?: string;
  yes?: boolean;
  steps?: boolean;
}

/** What the options leave open is asked, where there is a terminal. */
export interface Interview {
  ports: SetupPorts;
  github: GitHub | undefined;
  options: InitOptions;
  ask: ((question: string) => Promise<string>) | undefined;
}

export function isYes(answer: string | undefined): boolean {
  return /^y(es)?$/i.test(answer ?? "");
}

export async function chooseOwners({ ports, github, options, ask }: Interview, unowned: string[]): Promise<string[]> {
  let owners = options.owner ?? (github ? [] : [ports.clone.user.email ?? ""]);
  if (github && owners.length === 0) {
    const you = github.access instanceof Error ? undefined : await viewerOf(github.access.client);
    const answer = await ask?.(
      `Who approves flag changes? Logins or teams, such as @acme/payments${you ? ` [@${you}]` : ""}:`,
    );
    owners = [answer || you || ""];
  }
  const spelled = wordsIn(owners).map((owner) => (github && !owner.includes("@") ? `@${owner}` : owner));
  if (spelled.length === 0)
    throw new CannotTell(
      `Nobody owns ${listed(unowned, "or")} yet. Say who approves, as in: flagwright init --owner @your-login`,
    );
  const wrong = spelled.find(
    (owner) => owner.startsWith("@") !== (github !== undefined) || parseCodeowners("", `* ${owner}`).skipped.length > 0,
  );
  if (wrong === undefined) return spelled;
  const wanted = github ? "a person's login or a team, such as @maria or @acme/payments" : "an email address";
  throw new CannotTell(`${quoted(wrong)} cannot be an owner here. Give ${wanted}.`);
}

export async function choosePolicy(interview: Interview, owners: Owners): Promise<PolicyChoices> {
  const { ports, github, options, ask } = interview;
  const { provider, url } = options;
  const folder = (github?.address.repository ?? ports.clone.git.cwd).replace(/[^\w/\\-]+/g, "-");
  const project =
    options.project ??
    (basename(folder)
      .replace(/^[_-]+/, "")
      .slice(0, 60) ||
      "app");
  if (!isName(project)) throw new CannotTell("A project's name is ASCII letters, digits, _, . and -.");
  if (provider === "unleash" && url === undefined) throw new CannotTell("Give Unleash's address with --url.");
  if (provider === "builtin" && url !== undefined)
    throw new CannotTell("--url goes with --provider unleash or launchdarkly.");
  const common = { project, provider, url };
  if (github === undefined) {
    const agents = options.agent ?? [ports.clone.agent ?? LOCAL_AGENT];
    return { ...common, forge: "git", agents, allowSelf: options.allowSelf === true, teams: [] };
  }

  const agents = options.agent ?? [
    (await ask?.("Which accounts do agents propose from? Such as release-agent[bot] [none]:")) ?? "",
  ];
  const [owner] = owners.approvers;
  const offer = `${owner} is the only owner. May they approve their own proposals? An agent that works under that account could then merge for itself. [y/N]`;
  const allowSelf = options.allowSelf ?? (isOnePerson(owners.approvers) && isYes(await ask?.(offer)));
  const logins = wordsIn(agents).map((agent) => agent.replace(/^@/, ""));
  return { ...common, forge: "github", agents: logins, allowSelf, teams: await membersOf(interview, owners.teams) };
}

/** A workflow's token cannot read teams. For want of one that can, an admin's view of them goes into the policy. */
async function membersOf({ ports, github }: Interview, teams: string[]): Promise<PolicyChoices["teams"]> {
  if (github?.access instanceof Error || !github?.access.about.admin || ports.env[TEAMS_TOKEN]) return [];
  const found: PolicyChoices["teams"] = [];
  for (const team of teams) {
    const members = await orError(async () => (await ports.forge()).teamMembers(team));
    if (members instanceof Error) ports.progress(members.message);
    else found.push([team, members]);
  }
  return found;
}

function wordsIn(texts: string[]): string[] {
  return texts.flatMap((text) => text.match(/[^\s,]+/g) ?? []);
}
