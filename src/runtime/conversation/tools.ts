import { isOlder, type Config } from "../config.ts";
import { killsOf } from "../kills.ts";
import { own } from "../record.ts";
import type { Conversation, ToolKill } from "./state.ts";

export type ToolResult<Value> =
  | { ok: true; value: Value }
  | { ok: false; error: "tool_unavailable" | "tool_failed"; message: string };

type Named = { name: string };

/** The tools, given as names or as objects with a `name` or a `function.name`, that are not killed in the live config. */
export function toolsForTurn<Tool extends string | Named | { function: Named }>(
  conversation: Conversation | null | undefined,
  config: Config,
  tools: readonly Tool[],
): Tool[] {
  return tools.filter(
    (tool: string | Named | { function: Named }) =>
      !isKilled(conversation, config, typeof tool === "string" ? tool : ("name" in tool ? tool : tool.function).name),
  );
}

/** Runs a call unless its tool is killed in the live config. It never rejects: give the result to the model. */
export async function executeTool<Call extends Named, Value>(
  conversation: Conversation | null | undefined,
  config: Config,
  call: Call,
  run: (call: Call) => Value | PromiseLike<Value>,
): Promise<ToolResult<Value>> {
  if (isKilled(conversation, config, call.name)) {
    return { ok: false, error: "tool_unavailable", message: toolNote(call.name) };
  }
  try {
    return { ok: true, value: await run(call) };
  } catch (error) {
    return { ok: false, error: "tool_failed", message: error instanceof Error ? error.message : String(error) };
  }
}

export function toolNote(tool: string): string {
  return `The tool "${tool}" is switched off. Do not call it; find another way, or tell the user.`;
}

function isKilled(conversation: Conversation | null | undefined, config: Config, tool: string): boolean {
  return (
    killsOf(config).tools.has(tool) ||
    !!conversation?.toolKills.some((kill) => kill.tool === tool && stillHolds(kill, config))
  );
}

/** A server whose config is behind the one that brought a kill must not lift it. */
export function stillHolds(kill: ToolKill, config: Config): boolean {
  return (
    !kill.liftedAt &&
    (killsOf(config).tools.has(kill.tool) || (kill.cause === "kill_switch" && isOlder(config.version, kill.version)))
  );
}

export function newToolKills(known: ToolKill[], config: Config, when: Pick<ToolKill, "at" | "midway">): ToolKill[] {
  const added: ToolKill[] = [];
  for (const [tool, kill] of killsOf(config).tools) {
    // A forced-off flag also stops a tool of its name, but most often there is none to tell the model about.
    if (tool === kill.by && kill.cause === "force_off" && own(config.controls, tool)) continue;
    if (known.some((old) => old.tool === tool && old.cause === kill.cause && !old.liftedAt)) continue;
    added.push({ tool, ...kill, ...when, version: config.version, liftedAt: null });
  }
  return added;
}
