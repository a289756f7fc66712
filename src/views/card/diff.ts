import { diffArrays } from "diff";
import { canonicalJson } from "../../domain/canonical-json.ts";
import { liveSeen, type Change } from "../../domain/change.ts";
import type { LedgerState } from "../../domain/ledger/state.ts";
import { dependenciesOf, type Snapshot } from "../../domain/snapshot.ts";
import { distinctTargets } from "../../domain/target.ts";
import { metadataLines, segmentLines, servedLines, targetHeading } from "../describe.ts";
import type { Block } from "../page.ts";

/** Past this many edits, showing all of the old and all of the new reads as well and costs far less. */
const MAX_EDITS = 2000;

export function snapshotDiff(before: Snapshot, after: Snapshot, { withMetadata }: { withMetadata: boolean }): string[] {
  const linesOf = (snapshot: Snapshot) => [...servedLines(snapshot), ...(withMetadata ? metadataLines(snapshot) : [])];
  return diffLines(linesOf(before), linesOf(after));
}

export function diffLines(before: string[], after: string[]): string[] {
  const marked = (mark: string, lines: string[]) => lines.map((line) => `${mark} ${line}`);
  const parts = diffArrays(before, after, { maxEditLength: MAX_EDITS });
  if (parts === undefined) return [...marked("-", before), ...marked("+", after)];
  return parts.flatMap(({ added, removed, value }) => marked(added ? "+" : removed ? "-" : " ", value));
}

/** The whole flag, before and after, and the segments that it names. */
export function diffBlocks(change: Change, state: LedgerState): Block[] {
  const { request, operation, before, after, live, stale } = change;
  const { target, expected, requested } = request;
  if (stale) {
    const parts = [
      `expected:  ${canonicalJson(expected)}`,
      `live:      ${canonicalJson(liveSeen(change))}`,
      `requested: ${canonicalJson(requested)}`,
    ];
    return [{ fence: "text", lines: [...parts, "", targetHeading(target, live), ...servedLines(live)] }];
  }
  const withMetadata = operation.changes === "metadata" || before.revision === null;
  const segments = distinctTargets([...dependenciesOf(target, before), ...dependenciesOf(target, after)]).flatMap(
    (each) => {
      const { segment } = state.snapshot(each);
      return segment === undefined
        ? []
        : ["", `  segment ${each.name} is`, ...segmentLines(segment).map((line) => `    ${line}`)];
    },
  );
  return [
    {
      fence: "diff",
      lines: [`  ${targetHeading(target, before)}`, ...snapshotDiff(before, after, { withMetadata }), ...segments],
    },
  ];
}
