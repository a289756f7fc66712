import { demand } from "../demand.ts";
import { stamp, type Conversation, type Progress, type Timed } from "./state.ts";

/** What the application reports between one `startTurn` and the next. */
export type ConversationEvent =
  | { type: "tool_called"; callId: string }
  | { type: "tool_returned"; callId: string; ok: boolean }
  | { type: "spent"; costUsd: number }
  | { type: "plan_opened" | "plan_closed" | "answer_delivered" | "escalated" | "closed" | "came_back" };

/** The conversation after an event. */
export function recordEvent(conversation: Conversation, event: ConversationEvent, options: Timed = {}): Conversation {
  return withProgress(conversation, changeFor(conversation.progress, event, options));
}

/** An answer was delivered, no call is pending and no plan is open. Never true where nothing was reported. */
export function isAtSafePoint({ progress }: Conversation): boolean {
  return progress.phase === "answer_delivered" && progress.pendingCalls.length === 0 && !progress.planOpen;
}

export function withProgress(conversation: Conversation, change: Partial<Progress>): Conversation {
  return { ...conversation, progress: { ...conversation.progress, ...change } };
}

function changeFor(progress: Progress, event: ConversationEvent, options: Timed): Partial<Progress> {
  switch (event.type) {
    case "tool_called":
      return { phase: "turn_running", pendingCalls: [...new Set(progress.pendingCalls).add(event.callId)] };
    case "tool_returned":
      // The model has yet to answer with this result, even if it arrived after the turn's end.
      return {
        phase: "turn_running",
        pendingCalls: progress.pendingCalls.filter((id) => id !== event.callId),
        toolErrors: progress.toolErrors + (event.ok ? 0 : 1),
      };
    case "spent":
      demand(Number.isFinite(event.costUsd) && event.costUsd >= 0, "costUsd must be 0 or more.");
      return { costUsd: progress.costUsd + event.costUsd };
    case "plan_opened":
    case "plan_closed":
      return { planOpen: event.type === "plan_opened" };
    case "answer_delivered":
      return { phase: "answer_delivered" };
    case "escalated":
      return { escalatedAt: progress.escalatedAt ?? stamp(options) };
    case "closed":
      return { closedAt: progress.closedAt ?? stamp(options) };
    case "came_back":
      return { returnedAt: progress.returnedAt ?? stamp(options) };
    default:
      throw new TypeError("Unknown event type.");
  }
}
