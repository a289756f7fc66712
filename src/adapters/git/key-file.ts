import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";

/** Inside `.git/`, where it cannot be committed. */
export function keyFileIn(gitDir: string): string {
  return join(gitDir, "flagwright", "ledger-key");
}

/** The key and its spares. */
export async function keyFilesIn(gitDir: string): Promise<string[]> {
  const folder = dirname(keyFileIn(gitDir));
  const names = existsSync(folder) ? await readdir(folder) : [];
  return names.map((name) => join(folder, name)).filter((file) => file.startsWith(keyFileIn(gitDir)));
}

export async function readKeyFile(gitDir: string): Promise<string | undefined> {
  return existsSync(keyFileIn(gitDir)) ? readFile(keyFileIn(gitDir), "utf8") : undefined;
}

/** Never replaces a key. */
export async function writeKeyFile(gitDir: string, key: string): Promise<void> {
  await mkdir(dirname(keyFileIn(gitDir)), { recursive: true, mode: 0o700 });
  await writeFile(keyFileIn(gitDir), `${key}\n`, { mode: 0o600, flag: "wx" });
}
