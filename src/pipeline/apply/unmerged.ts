import type { Plan } from "../../domain/decide/decide.ts";
import type { Proposal } from "../../domain/decide/world.ts";
import type { Policy } from "../../domain/policy/policy.ts";
import { isoTime } from "../../domain/time.ts";
import { concurrently } from "../concurrently.ts";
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

  const proposals = await concurrently(
    await proposalsIn(ports, taken, around),
    async ([{ number }, proposal]): Promise<Proposal> => {
      return proposal.stage === "closed"
        ? { ...proposal, closedBy: (await pullRequests.closureOf(number)).by }
        : proposal;
    },
  );
  const finish = ({ state }: Plan) => {
    const { cursors } = state.head;
    if (Date.parse(last.updatedAt) <= Date.parse(cursors.pull_requests_at)) return;
    state.head = { ...state.head, cursors: { ...cursors, pull_requests_at: isoTime(Date.parse(last.updatedAt)) } };
  };
  await applyBatch(run, { proposals, record: "everything", finish });
}
