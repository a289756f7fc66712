import { CannotTell } from "../../domain/cannot-tell.ts";
import { recordPath } from "../../domain/ledger/layout.ts";
import { verifiedSeal } from "../../domain/ledger/seal.ts";
import { parseSigned, type TargetRecord } from "../../domain/ledger/state.ts";
import type { Target } from "../../domain/served.ts";
import { ABSENT } from "../../domain/snapshot.ts";
import { sameTarget } from "../../domain/target.ts";
import { isoTime } from "../../domain/time.ts";
import type { Current } from "../../views/flags.ts";
import { readTexts } from "../files.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Ports } from "../ports/index.ts";
import { auditView } from "./tips.ts";

/** A flag or segment as the ledger had it at a past time. It asks no provider. */
export async function flagAt(ports: Ports, target: Target, atMs: number): Promise<Current> {
  const { ledger } = await auditView(ports);
  const seq = await lastSeqAt(ledger, atMs);
  const commit = await commitAt(ports, ledger, seq);
  if (commit === null)
    throw new CannotTell(`The ledger does not go back to ${isoTime(atMs)}. See flagwright audit log --status genesis.`);
  const [text] = await readTexts(ports.repository, commit, [recordPath(target)]);
  const found = text === undefined ? undefined : parseSigned<TargetRecord>(text);
  const record = found && sameTarget(found.target, target) ? found : undefined;
  const past = { at: isoTime(atMs), seq, provider: record?.provider };
  return { target, snapshot: record?.snapshot ?? ABSENT, readAt: record?.read_at ?? null, hold: record?.hold, past };
}

/** By the entries' own times, which are signed, as a commit's date is not. */
async function lastSeqAt(ledger: Ledger, atMs: number): Promise<number> {
  let [low, high] = [0, ledger.at.seal.seq];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    await ledger.loadEntries([middle]);
    if (Date.parse(ledger.state.entry(middle).at) <= atMs) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** The last signed commit that had no more than `seq` entries. */
export async function commitAt({ repository }: Ports, { at }: Ledger, seq: number): Promise<string | null> {
  if (seq > at.seal.seq) throw new CannotTell(`The ledger has only ${at.seal.seq} entries.`);
  if (seq === at.seal.seq) return at.commit;
  const line = (await repository.line(null, at.commit ?? "")) ?? [];
  let [low, high, found]: [number, number, string | null] = [0, line.length - 1, null];
  while (low <= high) {
    const middle = (low + high) >> 1;
    // Foreign commits have no seal, so the nearest signed one below stands in.
    let [index, seal] = [middle + 1, undefined as ReturnType<typeof verifiedSeal>];
    while (seal === undefined && --index >= low) {
      const commit = await repository.commit(line[index]?.id ?? "");
      seal = commit && verifiedSeal(commit, at.keys);
    }
    if (seal !== undefined && seal.seq > seq) high = index - 1;
    else [low, found] = [middle + 1, seal === undefined ? found : (line[index]?.id ?? null)];
  }
  return found;
}
