import type { Config } from "../config.ts";
import { demand } from "../demand.ts";
import { evaluatorFor } from "../evaluate.ts";
import type { Context } from "../flag.ts";
import { own } from "../record.ts";
import { followFlags, isFollowed, withdrawVariants, type Decide } from "./convert.ts";
import { withProgress } from "./progress.ts";
import { stamp, standing, type Conversation, type Timed } from "./state.ts";
import { newToolKills, stillHolds, toolNote } from "./tools.ts";

export interface Synced {
  conversation: Conversation;
  /** A sentence for the model's context about each capability that this call took away. */
  notes: string[];
}

/**
 * Applies and records what may not wait for the next turn: kills, `forceOff` and immediate retreats; at a safe point,
 * other retreats too. Call it before each model step. A closed conversation stays as it is.
 */
export function syncConversation(conversation: Conversation, config: Config, options: Timed = {}): Synced {
  demand(conversation.format === 1, "Expected a conversation in format 1.");
  if (conversation.progress.closedAt) return { conversation, notes: [] };
  const at = stamp(options);
  const next = withdrawVariants(conversation, config, at);
  const known = next.toolKills.map((kill) =>
    stillHolds(kill, config) ? kill : { ...kill, liftedAt: kill.liftedAt ?? at },
  );
  const added = newToolKills(known, config, { at, midway: true });
  const notes = [
    ...next.conversions.slice(conversation.conversions.length).map(({ flag }) => flagNote(flag)),
    ...added.map(({ tool }) => toolNote(tool)),
  ];
  return { conversation: { ...next, toolKills: [...known, ...added] }, notes };
}

/**
 * Begins a turn, and reopens a closed conversation: syncs, decides dynamic flags again with `context` unless a call is
 * pending, and marks the turn as running.
 */
export function startTurn(conversation: Conversation, config: Config, context: Context, options: Timed = {}): Synced {
  return startTurnWith(conversation, config, options, (synced) => {
    const held = Object.keys(synced.decisions)
      .filter((name) => !isFollowed(synced, config, name))
      .map((name): [string, boolean] => [name, standing(synced, name).on]);
    const decide = evaluatorFor(config, synced.id, context, held);
    return (name) => own(config.flags, name) && decide(name);
  });
}

export function startTurnWith(
  conversation: Conversation,
  config: Config,
  options: Timed,
  decideFor: (synced: Conversation) => Decide,
): Synced {
  const { conversation: synced, notes } = syncConversation(
    withProgress(conversation, { closedAt: null }),
    config,
    options,
  );
  const { pendingCalls, turns } = synced.progress;
  const followed = pendingCalls.length > 0 ? synced : followFlags(synced, config, stamp(options), decideFor(synced));
  return { conversation: withProgress(followed, { phase: "turn_running", turns: turns + 1 }), notes };
}

function flagNote(flag: string): string {
  return `The capability "${flag}" was withdrawn. Do not repeat offers that relied on it.`;
}
