import { sameJson } from "../../domain/canonical-json.ts";
import type { Plan } from "../../domain/decide/decide.ts";
import { couldNotTell, findingsIn, type Decision } from "../../domain/decide/decision.ts";
import type { Proposal } from "../../domain/decide/world.ts";
import { isOutside, type Policy } from "../../domain/policy/policy.ts";
import { maySwitchOff } from "../../domain/urgency.ts";
import { requestsIn } from "../submissions.ts";
import type { View } from "../survey.ts";
import { claimsIn, trace, type Arrival, type Backlog } from "./backlog.ts";
import { applyBatch, batchesOf, undecidedResult, type Batch } from "./batch.ts";
import type { Run } from "./run.ts";

/** An idle run commits nothing until the default branch is this far past the cursor. */
const MAX_CURSOR_LAG = 50;

/** Switch-offs are traced, decided and published before anything else is even looked up. */
export async function switchOffsIn(
  { ports }: Run,
  backlog: Backlog,
  policy: Policy,
): Promise<{ builtin?: Batch[]; outside?: Batch[] }> {
  const urgent = backlog.arrivals.filter(({ submissions }) => requestsIn(submissions).some(maySwitchOff));
  if (urgent.length === 0) return {};
  const [traced, claims] = await Promise.all([trace(ports, backlog, urgent), claimsIn(ports, backlog)]);
  const batchOf = (proposals: Proposal[]): Batch => ({ proposals, claims, record: "switch-offs" });
  const isBuiltin = ({ submissions }: Proposal) =>
    !requestsIn(submissions).some(({ target }) => isOutside(policy, target));
  return {
    builtin: [batchOf(traced.filter(isBuiltin))],
    outside: traced.filter((each) => !isBuiltin(each)).map((each) => batchOf([each])),
  };
}

/** Everything that is left, in merge order. What cannot be told stays in the ledger's pending list. */
export async function applyInOrder(run: Run, backlog: Backlog, policy: Policy): Promise<void> {
  const [proposals, claims] = await Promise.all([
    trace(run.ports, backlog, backlog.arrivals),
    claimsIn(run.ports, backlog),
  ]);
  const undecided: Decision[] = [];
  const pendingIn = (decisions: Decision[]) => decisions.filter(({ verdict }) => verdict === "pending");
  const batches = batchesOf(proposals, policy);
  for (const batch of batches) {
    const finish = (plan: Plan, view: View) => {
      if (batch === batches.at(-1)) moveCursors(plan, view, backlog, [...undecided, ...pendingIn(plan.decisions)]);
    };
    undecided.push(...pendingIn(await applyBatch(run, { proposals: batch, claims, record: "everything", finish })));
  }
  run.results.push(...undecided.map(undecidedResult));
  for (const arrival of backlog.arrivals)
    if (arrival.traced instanceof Error) leavePending(run, arrival, arrival.traced.message);
}

export function leavePending(run: Run, { submissions }: Pick<Arrival, "submissions">, cause: string): void {
  run.results.push(
    ...submissions.map((submission) =>
      undecidedResult({ submission, findings: findingsIn(submission, [couldNotTell(cause)]) }),
    ),
  );
}

function moveCursors(
  { state }: Plan,
  view: View,
  { tip, cursors: from, line, arrivals }: Backlog,
  undecided: Decision[],
): void {
  const { cursors } = view.ledger.state.head;
  // Another run has been further along the branch.
  if (cursors.scanned !== from.scanned && cursors.scanned !== tip) return;
  const unfinished = new Set(undecided.map(({ proposal }) => proposal.commit));
  const pending = arrivals
    .filter(({ traced }) => traced === undefined || traced instanceof Error || unfinished.has(traced.commit))
    .map(({ commit, since }) => ({ commit: commit.id, since }));
  const moved = { ...cursors, scanned: tip, floor: pending.length > 0 ? from.floor : tip, pending };
  const worthACommit = state.entries.length > 0 || arrivals.length > 0 || line.length > MAX_CURSOR_LAG;
  if (worthACommit && !sameJson(moved, cursors)) state.head = { ...state.head, cursors: moved };
}
