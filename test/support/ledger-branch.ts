import { gitWithInput } from "./bulk.ts";
import type { World } from "./world.ts";

const LEDGER = "refs/heads/flagwright/ledger";

/** Commits on the ledger branch behind Flagwright's back, where the branch really lives. Gives the commit. */
export async function commitToLedger(
  world: World,
  files: Record<string, string>,
  messageFor: (commit: { tree: string; parents: string[] }) => string = () => "A stray commit",
) {
  const git = (args: string[], input = "") => gitWithInput(world, args, input);
  const parent = git(["rev-parse", LEDGER]);
  git(["read-tree", parent]);
  for (const [path, text] of Object.entries(files))
    git(["update-index", "--add", "--cacheinfo", "100644", git(["hash-object", "-w", "--stdin"], text), path]);
  const tree = git(["write-tree"]);
  const commit = git(["commit-tree", tree, "-p", parent], messageFor({ tree, parents: [parent] }));
  git(["update-ref", LEDGER, commit]);
  return commit;
}
