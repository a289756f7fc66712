import type { Target } from "../../domain/served.ts";
import type { Reader } from "../http/reader.ts";
import type { Place } from "../mapping/place.ts";
import { listFlags } from "./catalogue.ts";
import { DependentFlags, type StoredFlag } from "./shapes.ts";
import { flagPath } from "./state.ts";

/** In `environment`, `name` has `parent` as a prerequisite. */
interface Use {
  parent: string;
  name: string;
  environment: string;
}

// The route is in beta and not on every plan. Without it, only the whole list can tell.
export async function readDependents(
  reader: Reader,
  place: Place,
  { key, environments, archived }: StoredFlag,
): Promise<Target[]> {
  if (archived) return [];
  const options = { absent: [403, 404], headers: { "ld-api-version": "beta" } };
  const uses: Use[] = [];
  const parents = new Set([key]);
  for (const parent of parents) {
    const found = await reader.find(`${flagPath(place, parent)}/dependent-flags`, DependentFlags, options);
    if (!found)
      return dependentsIn(prerequisiteUses(await listFlags(reader, place, Object.keys(environments))), place, key);
    for (const { key: name, environments: where } of found.items) {
      uses.push(...where.map((each) => ({ parent, name, environment: each.key })));
      parents.add(name);
    }
  }
  return dependentsIn(uses, place, key);
}

/** The flags that require `key`, also through others. A chain stays in one environment. */
export function dependentsIn(uses: Use[], place: Place, key: string): Target[] {
  const reached = new Set(uses.filter(({ parent }) => parent === key));
  for (const { name, environment } of reached) {
    for (const use of uses) if (use.parent === name && use.environment === environment) reached.add(use);
  }
  return place.targets([...reached]);
}

export function prerequisiteUses(flags: StoredFlag[]): Use[] {
  return flags.flatMap(({ key: name, environments }) =>
    Object.entries(environments).flatMap(([environment, { prerequisites = [] }]) =>
      prerequisites.map(({ key: parent }) => ({ parent, name, environment })),
    ),
  );
}
