import type { Plan } from "../../domain/decide/decide.ts";
import { indexIdOf, isRecorded } from "../../domain/decide/identity.ts";
import type { Proposal } from "../../domain/decide/world.ts";
import type { Policy } from "../../domain/policy/policy.ts";
import { DAY_MS, isoTime, MINUTE_MS } from "../../domain/time.ts";
import { concurrently, orError } from "../concurrently.ts";
import { codeownersAt } from "../files.ts";
import { byKnownProposers, proposalsIn } from "../known-proposers.ts";
import type { PullRequest, PullRequests } from "../ports/forge.ts";
import { applyBatch } from "./batch.ts";
import type { Run } from "./run.ts";

const MAX_PER_RUN = 50;
/** With nothing to record, the cursor is still committed once this many pull requests lie behind it. */
const MAX_CURSOR_LAG = 50;

/** Records what known proposers' pull requests had closed or refused. A capped number a run, oldest first. */
export async function recordUnmerged(run: Run, pullRequests: PullRequests, policy: Policy): Promise<void> {
  const { ports, directory } = run;
  const { main, ledger } = await run.writer.view();
  const since = ledger.state.head.cursors.pull_requests_at;
  const listedAtMs = ports.clock();
  const updated = await pullRequests.updatedSince(since);
  const around = { main, policy, directory, codeowners: await codeownersAt(ports.repository, main) };
  const known = await byKnownProposers(
    ports,
    updated.filter(({ state }) => state !== "merged"),
    around,
  );
  // Those of the cursor's own second are seen again on every run, so they must not use up the cap.
  const isNew = ({ updatedAt }: PullRequest) => Date.parse(updatedAt) > Date.parse(since);
  const taken = known.slice(0, known.filter((each) => !isNew(each)).length + MAX_PER_RUN);
  const last = (taken.length < known.length ? taken : updated).at(-1);
  if (last === undefined || (taken.length === 0 && updated.length < MAX_CURSOR_LAG)) return;

  const found = await proposalsIn(ports, taken, around);
  const submissions = found.flatMap(([, proposal]) => proposal.submissions);
  await ledger.loadRequests(submissions.map(indexIdOf));
  const unrecorded = found.filter(([, proposal]) =>
    proposal.submissions.some((each) => each.change !== "deleted" && !isRecorded(ledger.state, proposal, each)),
  );
  const told = await concurrently(unrecorded, (pair) => withCloser(run, pullRequests, pair));
  // The cursor waits at the first closure that could not be told, so that the next run sees it again.
  const untold = unrecorded[told.indexOf(undefined)]?.[0];
  const lastMs = Date.parse((untold ?? last).updatedAt);
  // Once nothing more can fall into that second it is left behind, or every run would fetch its pull requests again.
  const over = untold === undefined && taken.length === known.length && listedAtMs - lastMs > MINUTE_MS;
  const reachedMs = lastMs + (over ? 1000 : 0);
  const finish = ({ state }: Plan) => {
    const { cursors } = state.head;
    if (reachedMs <= Date.parse(cursors.pull_requests_at)) return;
    state.head = { ...state.head, cursors: { ...cursors, pull_requests_at: isoTime(reachedMs) } };
  };
  await applyBatch(run, { proposals: told.filter((each) => each !== undefined), record: "everything", finish });
}

/** Undefined while the forge cannot tell who closed it. After a day it is recorded without that. */
async function withCloser(
  { ports, errors }: Run,
  pullRequests: PullRequests,
  [{ number, updatedAt }, proposal]: [PullRequest, Proposal],
): Promise<Proposal | undefined> {
  if (proposal.stage !== "closed") return proposal;
  const closure = await orError(() => pullRequests.closureOf(number));
  if (!(closure instanceof Error)) return { ...proposal, closedBy: closure };
  if (ports.clock() - Date.parse(updatedAt) >= DAY_MS) return proposal;
  errors.push(closure.message);
  return undefined;
}
