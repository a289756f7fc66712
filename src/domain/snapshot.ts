import type { Binding } from "../runtime/published.ts";
import { sameJson } from "./canonical-json.ts";
import type { Part } from "./part.ts";
import type { Kind, Served, Target } from "./served.ts";
import { distinctTargets, sibling } from "./target.ts";

export const METADATA_KEYS = [
  "kind",
  "owner",
  "expires_at",
  "description",
  "tags",
  "writes_data",
  "flow",
  "binding",
  "tools",
  "guards",
] as const;

/** Kept in the ledger for every provider. What is false, empty or not set is left out. */
export type Metadata = { [Key in (typeof METADATA_KEYS)[number]]?: NonNullable<Part[Key]> };

/** A flag or segment at one moment. The revision is null while it does not exist. */
export interface Snapshot extends Served {
  revision: string | null;
  metadata?: Metadata;
}

export const ABSENT: Snapshot = { revision: null };

export function metadataFrom(part: Part): Metadata {
  const isSet = (value: unknown) => Boolean(value) && !(Array.isArray(value) && value.length === 0);
  return Object.fromEntries(METADATA_KEYS.filter((key) => isSet(part[key])).map((key) => [key, part[key]]));
}

export function defaultBinding(kind: Kind | undefined): Binding {
  return kind === "operational" || kind === "permission" ? "dynamic" : "frozen";
}

export function bindingOf(metadata: Metadata | undefined): Binding {
  return metadata?.binding ?? defaultBinding(metadata?.kind);
}

/** Operational and permission flags and kill switches may be permanent. The others are rolled out, then removed. */
export function isTransient(metadata: Metadata | undefined): boolean {
  return defaultBinding(metadata?.kind) === "frozen" && metadata?.binding !== "kill_switch";
}

/** A kill switch that is off. */
export function isKilled({ metadata, flag, archived }: Snapshot): boolean {
  return metadata?.binding === "kill_switch" && flag?.enabled === false && archived === undefined;
}

/** The tools and flags that a kill switch holds off now. */
export function killedBy(snapshot: Snapshot): string[] {
  return isKilled(snapshot) ? [...(snapshot.metadata?.tools ?? []), ...(snapshot.metadata?.guards ?? [])] : [];
}

export function servedOf({ flag, segment, unmodelled, archived }: Served): Served {
  return {
    ...(flag && { flag }),
    ...(segment && { segment }),
    ...(unmodelled && { unmodelled }),
    ...(archived && { archived }),
  };
}

export function sameServed(one: Served, other: Served): boolean {
  return (
    sameJson(one.flag, other.flag) &&
    sameJson(one.segment, other.segment) &&
    sameJson(one.unmodelled, other.unmodelled) &&
    one.archived === other.archived
  );
}

/** `snapshot` with its metadata kept and all that it serves replaced. */
export function serving(snapshot: Snapshot, served: Served, revision = snapshot.revision): Snapshot {
  return { revision, ...servedOf(served), ...(snapshot.metadata && { metadata: snapshot.metadata }) };
}

/** The segments and prerequisites that a part names. */
export function namedIn(target: Target, part: Part): Target[] {
  const named: Target[] = [];
  const add = (conditions: Part["conditions"] = []) => {
    for (const each of conditions) if ("segment" in each) named.push(sibling(target, "segment", each.segment));
  };
  for (const conditions of [part.exclude, part.allowlist, part.conditions]) add(conditions);
  for (const rule of part.rules ?? []) add(rule.when);
  add(part.rule?.when);
  for (const name of part.prerequisites ?? []) named.push(sibling(target, "flag", name));
  return distinctTargets(named);
}

export function dependenciesOf(target: Target, served: Served): Target[] {
  return served.archived ? [] : namedIn(target, served.flag ?? served.segment ?? {});
}

/** The flags that a kill switch guards. */
export function guardedBy(target: Target, metadata: Pick<Part, "guards"> | undefined): Target[] {
  return (metadata?.guards ?? []).map((name) => sibling(target, "flag", name));
}
