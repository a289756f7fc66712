import { sameJson } from "../../domain/canonical-json.ts";
import type { Call } from "../../domain/served.ts";
import type { Json } from "../../runtime/flag.ts";
import type { FlagState } from "./state.ts";

export type Operation = { op: "test" | "add" | "replace" | "remove"; path: string; value?: Json };

export function environmentPointer(environment: string, field: string): string {
  return `/environments/${environment.replaceAll("~", "~0").replaceAll("/", "~1")}/${field}`;
}

export function versionTest(environment: string, version: number): Operation {
  return { op: "test", path: environmentPointer(environment, "version"), value: version };
}

/** JSON Patch, because a semantic patch has no precondition. Nothing, if there is nothing to change. */
export function patchCalls(
  path: string,
  requestId: string,
  { tests, edits }: Record<"tests" | "edits", Operation[]>,
): Call[] {
  if (edits.length === 0) return [];
  return [{ method: "PATCH", path, body: { comment: `Flagwright ${requestId}`, patch: [...tests, ...edits] } }];
}

/** `add` also overwrites a member, and works where LaunchDarkly left an empty one out. */
export function memberEdits(path: string, before: Json | undefined, after: Json | undefined): Operation[] {
  if (sameJson(before, after)) return [];
  if (after === undefined) return [{ op: "remove", path }];
  return [{ op: before === undefined || sameJson(before, []) ? "add" : "replace", path, value: after }];
}

export function flagEdits(environment: string, before: FlagState, after: FlagState): Operation[] {
  const pointer = (field: string) => environmentPointer(environment, field);
  const fields = ["offVariation", "prerequisites", "targets", "contextTargets", "fallthrough", "on"] as const;
  const rules =
    before.rules.length === after.rules.length
      ? after.rules.flatMap((rule, at) => memberEdits(pointer(`rules/${at}`), before.rules[at], rule))
      : memberEdits(pointer("rules"), before.rules, after.rules);
  return [
    ...(before.archived ? memberEdits("/archived", true, after.archived) : []),
    ...after.variations.slice(before.variations.length).flatMap((value, added): Operation[] => [
      { op: "add", path: "/variations/-", value: { value } },
      // Variations belong to all environments, so this one's version does not guard the index.
      { op: "test", path: `/variations/${before.variations.length + added}/value`, value },
    ]),
    ...rules,
    ...fields.flatMap((field) => memberEdits(pointer(field), before[field], after[field])),
    ...(before.archived ? [] : memberEdits("/archived", false, after.archived)),
  ];
}
