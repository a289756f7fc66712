import { CannotTell } from "../../domain/cannot-tell.ts";
import { redact } from "../../domain/credentials.ts";
import type { Link, Recovery } from "../../domain/ledger/entry.ts";
import { activeKeys } from "../../domain/ledger/keys.ts";
import { append } from "../../domain/ledger/reduce.ts";
import type { Result } from "../../domain/ledger/result.ts";
import { KEYS_PATH } from "../../domain/paths.ts";
import { all } from "../../domain/policy/policy.ts";
import { isoTime } from "../../domain/time.ts";
import { LEDGER_BRANCH, type LedgerKeys } from "../../runtime/published.ts";
import { unbornLedger } from "../begin-ledger.ts";
import { policyAt } from "../files.ts";
import { everywhere, writeLedgerCommit } from "../ledger/commit.ts";
import { ledgerAt } from "../ledger/ledger.ts";
import type { Signed } from "../ledger/signed-tip.ts";
import type { Ports } from "../ports/index.ts";
import { assertForge, keysAt, policyOf } from "../survey.ts";
import { copiesAt, lostFrom, namedCopy, nextEpoch } from "./copies.ts";
import { replay, rereadKillSwitches } from "./replay.ts";

export interface RecoverOptions {
  reason: string;
  /** The commit to continue from. By default the newest signed one among the tip and `formerTips`. */
  from?: string;
  /** Where this clone has seen the branch. */
  formerTips: string[];
  /** Commits that nothing points to. They may never have been pushed, so they are the last resort. */
  strays(): Promise<string[]>;
  /** The signer is to take over from the key that signed the copy. */
  takeOver: boolean;
  acceptLoss: boolean;
  dryRun: boolean;
}

export interface RecoverReport {
  status: "recovered" | "planned" | "refused";
  entry: Recovery & Link;
  /** Of the envelopes that were merged after the copy was made. */
  results: Result[];
  /** What needs `acceptLoss`, a sentence each. */
  losses: string[];
}

/** Continues the ledger from a signed copy, in one commit that keeps all history and publishes a higher epoch. */
export async function recover(ports: Ports, options: RecoverOptions): Promise<RecoverReport> {
  const { repository } = ports;
  const { main, ledger: tip } = await repository.sync();
  const keys = await keysAt(repository, main);
  const copies = await copiesAt(repository, [...all(tip), ...options.formerTips], keys);
  const base =
    options.from === undefined
      ? (copies[0] ?? (await copiesAt(repository, await options.strays(), keys))[0])
      : await namedCopy(repository, options.from, keys);
  const key_id = await signingKey(ports, keys, options.takeOver ? undefined : base);
  const signed =
    base && (await ledgerAt(repository, { keys, tip, commit: base.commit.id, seal: base.seal, foreign: [] }));
  const { ledger, draft } = signed ? { ledger: signed, draft: signed.state.fork() } : unbornLedger(ports, keys, null);
  const view = { main: main ?? "", policy: await policyAt(repository, main), ledger, readAtMs: ports.clock() };
  const policy = policyOf(view);
  assertForge(ports, policy);

  const recovery: Recovery = {
    type: "recovery",
    epoch: await nextEpoch(ports, ledger, tip),
    from_commit: ledger.at.commit,
    replaced_tip: tip,
    key_id,
    reason: redact(options.reason, ports.secrets),
    lost: await lostFrom(ports, ledger, copies),
  };
  const entry = append(draft, recovery, isoTime(ports.clock()));
  const unread = await rereadKillSwitches(ports, view, draft);
  const { results, doubts } = await replay(ports, view, draft);
  const known = new Set(ledger.state.head.lost);
  const lost = entry.lost.filter(({ hash }) => !known.has(hash)).map(({ seq }) => seq);
  const losses = [
    ...(base ? [] : ["No signed copy of the ledger was found, so it starts again from the merged envelopes."]),
    ...(lost.length > 0 ? [`The ledger had reached entry ${lost.at(-1)}, which is not in this copy.`] : []),
    ...doubts.map((path) => `${path} may have switched something off, and would not count as applied.`),
    ...unread.map((what) => `A kill switch could not be read, and would be published as this copy has it: ${what}`),
  ];
  const report = { entry, results, losses };
  if (options.dryRun) return { status: "planned", ...report };
  if (losses.length > 0 && !options.acceptLoss) return { status: "refused", ...report };

  // The replaced tip is a parent too, so that nothing is forced and nothing is dropped.
  const parents = [...new Set([...all(ledger.at.commit), ...all(tip)])];
  const commit = await writeLedgerCommit(ports, ledger, draft, { also: everywhere(policy), parents });
  if (!(await repository.push(LEDGER_BRANCH, commit, tip)))
    throw new CannotTell(`${LEDGER_BRANCH} moved meanwhile, and nothing was written. Run it again.`);
  return { status: "recovered", ...report };
}

async function signingKey(ports: Ports, keys: LedgerKeys, sameAs: Signed | undefined): Promise<string> {
  const { id } = await ports.signer();
  if (!activeKeys(keys).keys.some((key) => key.id === id)) {
    throw new CannotTell(
      `The key ${id} is retired, or not yet in ${KEYS_PATH} on ${ports.repository.defaultBranch}. Merge what flagwright recover --add-key wrote.`,
    );
  }
  if (sameAs !== undefined && sameAs.seal.key !== id) {
    throw new CannotTell(
      `Commit ${sameAs.commit.id.slice(0, 12)} is signed by the key ${sameAs.seal.key}, and this run has ${id}. To change keys, give --key.`,
    );
  }
  return id;
}
