import { join } from "node:path";
import manifest from "../../package.json" with { type: "json" };
import { CannotTell } from "../domain/cannot-tell.ts";
import { sha256 } from "../domain/canonical-json.ts";
import { textOf } from "../pipeline/files.ts";
import type { Workspace } from "../pipeline/ports/workspace.ts";

export const INSTALLED_PATH = "policies/installed.json";
export const VERSION = manifest.version;
export const MAX_FILE_BYTES = 16 * 1024 * 1024;

/** The digest of each file as `init` last wrote it, which tells an old file from an edited one. */
interface Installed {
  version: string | undefined;
  digests: Map<string, string>;
}

export interface Installation {
  written: string[];
  /** Files that were there, and are left as they are. */
  kept: string[];
  /** Edited files of which there is a newer version, and where that was put. */
  behind: { path: string; newer: string }[];
}

export function installedFrom(text = "{}"): Installed {
  try {
    const pairs = new Map<string, string>();
    JSON.parse(text, (key, value: unknown) => (typeof value === "string" && pairs.set(key, value), value));
    return { version: pairs.get("version"), digests: pairs };
  } catch {
    throw new CannotTell(`${INSTALLED_PATH} is not JSON. Restore it, or delete it to have every file count as edited.`);
  }
}

export async function readInstalled(workspace: Workspace): Promise<Installed> {
  const installed = installedFrom(textOf(await workspace.read(INSTALLED_PATH, MAX_FILE_BYTES)));
  const release = (version = "0") => version.replace(/[-+].*/, "");
  if (release(installed.version).localeCompare(release(VERSION), "en", { numeric: true }) > 0)
    throw new CannotTell(
      `This repository has Flagwright ${installed.version}, and this command is the older ${VERSION}. Upgrade it first.`,
    );
  return installed;
}

/** Writes each file that is missing, and replaces each that nobody has edited. The others' new text goes to `aside`. */
export async function install(
  workspace: Workspace,
  { digests }: Installed,
  { files, aside }: { files: [path: string, text: string][]; aside: string },
): Promise<Installation> {
  const done: Installation = { written: [], kept: [], behind: [] };
  const recorded: Record<string, string | undefined> = {};
  async function put(path: string, text: string, mayReplace: (digest: string) => boolean): Promise<boolean> {
    const content = await workspace.read(path, MAX_FILE_BYTES);
    const there = content === undefined ? undefined : digestOf(textOf(content) ?? "");
    const same = there === digestOf(text);
    const write = there === undefined || (!same && mayReplace(there));
    if (write) await workspace.write(path, text);
    (write ? done.written : done.kept).push(path);
    return write || same;
  }

  for (const [path, text] of files) {
    const current = await put(path, text, (digest) => digest === digests.get(path));
    recorded[path] = digestOf(text);
    if (current || digests.get(path) === digestOf(text)) continue;
    const newer = join(aside, path);
    await workspace.write(newer, text);
    done.behind.push({ path, newer });
  }
  await put(INSTALLED_PATH, `${JSON.stringify({ version: VERSION, sha256: recorded }, undefined, 2)}\n`, () => true);
  return done;
}

/** A checkout on Windows changes line endings, which is no edit. */
export function digestOf(text: string): string {
  return sha256(text.replaceAll("\r\n", "\n"));
}
