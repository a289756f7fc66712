import { counted } from "../domain/finding.ts";
import { resultOf, shown, succeeded } from "../domain/ledger/result.ts";
import type { Ports } from "../pipeline/ports/index.ts";
import type { Proposed } from "../pipeline/propose.ts";
import { cardBlocks, BRIEF } from "../views/card/card.ts";
import { code, rich, strong, type Block } from "../views/page.ts";
import { findingBlocks } from "../views/terminal.ts";
import type { Ending } from "./endings.ts";

const EXITS = { proposed: 0, already_proposed: 0, no_change: 0, repeat: 0, stale: 1, refused: 1, unknown: 2 } as const;

export const DECIDE_AGAIN = "The flag is not as you saw it. Look at its current state, and decide again.";

/** How a proposal ended, with the commands that come next. */
export function proposedEnding(
  proposed: Proposed,
  ports: Pick<Ports, "forgeName" | "repository">,
  more: object = {},
): Ending & { json: object } {
  const { status, files, findings, card, submitted } = proposed;
  const sent = status === "proposed" || status === "already_proposed";
  const [decision] = card?.decisions ?? [];
  const [only] = files.length === 1 && (sent || status === "repeat") ? files : [];
  const next = sent ? nextSteps(proposed, ports) : [];
  const result = status === "repeat" && decision?.first ? resultOf(decision.first) : undefined;
  const exit = result && !succeeded(result) ? 1 : EXITS[status];
  const json = {
    ok: exit === 0,
    status,
    request_id: only?.request_id ?? null,
    path: only?.path ?? null,
    files: sent ? files : [],
    branch: submitted?.branch ?? null,
    pull_request: submitted?.pull_request ?? null,
    findings,
    current: decision?.change && !sent ? shown(decision.change.live) : undefined,
    result,
    next: next.flatMap((block) => ("fence" in block ? block.lines : [])),
    ...more,
  };
  const shownCard = () =>
    card === undefined ? findingBlocks(findings) : cardBlocks(card, files.length > 3 ? BRIEF : undefined);
  const unsent =
    files.length === 0 && status === "no_change"
      ? "There is nothing to propose."
      : `Nothing was proposed.${status === "stale" ? ` ${DECIDE_AGAIN}` : ""}`;
  return {
    exit,
    json,
    blocks: () => [...shownCard(), ...(sent ? next : [{ paragraph: [strong(unsent)] }])],
  };
}

function nextSteps(
  { status, files, submitted }: Proposed,
  { forgeName, repository }: Pick<Ports, "forgeName" | "repository">,
): Block[] {
  const [first] = files;
  const what =
    files.length === 1 && first ? code(submitted ? first.request_id : first.path) : counted(files.length, "envelope");
  if (submitted === undefined) {
    const how =
      forgeName === "git"
        ? "Committed straight to the default branch it is rejected: it must come by a merge, from a proposer."
        : "Commit it on a branch, and open a pull request.";
    return [
      {
        paragraph: rich`${status === "proposed" ? "Wrote" : "It is already in"} ${what}. ${how} With --pr, this command does that for you.`,
      },
    ];
  }
  const lead = rich`${status === "proposed" ? "Proposed" : "Already proposed:"} ${what}`;
  if (submitted.pull_request !== null) {
    return [
      {
        paragraph: rich`${lead}, in ${code(submitted.pull_request.url)}. A code owner's merge approves it. To follow it:`,
      },
      { fence: "sh", lines: [`flagwright status ${first?.request_id} --wait`] },
    ];
  }
  return [
    { paragraph: rich`${lead}. To approve it, a code owner runs, on ${code(repository.defaultBranch)}:` },
    { fence: "sh", lines: [`git merge --no-ff --no-edit ${submitted.branch}`, "flagwright apply"] },
  ];
}
