import { findUses, isCodePath, MAX_CODE_FILE_BYTES } from "../domain/code-uses.ts";
import type { FileContent } from "../domain/envelope.ts";
import type { CodeUse, CodeUses } from "../domain/policy/lifecycle.ts";
import type { Policy } from "../domain/policy/policy.ts";
import { textOf } from "./files.ts";
import type { Repository } from "./ports/repository.ts";
import type { Workspace } from "./ports/workspace.ts";

const FILES_AT_ONCE = 500;

async function search<File extends { path: string }>(
  policy: Policy,
  names: readonly string[],
  code: { files: File[]; read(files: File[]): Promise<(FileContent | undefined)[]> },
): Promise<CodeUses> {
  const files = code.files.filter(({ path }) => isCodePath(policy, path));
  const uses = new Map(names.map((name): [string, CodeUse[]] => [name, []]));
  for (let start = 0; start < files.length; start += FILES_AT_ONCE) {
    const batch = files.slice(start, start + FILES_AT_ONCE);
    const contents = await code.read(batch);
    for (const [index, { path }] of batch.entries()) findUses(uses, path, textOf(contents[index]) ?? "");
  }
  return files.length === 0 ? undefined : uses;
}

export async function usesInCommit(
  repository: Repository,
  commit: string,
  policy: Policy,
  names: readonly string[],
): Promise<CodeUses> {
  const files = names.length === 0 ? [] : await repository.list(commit, "");
  return search(policy, names, { files, read: (batch) => repository.contents(batch, MAX_CODE_FILE_BYTES) });
}

export async function usesInWorkspace(
  workspace: Workspace,
  policy: Policy,
  names: readonly string[],
): Promise<CodeUses> {
  const files = names.length === 0 ? [] : (await workspace.files()).map((path) => ({ path }));
  return search(policy, names, {
    files,
    read: (batch) => Promise.all(batch.map(({ path }) => workspace.read(path, MAX_CODE_FILE_BYTES))),
  });
}
