import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { filesOf } from "./envelopes.ts";
import { AGENT, type World } from "./world.ts";

/** Runs git where the branches really live, with `input` on its stdin. */
export function gitWithInput(world: World, args: string[], input = "") {
  const GIT_DIR = world.github?.gitDir ?? join(world.dir, ".git");
  const env = { ...world.env, GIT_DIR, GIT_INDEX_FILE: join(world.home, "index") };
  return execFileSync("git", args, { env, input, cwd: world.home }).toString().trim();
}

/** With plain git: an owner's merge for each item, in one process. An item is envelopes, or lines for git fast-import. */
export function mergeMany(world: World, items: any[]) {
  const commit = (ref: string, by: string, mark: number) =>
    `commit ${ref}\nmark :${mark}\ncommitter A <${world.id(by)}> ${Math.floor(world.now() / 1000)} +0000\ndata 0\n`;
  const stream = items.map((item, index) => {
    const files =
      typeof item === "string"
        ? item
        : Object.entries(filesOf(item))
            .map(([path, text]) => `M 100644 inline ${path}\ndata ${Buffer.byteLength(text!)}\n${text}\n`)
            .join("");
    const from = `from ${index === 0 ? "refs/heads/main^0" : `:${2 * index}`}\n`;
    const proposed = `${commit("refs/heads/proposed", AGENT, 2 * index + 1)}${from}${files}\n`;
    return `${proposed}${commit("refs/heads/main", "maria", 2 * index + 2)}${from}merge :${2 * index + 1}\n${files}\n`;
  });
  gitWithInput(world, ["fast-import", "--quiet", "--force"], stream.join(""));
}

/** Lengthens a branch by commits that hold no envelope. */
export function lengthen(world: World, commits: number, branch = "main") {
  const stream = Array.from({ length: commits }, (_, index) => {
    const header = `commit refs/heads/${branch}\ncommitter A <a@example.com> ${Math.floor(world.now() / 1000)} +0000\ndata 0\n`;
    return `${header}${index === 0 ? `from refs/heads/${branch}^0\n` : ""}M 100644 inline notes.txt\ndata <<END\n${index}\nEND\n\n`;
  });
  gitWithInput(world, ["fast-import", "--quiet"], stream.join(""));
}
