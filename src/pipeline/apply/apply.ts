import { identityOf } from "../../domain/decide/decision.ts";
import { indexId } from "../../domain/ledger/reduce.ts";
import type { Result } from "../../domain/ledger/result.ts";
import { orError } from "../concurrently.ts";
import { LedgerWriter } from "../ledger/writer.ts";
import { emptyDirectory } from "../people.ts";
import type { Ports } from "../ports/index.ts";
import { assertForge, lastPolicyOf, policyOf, unloadable, type View } from "../survey.ts";
import { announce, refreshCards } from "./announce.ts";
import { reportOpen, settleAbandoned } from "./attempts.ts";
import { readBacklog, type Backlog } from "./backlog.ts";
import { applyInOrder, applySwitchOffs, leavePending } from "./merged.ts";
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
    return !(failure instanceof Error);
  };

  const drained = await step(async () => {
    await settleAbandoned(run);
    // A lone arrival has nothing to go ahead of, and so takes one push.
    if (backlog.arrivals.length > 1 || !view.policy.ok) await applySwitchOffs(run, backlog, policy);
    if (view.policy.ok) return applyInOrder(run, backlog, policy);
    return waitForPolicy(run, backlog, unloadable(view.policy.findings));
  });
  if (drained) await step(() => reportOpen(run));
  const forge = await orError(() => ports.forge());
  if (forge instanceof Error) run.errors.push(forge.message);
  else if (forge.pullRequests !== undefined) {
    const { pullRequests } = forge;
    await announce(run, pullRequests, run.results);
    const announced = run.results.length;
    if (drained) await step(() => refreshCards(run, pullRequests));
    if (drained) await step(() => recordUnmerged(run, pullRequests, policy));
    await announce(run, pullRequests, run.results.slice(announced));
  }
  return { results: run.results, errors: run.errors, alarms: writer.alarms };
}

async function waitForPolicy(run: Run, { arrivals }: Backlog, cause: Error): Promise<never> {
  const { ledger } = await run.writer.view();
  const all = arrivals.flatMap(({ submissions }) => submissions);
  const idOf = (submission: (typeof all)[number]) => indexId(identityOf(submission).id, submission.path);
  await ledger.loadRequests(all.map(idOf));
  leavePending(
    run,
    { submissions: all.filter((each) => ledger.state.request(idOf(each))?.owner === undefined) },
    cause.message,
  );
  throw cause;
}
