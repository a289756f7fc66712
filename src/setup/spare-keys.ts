import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import type { Clone } from "../adapters/git/clone.ts";
import { keyFileIn } from "../adapters/git/key-file.ts";
import { gitWorkspace } from "../adapters/git/workspace.ts";
import { CannotTell } from "../domain/cannot-tell.ts";
import { sameJson } from "../domain/canonical-json.ts";
import {
  activeKeys,
  generateKey,
  parseKeys,
  signerFrom,
  withEarlierRetired,
  withSpare,
} from "../domain/ledger/keys.ts";
import { KEYS_PATH } from "../domain/paths.ts";
import { described } from "../pipeline/survey.ts";
import type { LedgerKeys } from "../runtime/published.ts";
import { firstText } from "./files.ts";

/** The work tree's list, so that an edit which is not committed yet is kept. */
export async function listedKeys({ git }: Clone): Promise<LedgerKeys> {
  const file = await firstText(gitWorkspace(git), [KEYS_PATH]);
  if (file === undefined)
    throw new CannotTell(`There is no ${KEYS_PATH} here. Run this in a clone, on the default branch.`);
  const keys = parseKeys(new TextEncoder().encode(file.text));
  if (!keys.ok) throw new CannotTell(described(keys.findings));
  return keys.value;
}

export function hasSpareKey(keys: LedgerKeys): boolean {
  return activeKeys(keys).keys.length > 1;
}

function list({ git }: Clone, keys: LedgerKeys): Promise<void> {
  return gitWorkspace(git).write(KEYS_PATH, `${JSON.stringify(keys, undefined, 2)}\n`);
}

async function keepPrivately(file: string, key: string): Promise<void> {
  await mkdir(dirname(file), { recursive: true, mode: 0o700 });
  await writeFile(`${file}.new`, `${key.trim()}\n`, { mode: 0o600 });
  await rename(`${file}.new`, file);
}

/** Only the public half reaches the work tree. */
export async function addSpareKey(clone: Clone): Promise<{ key_id: string; key_file: string }> {
  const keys = await listedKeys(clone);
  const key = generateKey();
  const signer = signerFrom(key);
  const key_file = `${keyFileIn(clone.gitDir)}-${signer.id}`;
  await keepPrivately(key_file, key);
  await list(clone, withSpare(keys, signer));
  return { key_id: signer.id, key_file };
}

export async function readKey(file: string): Promise<string> {
  // The name is not repeated, since the key itself may have been given in its place.
  return readFile(file, "utf8").catch(() => {
    throw new CannotTell("--key names no file that can be read. Give the file that recover --add-key wrote.");
  });
}

/** Retires the keys before `key`, and says whether any were. With plain git, `apply` then finds `key` in its place. */
export async function takeUp(clone: Clone, key: string, lastSeq: number): Promise<boolean> {
  if (clone.origin === undefined) await keepPrivately(keyFileIn(clone.gitDir), key);
  const before = await listedKeys(clone);
  const after = withEarlierRetired(before, signerFrom(key).id, lastSeq);
  if (!sameJson(before, after)) await list(clone, after);
  return !sameJson(before, after);
}
