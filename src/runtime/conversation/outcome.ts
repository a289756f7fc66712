import type { Json } from "../flag.ts";
import type { ConfigVersion } from "../published.ts";
import { HOUR_MS } from "../time.ts";
import { flagValue, type Cause, type Conversation, type Progress, type StoredDecision, type Timed } from "./state.ts";

/** How one conversation went. Plain JSON: one line of the file that `flagwright compare` reads. */
export interface Outcome {
  format: 1;
  conversationId: string;
  configVersion: ConfigVersion;
  decidedAt: string;
  closedAt: string | null;
  resolvedWithoutHuman: boolean;
  turns: number;
  totalCostUsd: number;
  toolErrors: number;
  /** Null until the return window has passed, so that early returns do not inflate the rate. */
  cameBack: boolean | null;
  /** A tool was killed while the conversation was live. */
  toolKilled: boolean;
  flags: Record<string, Assignment>;
}

/** What a flag served at the start, and the cause of its first conversion. */
export interface Assignment extends Omit<StoredDecision, "binding" | "fallback"> {
  value: Json;
  converted: Cause | null;
}

export interface OutcomeOptions extends Timed {
  /** How long after the close a return counts. 24 by default. */
  returnWindowHours?: number;
}

export function conversationOutcome(conversation: Conversation, options: OutcomeOptions = {}): Outcome {
  const { progress } = conversation;
  const flags = Object.entries(conversation.decisions).map(([name, decision]): [string, Assignment] => {
    const { binding: _binding, fallback: _fallback, ...why } = decision;
    const first = conversation.conversions.find(({ flag }) => flag === name);
    const value = first ? first.from : flagValue(conversation, name, null);
    return [name, { value, ...why, converted: first?.cause ?? null }];
  });
  return {
    format: 1,
    conversationId: conversation.id,
    configVersion: conversation.configVersion,
    decidedAt: conversation.decidedAt,
    closedAt: progress.closedAt,
    resolvedWithoutHuman: !!progress.closedAt && !progress.escalatedAt,
    turns: progress.turns,
    totalCostUsd: progress.costUsd,
    toolErrors: progress.toolErrors,
    cameBack: cameBack(progress, options),
    toolKilled: conversation.toolKills.some(({ midway }) => midway),
    flags: Object.fromEntries(flags),
  };
}

function cameBack({ closedAt, returnedAt }: Progress, { now = new Date(), returnWindowHours = 24 }: OutcomeOptions) {
  if (!closedAt) return null;
  const windowEndMs = Date.parse(closedAt) + returnWindowHours * HOUR_MS;
  if (+now < windowEndMs) return null;
  return !!returnedAt && Date.parse(returnedAt) <= windowEndMs;
}
