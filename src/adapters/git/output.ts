import { isoTime } from "../../domain/time.ts";
import type { CommitObject, FileChange, TreeFile } from "../../pipeline/ports/repository.ts";
import { isRegular } from "./trees.ts";

export function parseCommit(id: string, raw: string): CommitObject {
  const split = raw.indexOf("\n\n");
  const header = split < 0 ? raw : raw.slice(0, split);
  const [, committer = "", seconds = "0"] = /^committer [^<]*<([^>]*)> (\d{1,12})/m.exec(header) ?? [];
  return {
    id,
    tree: /^tree (\w+)/.exec(header)?.[1] ?? "",
    parents: Array.from(header.matchAll(/^parent (\w+)$/gm), ([, parent = ""]) => parent),
    author: /^author [^<]*<([^>]*)>/m.exec(header)?.[1] ?? "",
    committer,
    committedAt: isoTime(Number(seconds) * 1000),
    message: split < 0 ? "" : raw.slice(split + 2),
  };
}

/** Reads `--raw -z --no-renames`. With `--stdin --always`, each commit's id starts a new diff. */
export function parseDiffs(output: string): FileChange[][] {
  const diffs: FileChange[][] = [];
  const fields = output.split("\0").values();
  for (const field of fields) {
    if (field !== "" && (!field.startsWith(":") || diffs.length === 0)) diffs.push([]);
    if (!field.startsWith(":")) continue;
    const [oldMode = "", newMode = "", oldBlob = "", newBlob = "", status] = field.slice(1).split(" ");
    const change = status === "A" ? "added" : status === "D" ? "deleted" : "modified";
    const [mode, blob] = change === "deleted" ? [oldMode, oldBlob] : [newMode, newBlob];
    diffs.at(-1)?.push({ path: fields.next().value ?? "", blob, regular: isRegular(mode), change });
  }
  return diffs;
}

/** Reads `ls-tree -r -z`. */
export function parseListing(output: string): TreeFile[] {
  return output
    .split("\0")
    .slice(0, -1)
    .map((line) => {
      const tab = line.indexOf("\t");
      const [mode = "", , blob = ""] = line.slice(0, tab).split(" ");
      return { path: line.slice(tab + 1), blob, regular: isRegular(mode) };
    });
}
