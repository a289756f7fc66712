import { CannotTell } from "../domain/cannot-tell.ts";
import { NO_HASH } from "../domain/ledger/entry.ts";
import { append } from "../domain/ledger/reduce.ts";
import type { Head, LedgerState } from "../domain/ledger/state.ts";
import type { Policy } from "../domain/policy/policy.ts";
import { isoTime } from "../domain/time.ts";
import { LEDGER_BRANCH, type LedgerKeys } from "../runtime/published.ts";
import { everywhere, writeLedgerCommit } from "./ledger/commit.ts";
import { Ledger } from "./ledger/ledger.ts";
import type { Ports } from "./ports/index.ts";

/** Makes the ledger's first commit. Only what reaches the default branch after `main` is ever applied. */
export async function beginLedger(
  ports: Pick<Ports, "repository" | "signer" | "clock">,
  { keys, policy, main }: { keys: LedgerKeys; policy: Policy; main: string | null },
): Promise<void> {
  const { ledger, draft } = unbornLedger(ports, keys, main);
  const commit = await writeLedgerCommit(ports, ledger, draft, { also: everywhere(policy) });
  if (!(await ports.repository.push(LEDGER_BRANCH, commit, null)))
    throw new CannotTell(`There is already a branch ${LEDGER_BRANCH}.`);
}

/** A ledger with no commit yet, and a draft that holds its first entry. */
export function unbornLedger(
  ports: Pick<Ports, "repository" | "clock">,
  keys: LedgerKeys,
  main: string | null,
): { ledger: Ledger; draft: LedgerState } {
  const now = isoTime(ports.clock());
  const start = { ledger: keys.ledger, epoch: 1, seq: 0, hash: NO_HASH };
  const cursors = { scanned: main, floor: main, pending: [], pull_requests_at: now.replace(/\.\d+/, "") };
  const head: Head = { format: 1, ...start, began: main, cursors, attempts: [] };
  const ledger = new Ledger(
    ports.repository,
    { keys, tip: null, commit: null, seal: { ...start, serial: 0 }, foreign: [] },
    head,
  );
  const draft = ledger.state.fork();
  append(draft, { type: "genesis", format: 1, ledger: keys.ledger, commit: main }, now);
  return { ledger, draft };
}
