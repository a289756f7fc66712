import { couldNotTell } from "../../domain/decide/decision.ts";
import { LEASE_MS } from "../../domain/decide/record.ts";
import {
  editBehindRefusal,
  provisionalMetadata,
  settled,
  statusAfter,
  type Aftermath,
} from "../../domain/decide/sighting.ts";
import { place, wholeFile } from "../../domain/finding.ts";
import type { Attempt, Link } from "../../domain/ledger/entry.ts";
import { append } from "../../domain/ledger/reduce.ts";
import { pendingResult, resultOf, succeeded, type Result } from "../../domain/ledger/result.ts";
import { targetKey } from "../../domain/target.ts";
import { isoTime } from "../../domain/time.ts";
import { concurrently, orError } from "../concurrently.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { datedAfter, readLive, readMany, type Known } from "../readings.ts";
import type { Run } from "./run.ts";
import { paired, recordTwin, twinsOf, type Twin } from "./twins.ts";

type Open = Attempt & Link;
interface Ended {
  attempt: Open;
  aftermath: Aftermath;
  twins?: Twin[];
}

/** Writes each attempt that this run has just pushed in `known.state`, reads it back, and commits the outcomes. */
export async function carryOut(run: Run, known: Known): Promise<void> {
  const attempts = known.state.entries.filter((entry) => entry.type === "attempt");
  const switchOffs: Ended[] = [];
  for (const attempt of attempts.filter(({ switch_off }) => switch_off))
    switchOffs.push(await send(run, known, attempt));
  await conclude(run, switchOffs);

  const set: Ended[] = [];
  let stopped: Open | undefined;
  for (const attempt of attempts.filter(({ switch_off }) => !switch_off)) {
    const ended = stopped
      ? unsent(attempt, `${stopped.request_id}, of the same set, was not applied, so the set stopped half-way.`)
      : await send(run, known, attempt);
    set.push(ended);
    if (!succeeded({ status: statusAfter(attempt, ended.aftermath)[0] })) stopped ??= attempt;
  }
  await conclude(run, set);
}

function unsent(attempt: Open, message: string): Ended {
  const receipt: Aftermath["receipt"] = { execution: "not_attempted", provider_request_id: null, replies: [], message };
  return { attempt, aftermath: { receipt, readBack: new Error(message) } };
}

async function send(run: Run, known: Known, attempt: Open): Promise<Ended> {
  const { ports } = run;
  const provider = await ports.providers.at(known.policy, attempt.target);
  const written = new Set(known.state.head.attempts.map(({ target }) => targetKey(target)));
  const twins = twinsOf(known.policy, attempt).filter((twin) => !written.has(targetKey(twin)));
  const earlier = await readMany(ports, known.policy, twins);
  // Past half of the lease, another run could settle the attempt while this write is still on its way.
  const sendBy = Date.parse(attempt.lease_until) - LEASE_MS / 2;
  const obstacle = () => (ports.clock() > sendBy ? "Half of the attempt's lease had passed." : undefined);
  const late = obstacle();
  if (late !== undefined) return unsent(attempt, late);

  ports.progress(`Writing ${targetKey(attempt.target)}`);
  const receipt = await provider.write(attempt.calls, obstacle);
  const aftermath = { receipt, ...(await readBack(run, known, attempt, { sent: receipt.execution !== "refused" })) };
  const later = await readMany(ports, known.policy, statusAfter(attempt, aftermath)[0] === "applied" ? twins : []);
  return { attempt, aftermath, twins: paired(attempt.provider?.type ?? "", twins, earlier, later) };
}

async function readBack(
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
  for (const { request_id, operation, target, submission, lease_until } of await openAttempts(ledger)) {
    if (run.results.some((result) => result.request_id === request_id)) continue;
    const cause = `Another run began to write this. If it died, the first apply from ${lease_until} settles it by reading.`;
    run.results.push(
      pendingResult({
        request_id,
        operation: operation ?? null,
        flag: targetKey(target),
        path: submission.path,
        pull_request: submission.pull_request ?? null,
        execution: "unknown",
        findings: place(wholeFile(submission.path), [couldNotTell(cause)]),
      }),
    );
  }
}

async function openAttempts(ledger: Ledger): Promise<Open[]> {
  const seqs = ledger.state.head.attempts.map(({ seq }) => seq);
  await ledger.loadEntries(seqs);
  return seqs.map((seq) => ledger.state.entry(seq)).filter((entry) => entry.type === "attempt");
}

async function conclude(run: Run, ended: Ended[]): Promise<void> {
  if (ended.length === 0) return;
  const twins = ended.flatMap((each) => each.twins ?? []);
  const results = await run.writer.transact(async ({ ledger }) => {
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
  run.results.push(...results);
}
