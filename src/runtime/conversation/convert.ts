import { sameValue } from "../canonical.ts";
import { isOlder, type Config } from "../config.ts";
import type { Decision } from "../evaluate.ts";
import { killsOf } from "../kills.ts";
import { own } from "../record.ts";
import { isAtSafePoint } from "./progress.ts";
import { bindingOf } from "./resolve.ts";
import { flagValue, standing, type Conversation, type Conversion } from "./state.ts";

type Why = Pick<Conversion, "cause" | "by" | "reason">;

/** What a flag that is not frozen would serve now, if that is known. */
export type Decide = (name: string) => Pick<Decision, "value" | "on"> | undefined;

/** Takes away each variant that a kill or a due retreat reaches, and then those that rest on it. */
export function withdrawVariants(conversation: Conversation, config: Config, at: string): Conversation {
  const names = Object.keys(conversation.decisions);
  const due = new Map<string, Why>();
  for (const name of names) {
    const why = whyWithdrawn(conversation, config, name);
    if (why) due.set(name, why);
  }
  let next = conversation;
  for (const [name, why] of due) {
    const first = own(next.decisions, name);
    const to = (own(config.flags, name) ?? first)?.fallback ?? null;
    if (standing(next, name).on) next = convert(next, config, { flag: name, ...why, at, to, on: false });
    // A dynamic flag that has gone off may still have frozen ones resting on it.
    else if (!first?.on) continue;
    for (const other of names) {
      const rests = (own(config.flags, other) ?? own(config.controls, other))?.prerequisites?.includes(name);
      if (rests && !due.has(other)) due.set(other, { cause: "prerequisite", by: name, reason: why.reason });
    }
  }
  return next;
}

function whyWithdrawn(conversation: Conversation, config: Config, name: string): Why | undefined {
  const kill = killsOf(config).flags.get(name);
  if (kill) return { ...kill, reason: null };
  for (const { live_conversations: cause, version, request_id, reason } of own(config.controls, name)?.retreats ?? []) {
    if (cause === "let_finish" || !isOlder(standing(conversation, name).since, version)) continue;
    if (cause === "immediate" || isAtSafePoint(conversation)) return { cause, by: request_id, reason };
  }
  return undefined;
}

/** A flag follows the live config only if it was not frozen at the start and is not now. */
export function isFollowed(conversation: Conversation, config: Config, name: string): boolean {
  return own(conversation.decisions, name)?.binding !== "frozen" && bindingOf(config, name).binding !== "frozen";
}

export function followFlags(conversation: Conversation, config: Config, at: string, decide: Decide): Conversation {
  let next = conversation;
  for (const name of Object.keys(conversation.decisions)) {
    if (!isFollowed(next, config, name)) continue;
    const { on, since } = standing(next, name);
    const live = isOlder(config.version, since) ? undefined : decide(name);
    if (!live || (live.on === on && sameValue(live.value, flagValue(next, name, null)))) continue;
    next = convert(next, config, {
      flag: name,
      cause: "dynamic",
      by: name,
      reason: null,
      at,
      to: live.value,
      on: live.on,
    });
  }
  return next;
}

function convert(
  conversation: Conversation,
  config: Config,
  change: Omit<Conversion, "from" | "fromVersion" | "toVersion">,
): Conversation {
  const conversion = {
    ...change,
    from: flagValue(conversation, change.flag, null),
    fromVersion: standing(conversation, change.flag).since,
    toVersion: config.version,
  };
  return {
    ...conversation,
    values: { ...conversation.values, [change.flag]: change.to },
    conversions: [...conversation.conversions, conversion],
  };
}
