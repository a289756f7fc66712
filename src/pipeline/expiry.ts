import { CannotTell } from "../domain/cannot-tell.ts";
import { sha256 } from "../domain/canonical-json.ts";
import { undoOf } from "../domain/decide/rollback.ts";
import { draftRollback } from "../domain/draft.ts";
import { duesOf, fails, mostUrgentFirst, type Due } from "../domain/expiry.ts";
import { counted } from "../domain/finding.ts";
import { isProblem } from "../domain/operations/operation.ts";
import type { Policy } from "../domain/policy/policy.ts";
import { SCHEDULER_IDS } from "../domain/policy/scope.ts";
import { dueBlocks, issueBody } from "../views/upkeep.ts";
import { checkPullRequest } from "./check-pull-request.ts";
import { usesInCommit, usesInWorkspace } from "./code-search.ts";
import { orError } from "./concurrently.ts";
import { recordsMatching } from "./get.ts";
import type { Ports } from "./ports/index.ts";
import type { Workspace } from "./ports/workspace.ts";
import { deliver } from "./propose.ts";
import type { Submitted } from "./submit.ts";
import { policyOf, survey, type View } from "./survey.ts";

export interface ExpiryOptions {
  patterns: string[];
  atMs?: number;
  /** The code to search. Without it, the flags repository's default branch is. */
  workspace?: Workspace;
  /** As the schedule does: open the rollbacks that are due, and keep the issue up to date. */
  remind: boolean;
}

export interface ExpiryReport {
  ok: boolean;
  dues: Due[];
  opened: (Submitted & { parent_request_id: string })[];
  errors: string[];
  issue?: string;
}

/** Expiry only reports and proposes. It never changes what is served. */
export async function checkExpiry(
  ports: Ports,
  { patterns, atMs = ports.clock(), workspace, remind }: ExpiryOptions,
): Promise<ExpiryReport> {
  if (remind && patterns.length > 0)
    throw new CannotTell("A reminder and a choice of flags do not go together: the issue would lose the other flags.");
  const view = await survey(ports);
  const policy = policyOf(view);
  const candidates = (await recordsMatching(view, patterns)).flatMap((record) => duesOf(record, policy, atMs));
  const names = [
    ...new Set(
      candidates
        .filter(({ request_id, state }) => request_id === undefined && state !== "undated")
        .map(({ name }) => name),
    ),
  ];
  const uses = await (workspace
    ? usesInWorkspace(workspace, policy, names)
    : usesInCommit(ports.repository, view.main, policy, names));
  const dues = candidates
    .map((due) => ({ ...due, uses: due.request_id === undefined ? (uses?.get(due.name) ?? []) : [] }))
    .filter((due) => due.state !== "archived_in_use" || due.uses.length > 0)
    .sort(mostUrgentFirst);
  const report: ExpiryReport = { ok: !dues.some(fails), dues, opened: [], errors: [] };
  if (!remind) return report;

  for (const { request_id = "" } of dues.filter(({ state }) => state === "rollback_due")) {
    const opened = await orError(() => openRollback(ports, view, policy, request_id));
    if (opened instanceof Error) report.errors.push(`The rollback of ${request_id} was not opened: ${opened.message}`);
    else if (opened !== undefined) report.opened.push({ ...opened, parent_request_id: request_id });
  }
  const body = issueBody(
    "The schedule keeps this list up to date, and closes it when all is clear.",
    dues.map(dueBlocks),
    "flagwright expiry",
  );
  const content = { title: `Flags that need attention: ${counted(dues.length, "item")}`, body };
  return {
    ...report,
    issue: await (await ports.forge()).issues?.keep("expiry", dues.length === 0 ? undefined : content),
  };
}

/** The branch and the id follow from the parent's, so that this happens once. */
async function openRollback(
  ports: Ports,
  view: View,
  policy: Policy,
  parentId: string,
): Promise<Submitted | undefined> {
  const { pullRequests } = await ports.forge();
  const branch = `flagwright/due/${parentId}`;
  const [earlier] = (await pullRequests?.fromBranch(branch)) ?? [];
  // A pull request that the workflow's token opens starts no check, so the card is posted from here.
  const postCard = (number: number) => checkPullRequest(ports, { number, comment: true });
  if (earlier?.state === "open") await postCard(earlier.number);
  if (pullRequests ? earlier !== undefined : (await ports.repository.branchTip(branch)) !== null) return undefined;

  await view.ledger.loadRequests([parentId]);
  const undo = undoOf(view.ledger.state, parentId);
  if (isProblem(undo)) throw new Error(undo.message);
  const reason = `The temporary change ${parentId} has fallen due. Merge to undo it, or close this to keep it.`;
  const envelope = draftRollback(`ffrb_due_${sha256(parentId).slice(0, 20)}`, parentId, undo, { reason });
  const author = { name: "Flagwright scheduler", email: SCHEDULER_IDS.git };
  const delivery = { proposer: SCHEDULER_IDS[policy.forge], to: { pullRequest: author }, branch };
  const { submitted, findings } = await deliver(ports, view, [{ target: undo.target, envelope }], delivery);
  if (submitted === undefined)
    throw new Error(findings.map(({ message }) => message).join(" ") || "It would change nothing.");
  if (submitted.pull_request !== null) await postCard(submitted.pull_request.number);
  return submitted;
}
