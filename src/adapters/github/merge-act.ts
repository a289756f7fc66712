import { type Act, sameId } from "../../domain/act.ts";
import type { Event } from "./timeline.ts";

const ARMED = ["auto_merge_enabled", "auto_squash_enabled", "auto_rebase_enabled"];
const QUEUED = ["added_to_merge_queue"];
const MOMENT_MS = 3000;

/** What is known of the merge from outside the timeline. */
export interface MergeSigns {
  queued: boolean;
  armed: boolean;
}

/**
 * The person's own act behind a merge. GitHub names whoever armed or queued a pull request as its merger, at a time
 * when that person may be asleep, so the act is traced back: from the merge to the queueing, and on to the arming.
 * Undefined if the timeline does not hold the whole story yet.
 */
export function mergeActIn(events: readonly Event[], signs: MergeSigns): Act | undefined {
  const merge = events.find(({ name }) => name === "merged");
  if (!merge) return undefined;
  if (signs.armed && !events.some(({ name }) => ARMED.includes(name))) return undefined;

  const queueing = signs.queued
    ? events.findLast(({ name }) => QUEUED.includes(name))
    : causeOf(merge, events, { on: QUEUED, off: "removed_from_merge_queue" });
  if (signs.queued && !queueing) return undefined;

  const arming = causeOf(queueing ?? merge, events, { on: ARMED, off: "auto_merge_disabled" });
  if (arming) return { kind: "auto_merge", by: arming.by, at: arming.at };
  if (queueing) return { kind: "merge_queue", by: queueing.by, at: queueing.at };
  return { kind: "merge", by: merge.by, at: merge.at };
}

/** The standing order that `effect` carried out, unless another person stepped in and did it by hand. */
function causeOf(
  effect: Event,
  events: readonly Event[],
  { on, off }: { on: string[]; off: string },
): Event | undefined {
  const earlier = events.slice(0, events.indexOf(effect));
  const order = earlier.findLast(({ name }) => on.includes(name));
  if (!order) return undefined;
  const samePerson = sameId(order.by.id, effect.by.id);
  if (!samePerson && !effect.by.bot) return undefined;
  const ending = earlier.slice(earlier.indexOf(order)).find(({ name }) => name === off);
  // GitHub may log the end of an order as it carries it out, a moment before the effect.
  const endedByEffect = ending && samePerson && Date.parse(effect.at) - Date.parse(ending.at) <= MOMENT_MS;
  return !ending || endedByEffect ? order : undefined;
}
