import { editBehindRefusal, provisionalMetadata, settled, type Aftermath } from "../../domain/decide/sighting.ts";
import { place, wholeFile } from "../../domain/finding.ts";
import type { Attempt, Link } from "../../domain/ledger/entry.ts";
import { append } from "../../domain/ledger/reduce.ts";
import { pendingResult, resultOf, type Result } from "../../domain/ledger/result.ts";
import { targetKey } from "../../domain/target.ts";
import { isoTime } from "../../domain/time.ts";
import { orError } from "../concurrently.ts";
import { datedAfter, readLive, type Known } from "../readings.ts";
import type { Run } from "./run.ts";
import { recordTwin, type Twin } from "./twins.ts";

export type Open = Attempt & Link;
export interface Ended {
  attempt: Open;
  aftermath: Aftermath;
  twins?: Twin[];
}

export async function readBack(
  { ports }: Run,
  { policy, state }: Known,
  { target, before, calls }: Open,
  { sent }: { sent: boolean },
): Promise<Aftermath> {
  const seen = await orError(async () => {
    const reading = await readLive(ports, policy, target);
    return {
      readBack: datedAfter(state, target, reading),
      raced: sent ? await reading.raced(before, calls) : undefined,
    };
  });
  return seen instanceof Error ? { readBack: seen } : seen;
}

/** An attempt with no outcome is not "nothing was decided": the provider may have changed. */
export function stillOpen(attempt: Open, message: string, execution: Result["execution"] = "unknown"): Result {
  const { request_id, operation = null, target, submission, lease_until, authorization = null } = attempt;
  const fix = `Run apply from ${lease_until}. It settles this by reading the flag, and sends nothing again.`;
  return pendingResult({
    request_id,
    operation,
    flag: targetKey(target),
    path: submission.path,
    pull_request: submission.pull_request ?? null,
    authorization,
    execution,
    findings: place(wholeFile(submission.path), [{ code: "being-written", message, fix }]),
  });
}

async function record(run: Run, ended: Ended[]): Promise<Result[]> {
  const twins = ended.flatMap((each) => each.twins ?? []);
  return run.writer.transact(async ({ ledger }) => {
    await ledger.loadRequests(ended.map(({ attempt }) => attempt.request_id));
    await ledger.loadAround([...ended.map(({ attempt }) => attempt), ...twins].map(({ target }) => target));
    const draft = ledger.state.fork();
    const at = isoTime(run.ports.clock());
    const value: Result[] = ended
      .filter(({ attempt }) => draft.head.attempts.some(({ seq }) => seq === attempt.seq))
      .map(({ attempt, aftermath }) => {
        const first = provisionalMetadata(attempt, draft, aftermath) ?? editBehindRefusal(attempt, draft, aftermath);
        if (first) append(draft, first, at);
        return resultOf(append(draft, settled(attempt, draft, aftermath), at));
      });
    for (const twin of twins) recordTwin(draft, twin, at);
    return { draft, value };
  });
}

/** Commits the outcomes. If that fails, the run stops, and its results still say what was sent. */
export async function conclude(run: Run, ended: Ended[]): Promise<void> {
  if (ended.length === 0) return;
  const results = await orError(() => record(run, ended));
  if (!(results instanceof Error)) return void run.results.push(...results);
  for (const { attempt, aftermath } of ended) {
    const execution = aftermath.receipt?.execution ?? "unknown";
    const message = `The write was ${execution.replace("_", " ")}, and its outcome could not be recorded.`;
    run.results.push(stillOpen(attempt, message, execution));
  }
  throw results;
}
