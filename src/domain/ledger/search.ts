import { bareName } from "../approval/directory.ts";
import type { Envelope } from "../envelope-schema.ts";
import { matchesTarget } from "../policy/policy.ts";
import { STATUSES, type Attempt, type Entry, type Link, type Outcome, type Repeat } from "./entry.ts";
import { indexId } from "./reduce.ts";

export type RequestEntry = (Attempt | Outcome | Repeat) & Link;

/** An outcome goes by its status, and any other entry by its type. */
export const ENTRY_STATUSES = [
  ...STATUSES,
  "attempt",
  "repeat",
  "drift",
  "observation",
  "genesis",
  "restore",
  "recovery",
] as const;

/** An entry must meet all that is given. Names, identities and incidents match in any letter case. */
export interface EntryFilter {
  /** A name, or a whole key, with `*`. */
  flag?: string;
  request?: string;
  parent?: string;
  /** A request, and its rollbacks. */
  family?: string;
  incident?: string;
  /** An identity, or its name in the policy. */
  proposer?: string;
  approver?: string;
  session?: string;
  statuses?: string[];
  sinceMs?: number;
  /** The first millisecond that is left out. */
  untilMs?: number;
}

export function statusIn(entry: Entry): string {
  return entry.type === "outcome" ? entry.status : entry.type;
}

export function isOfRequest(entry: Entry): entry is RequestEntry {
  return "submission" in entry;
}

export function requestIdIn(entry: RequestEntry): string {
  return indexId(entry.request_id, entry.submission.path);
}

export function envelopeIn(entry: RequestEntry): Envelope | undefined {
  // An entry has an operation only if its envelope passed the schema.
  return entry.operation === undefined ? undefined : (entry.envelope as Envelope);
}

export function meets(entry: Entry, filter: EntryFilter): boolean {
  const { flag, request, parent, family, statuses, sinceMs = -Infinity, untilMs = Infinity } = filter;
  const own = isOfRequest(entry) ? entry : undefined;
  const among = (wanted: string | undefined, values: (string | undefined)[] = []) =>
    wanted === undefined || values.some((value) => value !== undefined && bareName(value.trim()) === bareName(wanted));
  const atMs = Date.parse(entry.at);
  return (
    atMs >= sinceMs &&
    atMs < untilMs &&
    (statuses === undefined || statuses.includes(statusIn(entry))) &&
    (flag === undefined || ("target" in entry && entry.target !== undefined && matchesTarget(flag, entry.target))) &&
    (request === undefined || (own !== undefined && requestIdIn(own) === request)) &&
    (parent === undefined || own?.parent_request_id === parent) &&
    (family === undefined || (own !== undefined && [requestIdIn(own), own.parent_request_id].includes(family))) &&
    among(filter.incident, [own?.correlation_id]) &&
    among(filter.proposer, [own?.proposer.id, own?.proposer.name]) &&
    among(
      filter.approver,
      own?.authorization?.approvals.map(({ by }) => by),
    ) &&
    among(filter.session, [own && envelopeIn(own)?.agent?.session])
  );
}

/** Patterns that the stored line of a matching entry must hold. They spare parsing the others. */
export function cluesTo(filter: EntryFilter): RegExp[] {
  const { flag, request, parent, family, incident, proposer, approver, session, statuses } = filter;
  const name = flag?.split("/").at(-1);
  const texts = [
    name && /^[\w.-]+$/.test(name) ? name : undefined,
    request,
    parent,
    family,
    incident,
    proposer,
    approver,
    session,
  ];
  const words = texts.flatMap((text) => text?.match(/[\w-]{3,}/g) ?? []);
  return [...words, ...(statuses ? [`"(?:${statuses.join("|")})"`] : [])].map((source) => new RegExp(source, "i"));
}
