import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { parseCodeowners, type Codeowners } from "../domain/approval/codeowners.ts";
import { CannotTell } from "../domain/cannot-tell.ts";
import { CODEOWNERS_PATHS } from "../domain/paths.ts";
import { loadPolicy } from "../domain/policy/load.ts";
import type { Policy } from "../domain/policy/policy.ts";
import { editorSchemas } from "../domain/schemas.ts";
import { textOf } from "../pipeline/files.ts";
import type { Workspace } from "../pipeline/ports/workspace.ts";
import { described } from "../pipeline/survey.ts";
import { MAX_FILE_BYTES } from "./installed.ts";
import { unownedIn } from "./owners.ts";
import { workflowTokens } from "./provider-tokens.ts";
import { INSTRUCTIONS_PATH, instructionsTemplate } from "./templates/instructions.ts";
import { ACTION_FOLDER, WORKFLOW_PATH, workflowTemplate } from "./templates/workflow.ts";

const BUNDLE = "dist/action/main.mjs";

export interface TextFile {
  path: string;
  text: string;
}

export async function firstText(workspace: Workspace, paths: readonly string[]): Promise<TextFile | undefined> {
  for (const path of paths) {
    const content = await workspace.read(path, MAX_FILE_BYTES);
    const text = textOf(content);
    if (text !== undefined && !text.includes("\0")) return { path, text };
    // Taken for missing, it would be written over.
    if (content !== undefined)
      throw new CannotTell(`${path} is a link, a folder, too large or not UTF-8. Make it a plain text file.`);
  }
  return undefined;
}

/** The files that come with a version of Flagwright. */
export async function versionedFiles(
  policy: Policy,
  { defaultBranch, packageRoot }: { defaultBranch: string; packageRoot: string },
): Promise<[string, string][]> {
  const files = Object.entries(editorSchemas()).map(([name, schema]): [string, string] => [
    `policies/schemas/${name}`,
    `${JSON.stringify(schema)}\n`,
  ]);
  files.push([INSTRUCTIONS_PATH, instructionsTemplate(Object.keys(policy.projects)[0] ?? "project")]);
  if (policy.forge === "git") return files;
  const packaged = (path: string) => readFile(join(packageRoot, path), "utf8");
  return [
    ...files,
    [WORKFLOW_PATH, workflowTemplate(defaultBranch, workflowTokens(policy))],
    // The bundle sits beside action.yml, since many repositories ignore every folder named dist.
    [`${ACTION_FOLDER}/action.yml`, (await packaged("action.yml")).replace(BUNDLE, "main.mjs")],
    [`${ACTION_FOLDER}/main.mjs`, await packaged(BUNDLE)],
  ];
}

export async function codeownersFile(workspace: Workspace, { local }: { local: boolean }): Promise<TextFile> {
  return (
    (await firstText(workspace, CODEOWNERS_PATHS)) ?? { path: local ? "CODEOWNERS" : ".github/CODEOWNERS", text: "" }
  );
}

export function parsed({ path, text }: TextFile): Codeowners {
  return parseCodeowners(path, text);
}

/** CODEOWNERS with a line for each guarded path that has no owner yet. */
export function withOwners(file: TextFile, owners: string[]): TextFile {
  const { path, text } = file;
  const lines = unownedIn(parsed(file)).map((pattern) => `${pattern} ${owners.join(" ")}`);
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  const added = ["# Flagwright: a merge by an owner of changes/ approves a flag change.", ...lines, ""].join(newline);
  if (lines.length === 0) return file;
  // At the top, so that every line that someone wrote still has the last word.
  const result = { path, text: text === "" ? added : `${added}${newline}${text}` };
  const [cleared] = unownedIn(parsed(result));
  if (cleared === undefined) return result;
  throw new CannotTell(`A line of ${path} with no owner leaves ${cleared} unowned. Give that line an owner.`);
}

export function policyIn({ path, text }: TextFile): Policy {
  const policy = loadPolicy(path, new TextEncoder().encode(text));
  if (!policy.ok) throw new CannotTell(described(policy.findings));
  return policy.value;
}
