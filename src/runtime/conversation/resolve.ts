import type { Config } from "../config.ts";
import { Evaluation } from "../evaluate.ts";
import type { Context } from "../flag.ts";
import { cached, own } from "../record.ts";
import { assertShape, expecting } from "../shape.ts";
import { stamp, type Conversation, type StoredDecision, type Timed } from "./state.ts";
import { newToolKills } from "./tools.ts";

export interface ResolveOptions extends Timed {
  /** Decide only these, to keep the stored state small. By default, every flag of the environment. */
  flags?: readonly string[];
}

/** Decides every flag once, at the start, anchored on the conversation's id. Store the result; later turns read it. */
export function resolveFlagsForConversation(
  config: Config,
  conversationId: string,
  context: Context = {},
  options: ResolveOptions = {},
): Conversation {
  const conversation = newConversation(config, conversationId, options);
  const { entries, blank } = options.flags ? layoutOf(config, options.flags) : wholeLayoutOf(config);
  const values: Conversation["values"] = (conversation.values = { ...blank });
  const decisions: Conversation["decisions"] = (conversation.decisions = { ...blank });
  const evaluation = new Evaluation(config, conversationId, context);
  for (const { name, flag, revision, binding } of entries) {
    const { value, on, reason, rule = null, percentage = null } = evaluation.decide(name, flag);
    values[name] = value;
    decisions[name] = { on, reason, rule, percentage, revision, binding, fallback: flag.fallback };
  }
  return conversation;
}

const id = expecting("a string that is not empty", (value) => typeof value === "string" && value !== "");

/** A conversation with no flag decided yet. */
export function newConversation(config: Config, conversationId: string, options: Timed): Conversation {
  // Every conversation without an id would land in one bucket.
  assertShape(id, conversationId, "conversationId");
  const decidedAt = stamp(options);
  return {
    format: 1,
    id: conversationId,
    decidedAt,
    configVersion: config.version,
    values: {},
    decisions: {},
    conversions: [],
    toolKills: newToolKills([], config, { at: decidedAt, midway: false }),
    progress: {
      phase: "unreported",
      pendingCalls: [],
      planOpen: false,
      turns: 0,
      costUsd: 0,
      toolErrors: 0,
      escalatedAt: null,
      closedAt: null,
      returnedAt: null,
    },
  };
}

export function bindingOf(config: Config, name: string): Pick<StoredDecision, "revision" | "binding"> {
  const control = own(config.controls, name);
  return { revision: control?.revision ?? null, binding: control?.binding ?? "frozen" };
}

const wholeLayoutOf = cached((config: Config) => layoutOf(config, Object.keys(config.flags)));

// Copying an object that has every key is faster than adding keys, and makes `__proto__` an ordinary name.
function layoutOf(config: Config, names: readonly string[]) {
  const entries = names.flatMap((name) => {
    const flag = own(config.flags, name);
    return flag ? [{ name, flag, ...bindingOf(config, name) }] : [];
  });
  const blank: object = Object.fromEntries(entries.map(({ name }) => [name, null]));
  return { entries, blank };
}
