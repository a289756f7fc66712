import type { Target } from "./served.ts";

/** ASCII only, so that no two names look alike, and none is a path trick or a glob. */
export const NAME_PATTERN = "^[A-Za-z0-9](?:[A-Za-z0-9_.-]{0,98}[A-Za-z0-9_-])?$";
export const REQUEST_ID_PATTERN = "^[A-Za-z0-9][A-Za-z0-9_-]{0,79}$";
const NAME = new RegExp(NAME_PATTERN);
const SEGMENTS = "_segments";

export type Place = Pick<Target, "project" | "environment">;

export function isName(text: string): boolean {
  return NAME.test(text);
}

export function placeKey(place: Place): string {
  return `${place.project}/${place.environment}`;
}

/** `project/environment/name`, or `project/environment/_segments/name`. */
export function targetKey(target: Target): string {
  return `${placeKey(target)}/${target.type === "segment" ? `${SEGMENTS}/` : ""}${target.name}`;
}

export function samePlace(one: Place, other: Place): boolean {
  return one.project === other.project && one.environment === other.environment;
}

export function sameTarget(one: Target, other: Target): boolean {
  return one.name === other.name && one.type === other.type && samePlace(one, other);
}

export function parseTarget(key: string): Target | undefined {
  const parts = key.split("/");
  const type = parts.length === 4 && parts[2] === SEGMENTS ? "segment" : "flag";
  const [project = "", environment = "", name = "", ...rest] = type === "segment" ? parts.toSpliced(2, 1) : parts;
  return rest.length === 0 && [project, environment, name].every(isName)
    ? { project, environment, name, type }
    : undefined;
}

export function sibling(place: Place, type: Target["type"], name: string): Target {
  return { project: place.project, environment: place.environment, name, type };
}

export function distinctTargets(targets: Target[]): Target[] {
  return targets.length < 2 ? targets : [...new Map(targets.map((target) => [targetKey(target), target])).values()];
}

/** Wherever an envelope sits, its owners are those of this path. */
export function canonicalPath(target: Target, requestId: string): string {
  return `changes/${targetKey(target)}/${requestId}.json`;
}
