import { prefixOf } from "../bucket.ts";
import type { Config } from "../config.ts";
import { demand } from "../demand.ts";
import { evaluatorFor } from "../evaluate.ts";
import type { Context } from "../flag.ts";
import { cached, own } from "../record.ts";
import { stamp, type Conversation, type StoredDecision, type Timed } from "./state.ts";
import { newToolKills } from "./tools.ts";

export interface ResolveOptions extends Timed {
  /** Decide only these and their prerequisites, to keep the stored state small. By default, every flag of the environment. */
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
  const sample = options.flags ? sampleOf(config, options.flags) : wholeSampleOf(config);
  const values = (conversation.values = { ...sample.values });
  const decisions = (conversation.decisions = { ...sample.decisions });
  const decide = evaluatorFor(config, conversationId, context);
  for (const { name, flag, prefix, value: usual, stored } of sample.entries) {
    const { value, on, reason, rule = null, percentage = null } = decide(name, flag, prefix);
    if (reason === stored.reason && rule === stored.rule) continue;
    if (value !== usual) values[name] = value;
    const { revision, binding, fallback } = stored;
    decisions[name] = { on, reason, rule, percentage, revision, binding, fallback };
  }
  return conversation;
}

/** A conversation with no flag decided yet. */
export function newConversation(config: Config, conversationId: string, options: Timed): Conversation {
  // Every conversation without an id would land in one bucket.
  demand(typeof conversationId === "string" && conversationId, "Expected a conversation id.");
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

const wholeSampleOf = cached((config: Config) => sampleOf(config, Object.keys(config.flags)));

/**
 * The decisions for an arbitrary conversation. Most of a real one's are the same, and correcting a copy is faster than
 * adding keys one by one. It also makes `__proto__` an ordinary name.
 */
function sampleOf(config: Config, names: readonly string[]) {
  const decide = evaluatorFor(config, "", {});
  // A flag's prerequisites are stored too, or a kill of one could not reach it.
  const wanted = new Set(names);
  for (const name of wanted) for (const needed of own(config.flags, name)?.prerequisites ?? []) wanted.add(needed);
  const entries = [...wanted].flatMap((name) => {
    const flag = own(config.flags, name);
    if (!flag) return [];
    const { value, on, reason, rule = null, percentage = null } = decide(name);
    const stored: StoredDecision = {
      on,
      reason,
      rule,
      percentage,
      ...bindingOf(config, name),
      fallback: flag.fallback,
    };
    return { name, flag, prefix: prefixOf(name), value, stored };
  });
  return {
    entries,
    values: Object.fromEntries(entries.map(({ name, value }) => [name, value])),
    decisions: Object.fromEntries(entries.map(({ name, stored }) => [name, stored])),
  };
}
