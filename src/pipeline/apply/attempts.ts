import { LEASE_MS } from "../../domain/decide/record.ts";
import { provisionalMetadata, settled, statusAfter, type Aftermath } from "../../domain/decide/sighting.ts";
import type { Attempt, Link } from "../../domain/ledger/entry.ts";
import { append } from "../../domain/ledger/reduce.ts";
import { resultOf, succeeded, type Result } from "../../domain/ledger/result.ts";
import type { Policy } from "../../domain/policy/policy.ts";
import { targetKey } from "../../domain/target.ts";
import { isoTime } from "../../domain/time.ts";
import { concurrently, orError } from "../concurrently.ts";
import { readLive, readMany, type LiveObservation, type Readings } from "../readings.ts";
import type { Run } from "./run.ts";
import { paired, recordTwin, twinsOf, type Twin } from "./twins.ts";

type Open = Attempt & Link;
interface Ended {
  attempt: Open;
  aftermath: Aftermath;
  twins?: Twin[];
}

/** Writes each attempt that this run has just pushed, reads it back, and commits the outcomes. */
export async function carryOut(run: Run, policy: Policy, attempts: Open[], live: Readings): Promise<void> {
  const ended: Ended[] = [];
  let stopped: Open | undefined;
  for (const attempt of attempts.toSorted(
    (one, other) => Number(other.switch_off ?? false) - Number(one.switch_off ?? false),
  )) {
    const reading = live.get(targetKey(attempt.target));
    const obstacle = attempt.switch_off
      ? undefined
      : stopped && `${stopped.request_id}, of the same set, was not applied, so the set stopped half-way.`;
    const twins = twinsOf(policy, attempt).filter(
      (twin) => obstacle === undefined && !attempts.some(({ target }) => targetKey(target) === targetKey(twin)),
    );
    const earlier = await readMany(run.ports, policy, twins);
    const aftermath = await send(run, policy, attempt, {
      reading: reading instanceof Error ? undefined : reading,
      obstacle,
    });
    const [status] = statusAfter(attempt, aftermath);
    const later = await readMany(run.ports, policy, status === "applied" ? twins : []);
    ended.push({ attempt, aftermath, twins: paired(twins, earlier, later) });
    if (!attempt.switch_off && !succeeded({ status })) stopped ??= attempt;
  }
  await conclude(run, ended);
}

async function send(
  { ports }: Run,
  policy: Policy,
  attempt: Open,
  { reading, obstacle }: { reading: LiveObservation | undefined; obstacle: string | undefined },
): Promise<Aftermath> {
  const provider = await ports.providers.at(policy, attempt.target);
  // Past half of the lease, another run could settle the attempt while this write is still on its way.
  const late = ports.clock() > Date.parse(attempt.lease_until) - LEASE_MS / 2;
  const message = obstacle ?? (late ? "Half of the attempt's lease had passed." : undefined);
  if (message !== undefined) {
    return {
      receipt: { execution: "not_attempted", provider_request_id: null, replies: [], message },
      readBack: new Error(message),
    };
  }
  ports.progress(`Writing ${targetKey(attempt.target)}`);
  const receipt = await provider.write(attempt.calls);
  const seen = await orError(async () => {
    const readBack = await readLive(ports, policy, attempt.target);
    return {
      readBack,
      raced: receipt.execution === "refused" ? undefined : await reading?.raced?.(attempt.calls, readBack),
    };
  });
  return seen instanceof Error ? { receipt, readBack: seen } : { receipt, ...seen };
}

/** Settles the attempts whose run never came back, by reading only. A write is never sent twice. */
export async function settleAbandoned(run: Run): Promise<void> {
  const view = await run.writer.view();
  const { ledger } = view;
  const abandoned = ledger.state.head.attempts.filter(
    ({ lease_until }) => run.ports.clock() >= Date.parse(lease_until),
  );
  await ledger.loadEntries(abandoned.map(({ seq }) => seq));
  const attempts = abandoned.map(({ seq }) => ledger.state.entry(seq)).filter((entry) => entry.type === "attempt");
  const ended = await concurrently(attempts, async (attempt): Promise<Ended[]> => {
    const readBack = await orError(() => readLive(run.ports, run.policyIn(view), attempt.target));
    if (!(readBack instanceof Error)) return [{ attempt, aftermath: { readBack } }];
    // Unlike its own run, a later one can afford to wait for the provider.
    run.errors.push(`${attempt.request_id} is still open: ${readBack.message}`);
    return [];
  });
  await conclude(run, ended.flat());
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
        const provisional = provisionalMetadata(attempt, draft, aftermath);
        if (provisional) append(draft, provisional, at);
        return resultOf(append(draft, settled(attempt, draft, aftermath), at));
      });
    for (const twin of twins) recordTwin(draft, twin, at);
    return { draft, value };
  });
  run.results.push(...results);
}
