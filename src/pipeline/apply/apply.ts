import { indexIdOf } from "../../domain/decide/identity.ts";
import { finalOutcome } from "../../domain/decide/rollback.ts";
import type { Result } from "../../domain/ledger/result.ts";
import type { Policy } from "../../domain/policy/policy.ts";
import { orError } from "../concurrently.ts";
import { LedgerWriter } from "../ledger/writer.ts";
import { emptyDirectory } from "../people.ts";
import type { Ports } from "../ports/index.ts";
import { assertForge, lastPolicyOf, policyOf, unloadable, type View } from "../survey.ts";
import { reportOpen, settleAbandoned } from "./abandoned.ts";
import { announce, refreshCards } from "./announce.ts";
import { readBacklog, type Backlog } from "./backlog.ts";
import { applyBatch } from "./batch.ts";
import { applyInOrder, leavePending, switchOffsIn } from "./merged.ts";
import type { Run } from "./run.ts";
import { recordUnmerged } from "./unmerged.ts";

export interface ApplyReport {
  results: Result[];
  /** What could not be done. The changes that it held up are `pending` among the results, or wait for the next run. */
  errors: string[];
  /** Tampering that was found and undone. */
  alarms: string[];
}

/** Drains everything that is merged or closed. Any number of runs may overlap, crash or be repeated. */
export async function apply(ports: Ports): Promise<ApplyReport> {
  await ports.signer();
  const writer = new LedgerWriter(ports);
  const view = await writer.view();
  const backlog = await readBacklog(ports, view);
  const policy = await lastPolicyOf(ports, view);
  assertForge(ports, policy);
  const policyIn = (current: View) => (view.policy.ok || current.policy.ok ? policyOf(current) : policy);
  const run: Run = { ports, writer, directory: emptyDirectory(), policyIn, results: [], errors: [] };
  // A step that fails must not lose the results of those before it.
  const step = async (work: () => Promise<void>) => {
    const failure = await orError(work);
    if (failure instanceof Error) run.errors.push(failure.message);
    return failure;
  };

  const stop = await step(() => drain(run, view, backlog, policy));
  if (stop) await step(() => leaveTheRest(run, view, backlog, stop.message));
  else await step(() => reportOpen(run));
  const forge = await orError(() => ports.forge());
  if (forge instanceof Error) run.errors.push(forge.message);
  else if (forge.pullRequests !== undefined) {
    const { pullRequests } = forge;
    await announce(run, pullRequests, run.results);
    const announced = run.results.length;
    if (!stop) await step(() => refreshCards(run, pullRequests));
    if (!stop) await step(() => recordUnmerged(run, pullRequests, policy));
    await announce(run, pullRequests, run.results.slice(announced));
  }
  return { results: run.results, errors: run.errors, alarms: writer.alarms };
}

async function drain(run: Run, view: View, backlog: Backlog, policy: Policy): Promise<void> {
  // A lone arrival has nothing to go ahead of, and so takes one push.
  const hurry = backlog.arrivals.length > 1 || view.ledger.state.head.attempts.length > 0 || !view.policy.ok;
  const { builtin = [], outside = [] } = hurry ? await switchOffsIn(run, backlog, policy) : {};
  // These need no provider, so one that hangs cannot keep them waiting.
  for (const batch of builtin) await applyBatch(run, batch);
  await settleAbandoned(run);
  for (const batch of outside) await applyBatch(run, batch);
  if (!view.policy.ok) throw unloadable(view.policy.findings);
  await applyInOrder(run, backlog, policy);
}

/** Names every change that a run which had to stop leaves waiting. */
async function leaveTheRest(run: Run, { ledger }: View, { arrivals }: Backlog, cause: string): Promise<void> {
  const reported = new Set(run.results.map(({ path }) => path));
  const rest = arrivals.flatMap(({ submissions }) => submissions).filter(({ path }) => !reported.has(path));
  await ledger.loadRequests(rest.map(indexIdOf));
  leavePending(run, { submissions: rest.filter((each) => !finalOutcome(ledger.state, indexIdOf(each))) }, cause);
}
