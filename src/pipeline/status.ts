import { identityOf } from "../domain/decide/decision.ts";
import { finalOutcome } from "../domain/decide/rollback.ts";
import { place, wholeFile } from "../domain/finding.ts";
import { pendingResult, resultOf, type Result } from "../domain/ledger/result.ts";
import { readBacklog } from "./apply/backlog.ts";
import { orError } from "./concurrently.ts";
import type { Ports } from "./ports/index.ts";
import { survey } from "./survey.ts";

const FIRST_POLL_MS = 200;
const LONGEST_POLL_MS = 5000;

/** A request's final result, or else how far it has come. */
export async function statusOf(ports: Ports, id: string): Promise<Result> {
  const view = await survey(ports);
  const { ledger } = view;
  await ledger.loadRequests([id]);
  const final = finalOutcome(ledger.state, id);
  if (final !== undefined) return resultOf(final);
  const waiting = (code: string, message: string, fix: string, merged = true) =>
    pendingResult({ request_id: id, merged, findings: place(wholeFile(id), [{ code, message, fix }]) });
  const record = ledger.state.request(id);
  if (record?.owner !== undefined)
    return waiting(
      "being-written",
      "Its attempt is in the ledger, and its outcome is not yet.",
      "Wait, or run flagwright apply.",
    );
  const { arrivals } = await readBacklog(ports, view);
  if (arrivals.some(({ submissions }) => submissions.some((each) => identityOf(each).id === id))) {
    return waiting(
      "not-applied",
      "It is merged, and not yet applied.",
      "Wait for the apply job, or run flagwright apply.",
    );
  }
  await ledger.loadEntries(record ? [record.latest] : []);
  const latest = record && ledger.state.entry(record.latest);
  if (latest?.type === "outcome") return resultOf(latest);
  return waiting(
    "not-merged",
    "No envelope with this id has been merged or closed.",
    "Check the id, or wait for a code owner.",
    false,
  );
}

/** Follows a request until it is no longer pending, or the time is up. A reading that fails on the way is tried again. */
export async function awaitStatus(ports: Ports, id: string, timeoutMs: number, signal?: AbortSignal): Promise<Result> {
  let said: string | undefined;
  let latest: Result | Error = await statusOf(ports, id);
  for (let [waitedMs, pauseMs] = [0, FIRST_POLL_MS]; waitedMs < timeoutMs && !signal?.aborted; waitedMs += pauseMs) {
    if (!(latest instanceof Error) && latest.status !== "pending") break;
    const why = latest instanceof Error ? latest.message : latest.findings[0]?.message;
    if (why !== said) ports.progress(`Waiting. ${(said = why)}`);
    pauseMs = Math.min(pauseMs * 1.5, LONGEST_POLL_MS, timeoutMs - waitedMs);
    await new Promise((resolve) => setTimeout(resolve, pauseMs));
    latest = await orError(() => statusOf(ports, id));
  }
  if (latest instanceof Error) throw latest;
  return latest;
}
