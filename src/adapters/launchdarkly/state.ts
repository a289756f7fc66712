import { sameJson } from "../../domain/canonical-json.ts";
import type { Json } from "../../runtime/flag.ts";
import { route } from "../http/path.ts";
import type { Place } from "../mapping/place.ts";
import type { Config, Prerequisite, Serve, StoredFlag, StoredRule, Targets } from "./shapes.ts";

export const LAUNCHDARKLY = "LaunchDarkly";
export const USER = "user";

/** The values that a flag can serve. Everything else refers to them by index. */
export interface Palette {
  variations: Json[];
  offVariation: number | undefined;
}

/** A flag in one environment, in LaunchDarkly's terms. */
export interface FlagState extends Palette {
  archived: boolean;
  on: boolean;
  fallthrough: Serve;
  rules: StoredRule[];
  targets: Targets[];
  contextTargets: Targets[];
  prerequisites: Prerequisite[];
}

/** The flags that are, or may become, prerequisites. One that is known not to exist is `undefined`. */
export type Parents = ReadonlyMap<string, Palette | undefined>;

export function stateOf({ archived, variations }: StoredFlag, config: Config): FlagState {
  const { on, fallthrough, rules = [], targets = [], contextTargets = [], prerequisites = [] } = config;
  const palette = { variations: variations.map(({ value }) => value), offVariation: config.offVariation ?? undefined };
  return { ...palette, archived, on, fallthrough, rules, targets, contextTargets, prerequisites };
}

export function valueOf({ variations }: Palette, variation: number | undefined): Json {
  return variation === undefined ? null : (variations[variation] ?? null);
}

export function indexOf({ variations }: Palette, value: Json): number {
  return variations.findIndex((each) => sameJson(each, value));
}

export function flagsPath({ project }: Place): string {
  return route`/api/v2/flags/${project}`;
}

export function flagPath(place: Place, name: string): string {
  return flagsPath(place) + route`/${name}`;
}

export function segmentsPath({ project, environment }: Place): string {
  return route`/api/v2/segments/${project}/${environment}`;
}

export function segmentPath(place: Place, name: string): string {
  return segmentsPath(place) + route`/${name}`;
}
