import type { Entry } from "../../domain/ledger/entry.ts";
import { cluesTo, meets, type EntryFilter } from "../../domain/ledger/search.ts";
import { parseSigned } from "../../domain/ledger/state.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { pacer } from "../pacer.ts";
import type { Ports } from "../ports/index.ts";
import { segmentsOf } from "./segments.ts";

/** The signed entries that meet a filter, a segment's worth at a time. Within a batch they are oldest first. */
export async function* entriesOf(
  ports: Ports,
  { at }: Ledger,
  filter: EntryFilter,
  order?: Parameters<typeof segmentsOf>[2],
): AsyncGenerator<Entry[], void, void> {
  const [clues, pace, decoder] = [cluesTo(filter), pacer(ports), new TextDecoder()];
  let read = 0;
  for await (const { bytes } of segmentsOf(ports.repository, at.commit ?? "", order)) {
    const lines = decoder.decode(bytes).split("\n").slice(0, -1);
    const entries = lines
      .filter((line) => clues.every((clue) => clue.test(line)))
      .map((line) => parseSigned<Entry>(line))
      .filter((entry) => meets(entry, filter));
    pace(`Read ${(read += lines.length)} of ${at.seal.seq} entries.`);
    if (entries.length > 0) yield entries;
  }
}

/** Oldest first. With `last`, only that many of the newest, for which only the end of the ledger is read. */
export async function* logOf(
  ports: Ports,
  ledger: Ledger,
  filter: EntryFilter,
  last?: number,
): AsyncGenerator<Entry[], void, void> {
  if (last === undefined) return yield* entriesOf(ports, ledger, filter);
  const batches: Entry[][] = [];
  let wanted = last;
  for await (const entries of entriesOf(ports, ledger, filter, "newest-first")) {
    batches.push(entries.slice(-wanted));
    if ((wanted -= entries.length) <= 0) break;
  }
  yield* batches.reverse();
}
