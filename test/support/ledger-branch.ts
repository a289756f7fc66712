import { execFileSync } from "node:child_process";
import { join } from "node:path";
import type { World } from "./world.ts";

const LEDGER = "refs/heads/flagwright/ledger";

/** Commits on the ledger branch behind Flagwright's back, where the branch really lives. Gives the commit. */
export async function commitToLedger(
  world: World,
  files: Record<string, string>,
  messageFor: (commit: { tree: string; parents: string[] }) => string = () => "A stray commit",
) {
  const env = {
    ...world.env,
    GIT_DIR: world.github?.gitDir ?? join(world.dir, ".git"),
    GIT_INDEX_FILE: join(world.home, "index"),
  };
  const git = (args: string[], input = "") =>
    execFileSync("git", args, { env, input, cwd: world.home }).toString().trim();
  const parent = git(["rev-parse", LEDGER]);
  git(["read-tree", parent]);
  for (const [path, text] of Object.entries(files))
    git(["update-index", "--add", "--cacheinfo", "100644", git(["hash-object", "-w", "--stdin"], text), path]);
  const tree = git(["write-tree"]);
  const commit = git(["commit-tree", tree, "-p", parent], messageFor({ tree, parents: [parent] }));
  git(["update-ref", LEDGER, commit]);
  return commit;
}
