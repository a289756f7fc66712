import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { ownersOf, parseCodeowners } from "../domain/approval/codeowners.ts";
import { CODEOWNERS_PATHS, POLICY_PATH } from "../domain/paths.ts";
import { editorSchemas } from "../domain/schemas.ts";
import { textOf } from "../pipeline/files.ts";
import type { Workspace } from "../pipeline/ports/workspace.ts";
import { ACTION_FOLDER, WORKFLOW_PATH } from "./templates/workflow.ts";

const MAX_BYTES = 16 * 1024 * 1024;
const BUNDLE = "dist/action/main.mjs";

export async function firstText(
  workspace: Workspace,
  paths: readonly string[],
): Promise<{ path: string; text: string } | undefined> {
  for (const path of paths) {
    const text = textOf(await workspace.read(path, MAX_BYTES));
    if (text !== undefined) return { path, text };
  }
  return undefined;
}

export function schemaFiles(): [string, string][] {
  return Object.entries(editorSchemas()).map(([name, schema]) => [
    `policies/schemas/${name}`,
    `${JSON.stringify(schema)}\n`,
  ]);
}

/** The bundle sits beside action.yml, since many repositories ignore every folder named dist. */
export async function actionFiles(packageRoot: string): Promise<[string, string][]> {
  const [manifest, bundle] = await Promise.all([
    readFile(join(packageRoot, "action.yml"), "utf8"),
    readFile(join(packageRoot, BUNDLE), "utf8"),
  ]);
  return [
    [`${ACTION_FOLDER}/action.yml`, manifest.replace(BUNDLE, "main.mjs")],
    [`${ACTION_FOLDER}/main.mjs`, bundle],
  ];
}

/** CODEOWNERS with a line for each guarded path that has no owner yet. Undefined if all have one. */
export async function codeownersFile(
  workspace: Workspace,
  owners: string[],
  { local }: { local: boolean },
): Promise<{ path: string; text: string; unowned: string[] } | undefined> {
  const { path, text } = (await firstText(workspace, CODEOWNERS_PATHS)) ?? {
    path: local ? "CODEOWNERS" : ".github/CODEOWNERS",
    text: "",
  };
  const current = parseCodeowners(path, text);
  const probes = {
    "/changes/": "changes/project/environment/flag/id.json",
    "/policies/": POLICY_PATH,
    "/.github/": WORKFLOW_PATH,
    [`/${path}`]: path,
  };
  const unowned = Object.entries(probes).flatMap(([pattern, probe]) =>
    ownersOf(current, probe).length === 0 ? pattern : [],
  );
  if (unowned.length === 0) return undefined;
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  const lines = [
    "# Flagwright: a merge by an owner of changes/ approves a flag change.",
    ...unowned.map((pattern) => `${pattern} ${owners.join(" ")}`),
  ];
  // At the top, so that every line that someone wrote still has the last word.
  return { path, text: `${lines.join(newline)}${newline}${text === "" ? "" : newline}${text}`, unowned };
}
