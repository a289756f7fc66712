import { lstatSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { CannotTell } from "../../domain/cannot-tell.ts";
import type { FileChange } from "../../pipeline/ports/repository.ts";
import type { Workspace } from "../../pipeline/ports/workspace.ts";
import type { Git } from "./git.ts";
import { parseDiffs } from "./output.ts";

/** `git` runs in the work tree's root. Files are read synchronously, which is several times faster for thousands. */
export function gitWorkspace(git: Git): Workspace {
  const listed = async (...args: string[]) =>
    (await git.run(["ls-files", "-z", "--exclude-standard", ...args])).split("\0").slice(0, -1);
  return {
    async changes(tip) {
      const [diff, untracked] = await Promise.all([
        git
          .run(["diff", "--raw", "-z", "--no-renames", "--no-abbrev", "--merge-base", tip])
          .catch(async (error: unknown) => {
            if ((await git.attempt(["cat-file", "-e", tip])).ok) throw error;
            throw new CannotTell(
              "This work tree is no current clone of the flags repository. Propose with --pr, and name the files to check.",
            );
          }),
        listed("--others", "--", "changes"),
      ]);
      return [
        ...parseDiffs(diff).flat(),
        ...untracked.map((path): FileChange => ({ path, blob: "", regular: true, change: "added" })),
      ];
    },

    async read(path, maxBytes) {
      const file = resolve(git.cwd, path);
      const stats = lstatSync(file, { throwIfNoEntry: false });
      if (stats === undefined) return undefined;
      return !stats.isFile() ? "not-a-file" : stats.size > maxBytes ? "too-large" : readFileSync(file);
    },

    async write(path, text) {
      const file = resolve(git.cwd, path);
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, text);
    },

    files: () => listed("--cached", "--others"),
  };
}
