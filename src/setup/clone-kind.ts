import type { Clone } from "../adapters/git/clone.ts";
import { gitWorkspace } from "../adapters/git/workspace.ts";
import { CannotTell } from "../domain/cannot-tell.ts";
import { POLICY_PATHS } from "../domain/paths.ts";
import { LOCAL_AGENT } from "../domain/policy/scope.ts";
import type { InitOptions } from "./choices.ts";
import { firstText, policyIn } from "./files.ts";

/** Records in git's own configuration which kind of repository this is, and takes that back if `setUp` fails. */
export async function withCloneKind(clone: Clone, options: InitOptions, setUp: () => Promise<void>): Promise<void> {
  const { git } = clone;
  const undo: string[][] = [];
  for (const [name, value] of Object.entries(await settingsFor(clone, options))) {
    const key = `flagwright.${name}`;
    const old = await git.attempt(["config", "--local", "--get", key]);
    await git.run(["config", key, value]);
    undo.push(old.ok ? [key, old.stdout.trim()] : ["--unset", key]);
  }
  await setUp().catch(async (error: unknown) => {
    for (const args of undo) await git.run(["config", ...args]);
    throw error;
  });
}

async function settingsFor(clone: Clone, { local, owner, agent }: InitOptions): Promise<Record<string, string>> {
  if (!local) {
    if (clone.origin !== undefined || clone.agent !== undefined) return {};
    throw new CannotTell(
      "There is no remote named origin. Add your GitHub repository as origin, or run flagwright init --local.",
    );
  }
  if (owner === undefined && clone.user.email === undefined) {
    throw new CannotTell(
      'git does not know who you are, and you are to approve. First run: git config user.email "you@example.com" && git config user.name "Your Name"',
    );
  }
  const policy = await firstText(gitWorkspace(clone.git), POLICY_PATHS);
  if (policy !== undefined && policyIn(policy).forge !== "git")
    throw new CannotTell(`${policy.path} says forge: github, and plain git never stands in for GitHub.`);
  // No option changes a policy that is there, so none changes the agent that it was written for.
  const kept = policy && clone.agent;
  return { forge: "git", branch: clone.defaultBranch, agent: kept ?? agent?.[0] ?? clone.agent ?? LOCAL_AGENT };
}
