import { LEDGER_BRANCH } from "../../runtime/published.ts";
import type { Clone } from "./clone.ts";

const MAX_MOVES = 50;

/** Where this clone has seen the ledger branch. A forced fetch or a reset leaves the old tip in the reflog. */
export async function formerTips({ git }: Clone): Promise<string[]> {
  const refs = [`refs/heads/${LEDGER_BRANCH}`, `refs/remotes/origin/${LEDGER_BRANCH}`];
  const outputs = await Promise.all(
    refs.flatMap((ref) => [
      git.attempt(["rev-parse", "--verify", "--quiet", ref]),
      git.attempt(["rev-list", "--walk-reflogs", `--max-count=${MAX_MOVES}`, ref, "--"]),
    ]),
  );
  return [...new Set(outputs.flatMap(({ stdout }) => stdout.split("\n").filter(Boolean)))];
}

/** Deleting a branch deletes its reflog, but its commits stay until git collects them. */
export async function strayCommits({ git }: Clone): Promise<string[]> {
  const { stdout } = await git.attempt(["fsck", "--connectivity-only", "--dangling", "--no-reflogs", "--no-progress"]);
  return Array.from(stdout.matchAll(/^dangling commit (\w+)$/gm), ([, id = ""]) => id);
}

/** A server may still hand out a commit that no branch holds, given its whole id. */
export async function fetchIfMissing({ git, origin }: Clone, name: string): Promise<void> {
  if (origin === undefined || !/^[0-9a-f]{40,64}$/.test(name)) return;
  if (!(await git.attempt(["cat-file", "-e", name])).ok)
    await git.attempt(["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "origin", name]);
}
