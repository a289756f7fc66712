import { once } from "node:events";
import { text } from "node:stream/consumers";
import type { TreeFile } from "../../pipeline/ports/repository.ts";
import { gitFailure, type Git } from "./git.ts";
import { parseListing } from "./output.ts";

/** The files under a folder, a batch at a time, so that a million of them are never in memory at once. */
export async function* listing(git: Git, commit: string, folder: string): AsyncGenerator<TreeFile[]> {
  const child = git.spawn(["ls-tree", "-r", "-z", "--full-tree", commit, "--", folder]);
  const ended = Promise.all([text(child.stderr), once(child, "close")]);
  // A reader may stop early, and leave it unawaited.
  ended.catch(() => {});
  try {
    let rest = "";
    for await (const chunk of child.stdout.setEncoding("utf8")) {
      const output = rest + String(chunk);
      rest = output.slice(output.lastIndexOf("\0") + 1);
      yield parseListing(output);
    }
    const [stderr] = await ended;
    if (child.exitCode !== 0) throw gitFailure("ls-tree", { stderr });
  } finally {
    child.kill();
  }
}
