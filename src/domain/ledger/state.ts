import type { Retreat } from "../../runtime/published.ts";
import type { Move } from "../effect.ts";
import type { Target } from "../served.ts";
import { ABSENT, dependenciesOf, type Snapshot } from "../snapshot.ts";
import { sameTarget, targetKey, type Place } from "../target.ts";
import type { Entry, Status } from "./entry.ts";
import { flowsPath, recordPath, requestsPath, segmentPath, segmentStart, STATE_FOLDER } from "./layout.ts";

export interface OpenAttempt {
  seq: number;
  request_id: string;
  target: Target;
  lease_until: string;
}

/** How far the default branch and the pull requests have been worked through. */
export interface Cursors {
  /** Every commit up to this one is finished or in `pending`. */
  scanned: string | null;
  /** A past tip from before every pending commit. */
  floor: string | null;
  pending: { commit: string; since: string }[];
  pull_requests_at: string;
}

export interface Head {
  format: 1;
  ledger: string;
  epoch: number;
  seq: number;
  hash: string;
  began: string | null;
  cursors: Cursors;
  attempts: OpenAttempt[];
  /** The hashes that the last recovery recorded as lost. */
  lost?: string[];
}

/** A flag's or segment's observed state, and what later decisions need of its past. */
export interface TargetRecord {
  target: Target;
  provider: string;
  snapshot: Snapshot;
  read_at: string;
  /** When what it serves last changed, by the ledger's clock. */
  changed_at: string;
  /** The flags and segments that name it. Kept for the built-in provider. */
  dependents?: Target[];
  steps?: (Move & { at: string; request_id: string })[];
  extensions?: number;
  retreats?: Retreat[];
  /** `revision` is what the change made, or null if it ended `unverified` or `diverged`. */
  temporary?: { request_id: string; due: string; revision: string | null }[];
  hold?: { seq: number; status: Status; request_id: string };
  /** An approved kill whose effect on the provider is not known yet. */
  kill_sent?: true;
  /** The last change from outside that nobody has acknowledged or written over. */
  drift?: { seq: number; at: string; before: Snapshot };
}

export interface RequestRecord {
  /** The first merged envelope with this id. `seq` is its attempt until it has an outcome. */
  owner?: { seq: number; digest: string | null };
  latest: number;
  /** The keys of the submissions that have an entry. */
  seen: string[];
}

type Requests = Record<string, RequestRecord>;

/**
 * The part of the ledger that a run has loaded, with its own changes on top. Asking for a file that was not loaded is
 * a fault, and never reads as "absent".
 */
export class LedgerState {
  head: Head;
  /** Appended since this state was loaded or forked. */
  readonly entries: Entry[] = [];
  /** Changed files, by path. */
  readonly changed = new Map<string, unknown>();
  readonly #below: LedgerState | ReadonlyMap<string, unknown>;

  /** `files` maps a path to its parsed content, a segment to its lines, and a missing file to null. */
  constructor(head: Head, files: LedgerState | ReadonlyMap<string, unknown>) {
    this.head = head;
    this.#below = files;
  }

  /** A draft whose changes leave this state alone. */
  fork(): LedgerState {
    return new LedgerState(this.head, this);
  }

  /** The record in the target's file, which may be of a name that differs by case. */
  occupant(target: Target): TargetRecord | undefined {
    return this.#file<TargetRecord>(recordPath(target));
  }

  record(target: Target): TargetRecord | undefined {
    const record = this.occupant(target);
    return record && sameTarget(record.target, target) ? record : undefined;
  }

  snapshot(target: Target): Snapshot {
    return this.record(target)?.snapshot ?? ABSENT;
  }

  attemptsOn(target: Target): OpenAttempt[] {
    return this.head.attempts.filter((attempt) => sameTarget(attempt.target, target));
  }

  setRecord(record: TargetRecord): void {
    this.changed.set(recordPath(record.target), record);
  }

  changedRecords(): TargetRecord[] {
    return [...this.changed].flatMap(
      ([path]) => (path.startsWith(STATE_FOLDER) && this.#file<TargetRecord>(path)) || [],
    );
  }

  request(id: string): RequestRecord | undefined {
    const requests = this.#file<Requests>(requestsPath(id));
    return requests && Object.hasOwn(requests, id) ? requests[id] : undefined;
  }

  setRequest(id: string, record: RequestRecord): void {
    const path = requestsPath(id);
    this.changed.set(path, { ...this.#file<Requests>(path), [id]: record });
  }

  /** The names of the flow flags that are not archived. */
  flows(place: Place): string[] {
    return this.#file<string[]>(flowsPath(place)) ?? [];
  }

  setFlows(place: Place, names: string[]): void {
    this.changed.set(flowsPath(place), names);
  }

  entry(seq: number): Entry {
    const own = this.entries[seq - (this.entries[0]?.seq ?? Infinity)];
    if (own !== undefined) return own;
    if (this.#below instanceof LedgerState) return this.#below.entry(seq);
    const line = this.#file<string[]>(segmentPath(seq))?.[seq - segmentStart(seq)];
    if (line === undefined) throw new Error(`The ledger has no entry ${seq}.`);
    return parseSigned<Entry>(line);
  }

  #file<Content>(path: string): Content | undefined {
    const own = this.changed.get(path);
    if (own === undefined && this.#below instanceof LedgerState) return this.#below.#file(path);
    const content = own ?? (this.#below instanceof LedgerState ? undefined : this.#below.get(path));
    if (content === undefined) throw new Error(`${path} was not loaded from the ledger.`);
    return (content ?? undefined) as Content | undefined;
  }
}

/** For files under a verified signature, which we wrote ourselves and so need no schema. */
export function parseSigned<Content>(text: string): Content {
  return JSON.parse(text) as Content;
}

/** Everything reachable from `starts`, without them, nearest first. */
function reachable(starts: readonly Target[], next: (target: Target) => readonly Target[]): Target[] {
  if (starts.every((target) => next(target).length === 0)) return [];
  const found = new Map(starts.map((target) => [targetKey(target), target]));
  const known = found.size;
  for (const target of found.values()) for (const each of next(target)) found.set(targetKey(each), each);
  return [...found.values()].slice(known);
}

export function dependentsOf(state: LedgerState, starts: readonly Target[]): Target[] {
  return reachable(starts, (target) => state.record(target)?.dependents ?? []);
}

export function dependenciesIn(state: LedgerState, starts: readonly Target[]): Target[] {
  return reachable(starts, (target) => dependenciesOf(target, state.snapshot(target)));
}
