import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { build } from "rolldown";

const ENTRY = fileURLToPath(new URL("simulate.ts", import.meta.url));

/** The simulation and the source as one module. `alter` gets each file's text and path, and may give another text. */
export async function loadSimulation(alter = (text, _path) => text) {
  const folder = await mkdtemp(join(tmpdir(), "flagwright-simulation-"));
  try {
    const file = join(folder, "simulation.mjs");
    const plugins = [{ name: "alter", transform: (text, path) => alter(text, path.replaceAll("\\", "/")) }];
    await build({ input: ENTRY, platform: "node", plugins, output: { file, codeSplitting: false } });
    return await import(pathToFileURL(file).href);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
