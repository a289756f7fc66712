import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { shellWord } from "../views/escape.ts";

/** What makes a printed `flagwright …` work in the user's shell, where it would not. */
export function aliasLines(env: NodeJS.ProcessEnv, packageRoot: string): string[] {
  // npm and npx put their own folders on PATH only for as long as they run.
  const lasts = (folder: string) => env["npm_command"] === undefined || !folder.includes("node_modules");
  const folders = (env["PATH"] ?? "").split(delimiter).filter(lasts);
  if (folders.some((folder) => existsSync(join(folder, "flagwright")))) return [];
  return [`alias flagwright=${shellWord(`node ${shellWord(join(packageRoot, "dist/cli/main.js"))}`)}`];
}
