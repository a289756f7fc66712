import { concurrently } from "../concurrently.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { conclude, readBack, stillOpen, type Ended, type Open } from "./outcomes.ts";
import type { Run } from "./run.ts";

/** Settles the attempts whose run never came back, by reading only. A write is never sent twice. */
export async function settleAbandoned(run: Run): Promise<void> {
  const view = await run.writer.view();
  const { ledger } = view;
  const attempts = (await openAttempts(ledger)).filter(
    ({ lease_until }) => run.ports.clock() >= Date.parse(lease_until),
  );
  if (attempts.length === 0) return;
  await ledger.loadAround(
    [],
    attempts.map(({ target }) => target),
  );
  const known = { policy: run.policyIn(view), state: ledger.state };
  const ended = await concurrently(attempts, async (attempt): Promise<Ended[]> => {
    const aftermath = await readBack(run, known, attempt, { sent: true });
    if (!(aftermath.readBack instanceof Error)) return [{ attempt, aftermath }];
    // Unlike its own run, a later one can afford to wait for the provider.
    run.errors.push(`${attempt.request_id} is still open: ${aftermath.readBack.message}`);
    return [];
  });
  await conclude(run, ended.flat());
}

/** The re-run of a job that crashed in mid-write must not say that nothing is pending. */
export async function reportOpen(run: Run): Promise<void> {
  const { ledger } = await run.writer.view();
  for (const attempt of await openAttempts(ledger)) {
    if (run.results.some(({ request_id }) => request_id === attempt.request_id)) continue;
    run.results.push(stillOpen(attempt, "Another run began to write this, and has recorded no outcome."));
  }
}

async function openAttempts(ledger: Ledger): Promise<Open[]> {
  const seqs = ledger.state.head.attempts.map(({ seq }) => seq);
  await ledger.loadEntries(seqs);
  return seqs.map((seq) => ledger.state.entry(seq)).filter((entry) => entry.type === "attempt");
}
