import { counted } from "../domain/finding.ts";
import { succeeded, type Result } from "../domain/ledger/result.ts";
import { markdownWithin, MAX_COMMENT_LENGTH } from "./markdown.ts";
import { code, joined, rich, strong, type Block, type Rich, type Tone } from "./page.ts";

const HEADLINES: Record<Result["status"], [Tone, string]> = {
  applied: ["tip", "Applied and read back"],
  no_change: ["note", "Already so, and nothing was written"],
  stale: ["warning", "Stale, and nothing was written"],
  needs_review: ["warning", "Needs review, and nothing was written"],
  rejected: ["caution", "Rejected, and nothing was written"],
  denied: ["note", "Denied, and nothing was written"],
  withdrawn: ["note", "Withdrawn, and nothing was written"],
  failed: ["caution", "Failed, and the flag is unchanged"],
  unverified: ["warning", "Unverified: the write may have happened, and the flag is on hold"],
  diverged: ["caution", "Diverged: the flag is not as approved, and is on hold"],
  pending: ["warning", "Pending"],
};

const WITNESS = /^<!-- flagwright:result (\d+) ([0-9a-f]{64}) -->/;

function resultLines(result: Result): Rich[] {
  const { status, observed, authorization, findings, request_id, reversible } = result;
  const approvers = joined(
    (authorization?.approvals ?? []).map(({ by }) => code(by)),
    " and ",
  );
  const state =
    observed && observed.value !== null ? `${observed.value ? "on" : "off"} at ${observed.percentage}%, ` : "";
  const facts = [
    ...(observed?.revision
      ? [rich`The state is ${observed.archived ? "archived, " : state || "at "}revision ${observed.revision}.`]
      : []),
    ...(approvers.length > 0
      ? [rich`${authorization?.self_approved ? "Self-approved" : "Approved"} by ${approvers}.`]
      : []),
    ...(result.repeat ? [["This request was sent before, and that is its first result."]] : []),
  ];
  return [
    joined([[strong(`${HEADLINES[status][1]}.`)], ...facts], " "),
    ...findings
      .slice(0, 10)
      .map(({ code: name, message, fix }) => rich`${code(name)} ${message.slice(0, 1000)} ${fix.slice(0, 1000)}`),
    ...(reversible ? [rich`Undo: ${code(`flagwright rollback ${request_id} --pr`)}`] : []),
  ];
}

const nameOf = ({ flag, path, request_id }: Result) => code((flag ?? path ?? request_id ?? "").slice(0, 400));

export function resultBlocks(result: Result): Block[] {
  const entry = result.seq === null ? [] : rich` Ledger entry ${result.seq}, hash ${code(result.hash ?? "")}.`;
  return [
    { heading: rich`${nameOf(result)}: ${result.status}` },
    { alert: HEADLINES[result.status][0], lines: resultLines(result) },
    { footnote: rich`Request ${code(result.request_id ?? "without an id")}.${entry}` },
  ];
}

/** A few results in full. Many as a table, the failures first. */
export function resultsBlocks(results: Result[], rows = Infinity): Block[] {
  if (results.length <= Math.min(3, rows)) return results.flatMap(resultBlocks);
  const tally = [...Map.groupBy(results, ({ status }) => status)].map(([status, group]) => `${group.length} ${status}`);
  const ordered = results.toSorted((one, other) => Number(succeeded(one)) - Number(succeeded(other))).slice(0, rows);
  const row = (result: Result) => [
    [result.status],
    [nameOf(result)],
    [String(result.seq ?? "")],
    [result.findings[0]?.message.slice(0, 300) ?? ""],
  ];
  const last = latest(results);
  return [
    { heading: [`${counted(results.length, "result")}: ${tally.join(", ")}`] },
    { table: ["Status", "Flag", "Entry", "Why"], rows: ordered.map(row) },
    ...(last
      ? [
          {
            footnote: rich`${rows < results.length ? `The first ${rows} are shown. ` : ""}The last is ledger entry ${last.seq ?? 0}, hash ${code(last.hash ?? "")}.`,
          },
        ]
      : []),
  ];
}

function latest(results: Result[]): Result | undefined {
  return results.reduce<Result | undefined>(
    (last, each) => ((each.seq ?? 0) > (last?.seq ?? 0) ? each : last),
    undefined,
  );
}

/** It quotes the chain, so that a rewound ledger shows against it. */
export function resultComment(results: Result[]): string {
  const last = latest(results);
  const pages = [Infinity, 50, 1].map((rows) => () => resultsBlocks(results, rows));
  return `<!-- flagwright:result ${last?.seq} ${last?.hash} -->\n${markdownWithin(MAX_COMMENT_LENGTH, pages)}`;
}

export function witnessIn(comment: string): { seq: number; hash: string } | undefined {
  const [, seq, hash] = WITNESS.exec(comment) ?? [];
  return hash === undefined ? undefined : { seq: Number(seq), hash };
}
