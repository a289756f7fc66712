import { decide, type Plan, type Scope } from "../../domain/decide/decide.ts";
import { identityOf, type Decision } from "../../domain/decide/decision.ts";
import type { Proposal } from "../../domain/decide/world.ts";
import { pendingResult, resultOf, type Result } from "../../domain/ledger/result.ts";
import { isOutside, type Policy } from "../../domain/policy/policy.ts";
import { targetKey } from "../../domain/target.ts";
import { requestsIn } from "../submissions.ts";
import type { View } from "../survey.ts";
import { gatherWorld, type GatheredWorld } from "../world.ts";
import { carryOut } from "./attempts.ts";
import { withFates } from "./backlog.ts";
import type { Run } from "./run.ts";
import { watchSegments } from "./segments.ts";

export interface Batch extends Scope {
  proposals: Proposal[];
  claims?: ReadonlyMap<string, string>;
  /** Moves the plan's cursors, so that they go in the same commit as its entries. */
  finish?(plan: Plan, view: View): void;
}

/**
 * Cuts the proposals after each one that names an outside provider. Its attempts are then the only open ones, so a crash
 * puts few flags on hold, and the next proposal is decided on a fresh reading.
 */
export function batchesOf(proposals: Proposal[], policy: Policy): Proposal[][] {
  const batches: Proposal[][] = [[]];
  for (const [index, proposal] of proposals.entries()) {
    batches.at(-1)?.push(proposal);
    const outside = requestsIn(proposal.submissions).some(({ target }) => isOutside(policy, target));
    if (outside && index < proposals.length - 1) batches.push([]);
  }
  return batches;
}

/** Decides a batch, commits its entries, and only then writes to any outside provider. */
export async function applyBatch(run: Run, batch: Batch): Promise<Decision[]> {
  const { ports, directory } = run;
  const { plan, world } = await run.writer.transact(async (view) => {
    const proposals = await Promise.all(
      batch.proposals.map(async (each) =>
        each.stage === "merged" ? { ...each, submissions: await withFates(ports, view.main, each.submissions) } : each,
      ),
    );
    const gathered = await gatherWorld(ports, view, {
      policy: run.policyIn(view),
      proposals,
      directory,
      claims: batch.claims,
    });
    const decided = await decideWritable(run, gathered, proposals, batch);
    batch.finish?.(decided, view);
    return { draft: decided.state, value: { plan: decided, world: gathered } };
  });
  run.results.push(...plan.decisions.flatMap(recordedResult));
  const known = { policy: world.policy, state: plan.state };
  await carryOut(run, known);
  await watchSegments(run, known);
  return plan.decisions;
}

/** An attempt that could not be sent would end in a hold, so a missing write credential keeps the change pending. */
async function decideWritable(
  { ports }: Run,
  world: GatheredWorld,
  proposals: Proposal[],
  scope: Scope,
): Promise<Plan> {
  const plan = decide(world, proposals, scope);
  let writable = true;
  for (const { target } of plan.state.entries.filter((entry) => entry.type === "attempt")) {
    try {
      (await ports.providers.at(world.policy, target)).assertWritable();
    } catch (error) {
      if (!(error instanceof Error)) throw error;
      world.live.set(targetKey(target), error);
      writable = false;
    }
  }
  return writable ? plan : decide(world, proposals, scope);
}

function recordedResult({ entry, first, proposal }: Decision): Result[] {
  if (entry?.type === "outcome") return [resultOf(entry)];
  return entry?.type === "repeat" && first
    ? [{ ...resultOf(first), pull_request: proposal.pullRequest ?? null, repeat: true }]
    : [];
}

export function undecidedResult({
  submission,
  proposal,
  findings,
}: Pick<Decision, "submission" | "findings"> & { proposal?: Proposal }): Result {
  const [request] = requestsIn([submission]);
  return pendingResult({
    request_id: identityOf(submission).id ?? null,
    operation: request?.envelope.operation ?? null,
    flag: request ? targetKey(request.target) : null,
    path: submission.path,
    pull_request: proposal?.pullRequest ?? null,
    findings,
  });
}
