import { MAX_CODEOWNERS_BYTES, parseCodeowners, type Codeowners } from "../domain/approval/codeowners.ts";
import type { Parsed } from "../domain/document/text.ts";
import type { FileContent } from "../domain/envelope.ts";
import { CODEOWNERS_PATHS, POLICY_PATH, POLICY_PATHS } from "../domain/paths.ts";
import { loadPolicy, MAX_POLICY_BYTES } from "../domain/policy/load.ts";
import type { Policy } from "../domain/policy/policy.ts";
import type { Repository } from "./ports/repository.ts";

const UTF8 = new TextDecoder();

export function textOf(content: FileContent | undefined): string | undefined {
  return content instanceof Uint8Array ? UTF8.decode(content) : undefined;
}

export async function readTexts(
  repository: Repository,
  commit: string,
  paths: readonly string[],
): Promise<(string | undefined)[]> {
  const files = await repository.find(commit, paths);
  const contents = await repository.contents(files.filter((file) => file !== undefined));
  let next = 0;
  return files.map((file) => file && textOf(contents[next++]));
}

/** The first of `paths` that exists. */
export async function readFirst(
  repository: Repository,
  commit: string | null,
  paths: readonly string[],
  maxBytes: number,
): Promise<{ path: string; content: FileContent } | undefined> {
  const file = commit === null ? undefined : (await repository.find(commit, paths)).find(Boolean);
  const [content] = await repository.contents(file ? [file] : [], maxBytes);
  return file && content && { path: file.path, content };
}

export async function policyAt(repository: Repository, commit: string | null): Promise<Parsed<Policy>> {
  const file = await readFirst(repository, commit, POLICY_PATHS, MAX_POLICY_BYTES);
  return loadPolicy(file?.path ?? POLICY_PATH, file?.content);
}

export async function codeownersAt(repository: Repository, commit: string | null): Promise<Codeowners | undefined> {
  const file = await readFirst(repository, commit, CODEOWNERS_PATHS, MAX_CODEOWNERS_BYTES);
  return file && parseCodeowners(file.path, textOf(file.content) ?? "");
}
