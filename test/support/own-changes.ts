import { readdir, readFile } from "node:fs/promises";
import { basename, join, relative } from "node:path";
import { PACKAGE_ROOT } from "./machine.ts";
import { POLICY, startWorld } from "./world.ts";

/** Takes this repository's own envelopes, in the order of their ids, through the pipeline under its own policy. */
export async function replayOwnChanges() {
  const textOf = (path: string) => readFile(join(PACKAGE_ROOT, path), "utf8");
  const paths = (await readdir(join(PACKAGE_ROOT, "changes"), { recursive: true, withFileTypes: true }))
    .filter(({ name }) => name.endsWith(".json"))
    .map(({ parentPath, name }) => relative(PACKAGE_ROOT, join(parentPath, name)))
    .sort((one, other) => basename(one).localeCompare(basename(other)));
  const world = await startWorld({ forge: "github", files: { [POLICY]: await textOf(POLICY) } });
  const results = [];
  for (const path of paths) results.push(await world.land({ [path]: await textOf(path) }));
  return { world, results };
}
