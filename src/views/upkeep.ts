import { fails, type Due } from "../domain/expiry.ts";
import { counted } from "../domain/finding.ts";
import type { TargetRecord } from "../domain/ledger/state.ts";
import { acknowledgeCommand } from "../domain/operations/acknowledge-state.ts";
import { targetKey } from "../domain/target.ts";
import { diffLines } from "./card/diff.ts";
import { momentText, servedLines } from "./describe.ts";
import { markdownWithin, MAX_COMMENT_LENGTH } from "./markdown.ts";
import { code, rich, strong, type Block } from "./page.ts";

export function dueBlocks(due: Due): Block[] {
  const uses = due.uses.slice(0, 10).map(({ file, line }) => rich`used at ${code(`${file}:${line}`)}`);
  return [
    {
      paragraph: rich`${strong(fails(due) ? "Failing:" : "Warning:")} ${code(due.flag)} ${due.message}. ${due.owner === null ? "It has no owner" : rich`Its owner is ${code(due.owner)}`}.`,
    },
    ...(uses.length > 0 ? [{ list: uses }] : []),
    ...(due.commands.length > 0 ? [{ fence: "sh" as const, lines: due.commands }] : []),
  ];
}

export function driftBlocks({ target, snapshot, drift }: TargetRecord): Block[] {
  if (drift === undefined) return [];
  const key = targetKey(target);
  const after = snapshot.revision === null ? ["DELETED in the provider"] : servedLines(snapshot);
  return [
    {
      paragraph: rich`${code(key)} was changed outside Flagwright. Seen ${momentText(drift.at)}, in ledger entry ${drift.seq}.`,
    },
    { fence: "diff", lines: diffLines(servedLines(drift.before), after) },
    { fence: "sh", lines: [acknowledgeCommand(key, "Keep the outside edit")] },
  ];
}

/** The body of an issue that is kept up to date: as many items as fit, and a count of the rest. */
export function issueBody(intro: string, items: Block[][], command: string): string {
  const page = (count: number) => (): Block[] => [
    { paragraph: [intro] },
    ...items.slice(0, count).flat(),
    ...(count < items.length
      ? [{ paragraph: rich`${counted(items.length - count, "more is", "more are")} listed by ${code(command)}.` }]
      : []),
  ];
  return markdownWithin(MAX_COMMENT_LENGTH, [items.length, 100, 20, 3, 0].map(page));
}
