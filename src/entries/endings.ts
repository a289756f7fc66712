import { succeeded } from "../domain/ledger/result.ts";
import type { ApplyReport } from "../pipeline/apply/apply.ts";
import type { CheckReport } from "../pipeline/check.ts";
import type { DriftReport } from "../pipeline/drift.ts";
import type { ExpiryReport } from "../pipeline/expiry.ts";
import { cardBlocks } from "../views/card/card.ts";
import { code, rich, type Block } from "../views/page.ts";
import { resultsBlocks } from "../views/result-comment.ts";
import { driftBlocks, dueBlocks } from "../views/upkeep.ts";

/** 0: done. 1: refused, or not ended as applied or no_change. 2: could not run, or could not tell. */
export type ExitCode = 0 | 1 | 2;

/** How a command ended, for the command line and the Action alike. */
export interface Ending {
  exit: ExitCode;
  json: unknown;
  /** Built only if it is shown. */
  blocks(): Block[];
  /** For stderr, and the Action's annotations. */
  errors?: string[];
}

export function checkEnding({ outcome, findings, card }: CheckReport): Ending {
  const changes = card.decisions.map(({ submission: { path, read }, verdict, change }) => ({
    file: path,
    request_id: read.ok ? read.request.id : (read.id ?? null),
    digest: read.ok ? read.request.digest : null,
    verdict,
    switch_off: change?.switchOff ?? false,
  }));
  const json = { ok: outcome === "passed", findings, changes, newly_allowed: card.policyChange?.loosenings };
  return { exit: ({ passed: 0, refused: 1, unknown: 2 } as const)[outcome], json, blocks: () => cardBlocks(card) };
}

export function applyEnding({ results, errors, alarms }: ApplyReport): Ending {
  const unknown = errors.length > 0 || results.some(({ status }) => status === "pending");
  return {
    exit: unknown ? 2 : alarms.length > 0 || !results.every(succeeded) ? 1 : 0,
    json: { results, errors, alarms },
    blocks: () =>
      results.length === 0
        ? [{ paragraph: [unknown ? "Nothing was applied." : "Nothing is pending."] }]
        : resultsBlocks(results),
    errors: [...alarms, ...errors],
  };
}

export function expiryEnding(report: ExpiryReport): Ending {
  const opened = report.opened.map(({ parent_request_id, pull_request, branch }): Block => ({
    paragraph: rich`Opened the rollback of ${code(parent_request_id)}: ${code(pull_request?.url ?? branch)}`,
  }));
  return {
    exit: report.errors.length > 0 ? 2 : report.ok ? 0 : 1,
    json: report,
    blocks: () =>
      report.dues.length === 0
        ? [{ paragraph: ["No flag is overdue or due soon."] }]
        : [...report.dues.flatMap(dueBlocks), ...opened],
    errors: report.errors,
  };
}

export function driftEnding({ found, open, errors, alarms, issue }: DriftReport): Ending {
  const standing = open.map(({ target, snapshot, drift }) => ({
    target,
    seq: drift?.seq,
    before: drift?.before,
    after: snapshot,
  }));
  return {
    exit: errors.length > 0 ? 2 : found.length + alarms.length > 0 ? 1 : 0,
    json: { found, open: standing, errors, alarms, issue },
    blocks: () =>
      open.length > 0
        ? open.flatMap(driftBlocks)
        : [
            {
              paragraph: [
                errors.length > 0 ? "Not every flag could be read." : "No flag was changed outside Flagwright.",
              ],
            },
          ],
    errors: [...alarms, ...errors],
  };
}
