import { CannotTell } from "../domain/cannot-tell.ts";
import { LOCAL_AGENT } from "../domain/policy/scope.ts";
import type { Delivery } from "../pipeline/propose.ts";
import type { Wired } from "./wiring.ts";

/** Whoever launches an agent sets the first. The others are set by launchers that know nothing of us. */
const SESSION_VARIABLES = ["FLAGWRIGHT_SESSION", "CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID", "GITHUB_RUN_ID"];

export function sessionIn(env: NodeJS.ProcessEnv): string | undefined {
  return SESSION_VARIABLES.map((name) => env[name]).find(Boolean);
}

/** With plain git this is the commit's author. On GitHub it only tells the local check whose scope to use. */
export function proposerIn(ports: Wired, env: NodeJS.ProcessEnv, given?: string): string | undefined {
  return given ?? (env["FLAGWRIGHT_PROPOSER"] || (ports.forgeName === "git" ? ports.clone.agent : undefined));
}

/** Whoever runs the command, as git knows them. */
export function authorIn({ clone }: Wired): { name: string; email: string } {
  const { name = "Flagwright", email = LOCAL_AGENT } = clone.user;
  return { name, email };
}

export async function deliveryFor(
  ports: Wired,
  env: NodeJS.ProcessEnv,
  { pr, as }: { pr?: boolean; as?: string },
): Promise<Delivery> {
  const proposer = proposerIn(ports, env, as);
  if (!pr) return { proposer, to: { workspace: await ports.workspace() } };
  if (ports.forgeName === "github") return { proposer, to: { pullRequest: authorIn(ports) } };
  if (proposer === undefined) throw new CannotTell("No agent is registered here. Give its email address with --as.");
  return { proposer, to: { pullRequest: { name: proposer.split("@")[0] ?? proposer, email: proposer } } };
}
