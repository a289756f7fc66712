import type { Json } from "../../runtime/flag.ts";
import { route } from "../http/path.ts";
import type { Place } from "../mapping/place.ts";
import type { Constraint, Dependency, StoredSegment, StoredStrategy, Variant } from "./shapes.ts";

export const UNLEASH = "Unleash";

export interface Strategy {
  /** Absent until Unleash has stored it. */
  id?: string;
  name: string;
  title: string;
  disabled: boolean;
  sortOrder: number;
  parameters: { [name: string]: Json };
  constraints: Constraint[];
  segments: number[];
  variants: Variant[];
}

/** A flag in one environment, in Unleash's terms. */
export interface FlagState {
  name: string;
  enabled: boolean;
  archived: boolean;
  /** In the order in which SDKs get them. */
  strategies: Strategy[];
  dependencies: Dependency[];
  /** The older kind of variants, which belong to the environment. */
  variants: Json[];
  releasePlans: Json[];
  /** Every segment that a strategy could name. */
  segments: StoredSegment[];
}

export function blankState(name: string, segments: StoredSegment[]): FlagState {
  const nothing = { strategies: [], dependencies: [], variants: [], releasePlans: [] };
  return { name, enabled: false, archived: false, segments, ...nothing };
}

export function strategiesOf(stored: StoredStrategy[]): Strategy[] {
  return stored
    .map((strategy) => ({
      id: strategy.id,
      name: strategy.name,
      title: strategy.title ?? "",
      disabled: strategy.disabled ?? false,
      sortOrder: strategy.sortOrder ?? 0,
      parameters: strategy.parameters ?? {},
      constraints: strategy.constraints ?? [],
      segments: strategy.segments ?? [],
      variants: strategy.variants ?? [],
    }))
    .sort((one, other) => one.sortOrder - other.sortOrder || (one.id < other.id ? -1 : 1));
}

export function isActive(strategy: Strategy): boolean {
  return !strategy.disabled;
}

export function featuresPath({ project }: Place): string {
  return route`/api/admin/projects/${project}/features`;
}

export function flagPath(place: Place, name: string): string {
  return featuresPath(place) + route`/${name}`;
}

export function environmentPath(place: Place, name: string): string {
  return flagPath(place, name) + route`/environments/${place.environment}`;
}

export const SEGMENTS_PATH = "/api/admin/segments";
