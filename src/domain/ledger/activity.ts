import { sameJson } from "../canonical-json.ts";
import { targetKey } from "../target.ts";
import type { Entry, Link, Outcome, Status } from "./entry.ts";
import { requestIdIn } from "./search.ts";

/** What a flag served from one moment on. */
export interface Step {
  seq: number;
  at: string;
  /** False if it was switched off or archived. */
  on: boolean;
  percentage: number;
  rules: { id: string; percentage: number }[];
  cause: "change" | "rollback" | "outside";
  change: string;
  request_id?: string;
  approver?: string | null;
}

/** Each request counts once in a column, however many entries it has. */
export interface Tally {
  proposer: string;
  /** Null for envelopes that could not be read. */
  flag: string | null;
  applied: number;
  /** Rejected by a check, denied by a person, or refused by the provider. */
  refused: number;
  /** Stale, held for review, or overwritten in a race. */
  conflicts: number;
  /** How often each finding or status was the cause. */
  causes: Map<string, number>;
  last_at: string;
}

/** Enough for a chart, and a bound on memory. */
const MAX_STEPS = 200;
const COLUMNS: Partial<Record<Status, "applied" | "refused" | "conflicts">> = {
  applied: "applied",
  rejected: "refused",
  denied: "refused",
  failed: "refused",
  stale: "conflicts",
  needs_review: "conflicts",
  diverged: "conflicts",
};

/** Sums up the ledger's entries since a time, taking them oldest first. */
export class Activity {
  /** By flag. The first step may be from before the time, since it says where the flag stood then. */
  readonly steps = new Map<string, Step[]>();
  readonly tallies = new Map<string, Tally>();
  readonly #counted = new Set<string>();
  readonly #sinceMs: number;
  readonly #describe: (entry: Entry) => string;

  constructor(sinceMs: number, describe: (entry: Entry) => string) {
    this.#sinceMs = sinceMs;
    this.#describe = describe;
  }

  add(entry: Entry): void {
    const recent = Date.parse(entry.at) >= this.#sinceMs;
    this.#addStep(entry, { recent });
    if (recent && entry.type === "outcome") this.#count(entry);
  }

  #addStep(entry: Entry, { recent }: { recent: boolean }): void {
    if (!("observed" in entry) || entry.observed?.flag === undefined || entry.target === undefined) return;
    const own = entry.type === "outcome" ? entry : undefined;
    if (own && own.status !== "applied" && own.attempt_seq === undefined) return;
    const { flag, archived } = entry.observed;
    const served = {
      on: flag.enabled && !archived,
      percentage: flag.percentage,
      rules: flag.rules.map(({ id, percentage }) => ({ id, percentage })),
    };
    const key = targetKey(entry.target);
    const steps = this.steps.get(key) ?? [];
    const last = steps.at(-1);
    if (last?.on === served.on && last.percentage === served.percentage && sameJson(last.rules, served.rules)) return;
    steps.splice(0, recent ? steps.length + 1 - MAX_STEPS : steps.length);
    steps.push({
      seq: entry.seq,
      at: entry.at,
      ...served,
      cause: entry.type === "drift" ? "outside" : own?.parent_request_id ? "rollback" : "change",
      change: this.#describe(entry),
      request_id: own && requestIdIn(own),
      approver: own?.authorization?.approver,
    });
    this.steps.set(key, steps);
  }

  #count(entry: Outcome & Link): void {
    const column = COLUMNS[entry.status];
    if (column === undefined) return;
    const [proposer, flag] = [entry.proposer.id, entry.target ? targetKey(entry.target) : null];
    const key = `${proposer.toLowerCase()} ${flag}`;
    // A request is applied at most once, so only the others need remembering.
    const request = `${key} ${column} ${requestIdIn(entry)}`;
    if (column !== "applied" && this.#counted.size === this.#counted.add(request).size) return;
    const tally = this.tallies.get(key) ?? {
      proposer,
      flag,
      applied: 0,
      refused: 0,
      conflicts: 0,
      causes: new Map<string, number>(),
      last_at: entry.at,
    };
    this.tallies.set(key, tally);
    tally[column]++;
    if (column === "applied") return;
    const cause = (entry.status !== "denied" && entry.findings[0]?.code) || entry.status;
    tally.causes.set(cause, (tally.causes.get(cause) ?? 0) + 1);
    tally.last_at = entry.at;
  }
}
