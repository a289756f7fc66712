import { isKilled } from "../snapshot.ts";
import type { Attempt, Outcome } from "./entry.ts";
import type { LedgerState } from "./state.ts";

/**
 * Live conversations get an approved kill with its attempt, so a crash or a provider that cannot be read does not keep it
 * from them. The observed state takes over once the flag has no open attempt and no hold.
 */
export function trackSentKill(state: LedgerState, entry: Attempt | Outcome): void {
  const { target } = entry;
  const moves = entry.type === "attempt" || entry.attempt_seq !== undefined || entry.status === "applied";
  const record = target && moves ? state.record(target) : undefined;
  if (record === undefined) return;
  if (entry.type === "attempt") {
    if (isKilled(entry.wanted)) state.setRecord({ ...record, kill_sent: true });
    return;
  }
  const open = state.attemptsOn(record.target).length > 0;
  if (record.kill_sent && record.hold === undefined && !open) state.setRecord({ ...record, kill_sent: undefined });
}
