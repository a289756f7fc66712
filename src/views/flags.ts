import { BUILTIN } from "../domain/ledger/observe.ts";
import type { TargetRecord } from "../domain/ledger/state.ts";
import type { Target } from "../domain/served.ts";
import type { Snapshot } from "../domain/snapshot.ts";
import { targetKey } from "../domain/target.ts";
import { metadataLines, momentText, servedLines, targetHeading } from "./describe.ts";
import type { Block } from "./page.ts";

export interface Current {
  target: Target;
  snapshot: Snapshot;
  readAt: string | null;
  hold?: TargetRecord["hold"];
  /** Why an outside provider was not asked, so that this is the ledger's last reading. */
  unread?: string;
  /** For a past state: its time, and the ledger's last entry then. */
  past?: { at: string; seq: number; provider?: string };
}

export function flagBlocks({ target, snapshot, readAt, hold, unread, past }: Current): Block[] {
  const notes = [
    ...(hold ? [`On hold, because ${hold.request_id} ended as ${hold.status} (entry ${hold.seq}).`] : []),
    ...(unread && readAt ? [`As the ledger saw it on ${momentText(readAt)}, because ${unread}.`] : []),
    ...(past && readAt && past.provider !== BUILTIN
      ? [`As last read from ${past.provider} before then, on ${momentText(readAt)}.`]
      : []),
  ];
  return [
    { heading: [targetHeading(target, snapshot)] },
    ...(notes.length > 0 ? [{ alert: "warning" as const, lines: notes.map((note) => [note]) }] : []),
    { fence: "text", lines: [...servedLines(snapshot), ...metadataLines(snapshot)] },
    ...(past ? [{ footnote: [`As it was on ${momentText(past.at)}, after ledger entry ${past.seq}.`] }] : []),
  ];
}

export function flagTable(flags: readonly Current[]): Block[] {
  if (flags.length === 0)
    return [
      {
        paragraph: [
          "No flags. Create one with flagwright propose --create, or adopt a provider's with flagwright import.",
        ],
      },
    ];
  const rows = flags.map(({ target, snapshot: { flag, archived, revision, metadata }, hold }) => {
    const state = archived ? "archived" : flag === undefined ? "segment" : flag.enabled ? "on" : "off";
    const cells = [
      targetKey(target),
      `${state}${hold ? ", on hold" : ""}`,
      flag && `${flag.percentage}%`,
      revision,
      metadata?.kind,
      metadata?.owner,
      metadata?.expires_at,
    ];
    return cells.map((cell) => [cell ?? ""]);
  });
  return [{ table: ["Flag", "State", "Rollout", "Revision", "Kind", "Owner", "Expires"], rows }];
}
