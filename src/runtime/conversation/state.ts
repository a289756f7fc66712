import type { Reason } from "../evaluate.ts";
import type { Json } from "../flag.ts";
import type { Kill } from "../kills.ts";
import type { Binding, ConfigVersion } from "../published.ts";
import { own } from "../record.ts";

/** Plain JSON, to store with the conversation. No function changes one: each returns the next. */
export interface Conversation {
  format: 1;
  id: string;
  decidedAt: string;
  /** Its `seq` is the ledger entry that published the deciding config. */
  configVersion: ConfigVersion;
  /** What each flag serves now. It differs from the start only by `conversions`. */
  values: Record<string, Json>;
  /** Why each flag served what it did at the start. */
  decisions: Record<string, StoredDecision>;
  conversions: Conversion[];
  toolKills: ToolKill[];
  progress: Progress;
}

export interface StoredDecision {
  on: boolean;
  reason: Reason | "provider" | "provider_error";
  rule: string | null;
  percentage: number | null;
  revision: string | null;
  binding: Binding;
  /** Kept so that a kill works after the flag is archived, and for an outside provider's flag. */
  fallback: Json;
}

export const CAUSES = ["kill_switch", "force_off", "immediate", "safe_point", "prerequisite", "dynamic"] as const;
export type Cause = (typeof CAUSES)[number];

/** A change of what one flag serves to a live conversation. */
export interface Conversion {
  flag: string;
  cause: Cause;
  /** The kill switch, `forceOff` entry, retreat's request id, prerequisite or dynamic flag behind it. */
  by: string;
  /** A retreat's stated reason. Its proposer wrote it, so it is never put in a note for the model. */
  reason: string | null;
  at: string;
  from: Json;
  to: Json;
  on: boolean;
  fromVersion: ConfigVersion;
  toVersion: ConfigVersion;
}

export interface ToolKill extends Kill {
  tool: string;
  at: string;
  version: ConfigVersion;
  /** False if the tool was already off when the conversation began. */
  midway: boolean;
  liftedAt: string | null;
}

export interface Progress {
  phase: "unreported" | "turn_running" | "answer_delivered";
  pendingCalls: string[];
  planOpen: boolean;
  turns: number;
  costUsd: number;
  toolErrors: number;
  escalatedAt: string | null;
  closedAt: string | null;
  returnedAt: string | null;
}

export interface Timed {
  /** The present, by default. */
  now?: Date;
}

let stampedMs: number;
let stamped: string;

// Writing a date costs as much as deciding several flags, and a busy server asks for each one many times.
export function stamp({ now = new Date() }: Timed): string {
  if (+now !== stampedMs) [stamped, stampedMs] = [now.toISOString(), +now];
  return stamped;
}

/**
 * What a flag serves to this conversation. It only reads: a flag that did not exist at the start gives `fallback`, as
 * does a conversation with no stored state.
 */
export function flagValue(conversation: Conversation | null | undefined, name: string, fallback: Json): Json {
  const value = conversation ? own(conversation.values, name) : undefined;
  return value === undefined ? fallback : value;
}

/** Whether the conversation has a variant of the flag now, and from which config. */
export function standing(conversation: Conversation, name: string): { on: boolean; since: ConfigVersion } {
  const last = conversation.conversions.findLast(({ flag }) => flag === name);
  return {
    on: (last ?? own(conversation.decisions, name))?.on ?? false,
    since: last?.toVersion ?? conversation.configVersion,
  };
}
