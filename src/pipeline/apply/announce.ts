import type { Result } from "../../domain/ledger/result.ts";
import { dependenciesIn } from "../../domain/ledger/state.ts";
import { targetKey } from "../../domain/target.ts";
import { resultComment } from "../../views/result-comment.ts";
import { postCard } from "../check-pull-request.ts";
import { openProposals } from "../known-proposers.ts";
import { orError } from "../concurrently.ts";
import { codeownersAt } from "../files.ts";
import type { PullRequests } from "../ports/forge.ts";
import { requestsIn } from "../submissions.ts";
import type { Run } from "./run.ts";

const MAX_CARDS_REFRESHED = 10;

/** A result is a new comment, so that people notice it. An open pull request's refusal is already on its card. */
export async function announce(run: Run, pullRequests: PullRequests, results: Result[]): Promise<void> {
  const told = results.filter(({ status, merged }) => merged || status === "denied" || status === "withdrawn");
  for (const [number, own] of Map.groupBy(
    told.filter(({ status }) => status !== "pending"),
    (result) => result.pull_request,
  )) {
    const posted = number === null ? undefined : await orError(() => pullRequests.comment(number, resultComment(own)));
    if (posted instanceof Error)
      run.errors.push(`The result is in the ledger, but not on pull request ${number}: ${posted.message}`);
  }
}

/** Other open cards for a flag that has just changed turn stale, before anyone merges on the strength of them. */
export async function refreshCards(run: Run, pullRequests: PullRequests): Promise<void> {
  const changed = new Set(
    run.results.filter(({ execution, repeat }) => execution !== "not_attempted" && !repeat).map(({ flag }) => flag),
  );
  if (changed.size === 0) return;
  const view = await run.writer.view();
  const open = await openProposals(run.ports, pullRequests, {
    main: view.main,
    policy: run.policyIn(view),
    directory: run.directory,
    codeowners: await codeownersAt(run.ports.repository, view.main),
  });
  const { ledger } = view;
  const targets = open.flatMap(([, { submissions }]) => requestsIn(submissions).map(({ target }) => target));
  await ledger.loadAround([], targets);
  const affected = open.filter(([, { submissions }]) =>
    requestsIn(submissions).some(({ target }) =>
      [target, ...dependenciesIn(ledger.state, [target])].some((each) => changed.has(targetKey(each))),
    ),
  );
  for (const [pullRequest, proposal] of affected.slice(0, MAX_CARDS_REFRESHED)) {
    await postCard(run.ports, view, {
      pullRequests,
      pullRequest,
      proposal,
      open,
      directory: run.directory,
      create: false,
    });
  }
}
