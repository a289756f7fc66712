import { CannotTell } from "../../domain/cannot-tell.ts";
import { activeKeys } from "../../domain/ledger/keys.ts";
import {
  flowsPath,
  HEAD_PATH,
  recordPath,
  requestsPath,
  segmentPath,
  AUDIT_FOLDER,
  STATE_FOLDER,
} from "../../domain/ledger/layout.ts";
import type { Seal } from "../../domain/ledger/seal.ts";
import { LedgerState, parseSigned, type Head, type TargetRecord } from "../../domain/ledger/state.ts";
import type { Target } from "../../domain/served.ts";
import { dependenciesOf, guardedBy } from "../../domain/snapshot.ts";
import { distinctTargets, targetKey } from "../../domain/target.ts";
import { LEDGER_BRANCH, type LedgerKeys } from "../../runtime/published.ts";
import { readTexts, textOf } from "../files.ts";
import type { CommitObject, Repository } from "../ports/repository.ts";
import { signedTip } from "./signed-tip.ts";

export interface LedgerAt {
  keys: LedgerKeys;
  /** The branch's tip, which a new commit must follow. */
  tip: string | null;
  /** The last signed commit. Nothing else is ever read. */
  commit: string | null;
  seal: Seal & { key?: string };
  foreign: CommitObject[];
}

/** The last signed commit of the ledger branch. It loads only the files that are asked for, whatever its length. */
export class Ledger {
  readonly at: LedgerAt;
  readonly state: LedgerState;
  readonly #repository: Repository;
  readonly #files = new Map<string, unknown>();

  constructor(repository: Repository, at: LedgerAt, head: Head) {
    this.at = at;
    this.state = new LedgerState(head, this.#files);
    this.#repository = repository;
  }

  async texts(paths: readonly string[]): Promise<(string | undefined)[]> {
    return this.at.commit === null ? [] : readTexts(this.#repository, this.at.commit, paths);
  }

  /** Each request's index record, and the entry that is its result. */
  async loadRequests(ids: readonly string[]): Promise<void> {
    await this.#load(ids.map(requestsPath));
    await this.loadEntries(ids.flatMap((id) => this.state.request(id)?.owner?.seq ?? []));
  }

  async loadEntries(seqs: readonly number[]): Promise<void> {
    await this.#load(seqs.map(segmentPath));
  }

  /** The targets that may change, all that they would affect, `named`, and all that any of those depend on. */
  async loadAround(changing: readonly Target[], named: readonly Target[] = []): Promise<void> {
    await this.#load([...changing.map(flowsPath), ...[...changing, ...named].map(recordPath)]);
    const affected = await this.#walk(changing, ({ target, snapshot, dependents = [] }) => [
      ...dependents,
      ...guardedBy(target, snapshot.metadata),
    ]);
    await this.#walk([...affected, ...named], ({ target, snapshot }) =>
      dependenciesOf(target, { ...snapshot, archived: undefined }),
    );
  }

  /** Every record under `project/environment`, `project`, or nothing for all. */
  async records(prefix = ""): Promise<TargetRecord[]> {
    if (this.at.commit === null) return [];
    const files = await this.#repository.list(this.at.commit, `${STATE_FOLDER}/${prefix.toLowerCase()}`);
    const contents = await this.#repository.contents(files);
    return files.map(({ path }, index) => {
      const record = parseSigned<TargetRecord>(textOf(contents[index]) ?? "");
      this.#files.set(path, record);
      return record;
    });
  }

  async #walk(starts: readonly Target[], next: (record: TargetRecord) => Target[]): Promise<Target[]> {
    const found = new Map<string, Target>();
    for (let level = starts; level.length > 0;) {
      for (const target of level) found.set(targetKey(target), target);
      await this.#load(level.map(recordPath));
      const records = level.flatMap((target) => this.state.record(target) ?? []);
      level = distinctTargets(records.flatMap(next)).filter((target) => !found.has(targetKey(target)));
    }
    return [...found.values()];
  }

  async #load(wanted: readonly string[]): Promise<void> {
    const paths = [...new Set(wanted)].filter((path) => !this.#files.has(path));
    const texts = paths.length === 0 ? [] : await this.texts(paths);
    for (const [index, path] of paths.entries()) {
      const text = texts[index];
      this.#files.set(
        path,
        text === undefined ? null : path.startsWith(AUDIT_FOLDER) ? text.split("\n") : parseSigned(text),
      );
    }
  }
}

export async function openLedger(repository: Repository, tip: string | null, keys: LedgerKeys): Promise<Ledger> {
  if (tip === null) {
    const fix = `Push it from where init ran: git push origin ${LEDGER_BRANCH}. If it was deleted, see flagwright recover --help.`;
    throw new CannotTell(`There is no branch ${LEDGER_BRANCH}. ${fix}`);
  }
  const { signed, foreign } = await signedTip(repository, tip, activeKeys(keys));
  if (signed === undefined) {
    throw new CannotTell(
      `No commit of ${LEDGER_BRANCH} is signed by a key of this ledger. See flagwright recover --help.`,
    );
  }
  return ledgerAt(repository, { keys, tip, commit: signed.commit.id, seal: signed.seal, foreign });
}

/** `at.commit` must have been verified. */
export async function ledgerAt(repository: Repository, at: LedgerAt & { commit: string }): Promise<Ledger> {
  const [text = ""] = await readTexts(repository, at.commit, [HEAD_PATH]);
  const head = parseSigned<Head>(text);
  if ((head.format as number) !== 1)
    throw new CannotTell("The ledger was written by a newer Flagwright. Upgrade this one.");
  return new Ledger(repository, at, head);
}
