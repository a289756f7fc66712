import { sameJson } from "../../domain/canonical-json.ts";
import type { Call } from "../../domain/served.ts";
import type { Json } from "../../runtime/flag.ts";
import { route } from "../http/path.ts";
import type { Place } from "../mapping/place.ts";
import { environmentPath, flagPath, type FlagState, type Strategy } from "./state.ts";

/** The calls between two states, in an order such that stopping half-way serves nobody whom neither state serves. */
export function callsBetween(place: Place, before: FlagState, after: FlagState): Call[] {
  const environment = environmentPath(place, before.name);
  const dependencies = `${flagPath(place, before.name)}/dependencies`;
  const toggle = (word: string): Call[] => [{ method: "POST", path: `${environment}/${word}` }];
  const added = parentsOnlyIn(after, before);
  // A new dependency replaces the old one.
  const removed = added.length > 0 ? [] : parentsOnlyIn(before, after);
  return [
    ...(before.enabled && !after.enabled ? toggle("off") : []),
    ...added.map((feature): Call => ({ method: "POST", path: dependencies, body: { feature } })),
    ...strategyCalls(`${environment}/strategies`, before.strategies, after.strategies),
    ...removed.map((name): Call => ({ method: "DELETE", path: dependencies + route`/${name}` })),
    ...(after.enabled && !before.enabled ? toggle("on") : []),
  ];
}

function parentsOnlyIn(one: FlagState, other: FlagState): string[] {
  const others = other.dependencies.map(({ feature }) => feature);
  return one.dependencies.map(({ feature }) => feature).filter((feature) => !others.includes(feature));
}

// Additions come before removals, because removing the last strategy switches the flag off.
function strategyCalls(path: string, before: Strategy[], after: Strategy[]): Call[] {
  const pairs = before.map((old) => ({ id: old.id ?? "", old, next: after.find(({ id }) => id === old.id) }));
  const moves = pairs.flatMap(({ id, old, next }) =>
    next && next.sortOrder !== old.sortOrder ? [{ id, sortOrder: next.sortOrder }] : [],
  );
  const calls: Call[] = moves.length > 0 ? [{ method: "POST", path: `${path}/set-sort-order`, body: moves }] : [];
  for (const { id, old, next } of pairs) {
    const body = next ? patchBetween(old, next) : [];
    if (body.length > 0) calls.push({ method: "PATCH", path: path + route`/${id}`, body });
  }
  for (const { id, ...body } of after) if (id === undefined) calls.push({ method: "POST", path, body });
  for (const { id, next } of pairs) if (!next) calls.push({ method: "DELETE", path: path + route`/${id}` });
  return calls;
}

// PUT would reset what it omits. The tests are not atomic, but they narrow the window to the request itself.
function patchBetween(old: Strategy, next: Strategy): Json[] {
  const fields = ["parameters", "constraints", "variants", "segments"] as const;
  const changed = fields.filter((field) => !sameJson(old[field], next[field]));
  // Unleash lists a strategy's segments in no fixed order.
  const tested = changed.filter((field) => field !== "segments");
  return [
    ...tested.map((field) => ({ op: "test", path: `/${field}`, value: old[field] })),
    ...changed.map((field) => ({ op: "replace", path: `/${field}`, value: next[field] })),
  ];
}
