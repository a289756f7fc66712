import type { Reading, Target } from "../../domain/served.ts";
import { concurrently } from "../../pipeline/concurrently.ts";
import type { Observation } from "../../pipeline/ports/provider.ts";
import type { Reader } from "../http/reader.ts";
import { revisionOf, siblingsOf, type Place } from "../mapping/place.ts";
import { prepared } from "../mapping/plan.ts";
import { withSureRetreat } from "../mapping/retreat.ts";
import { assertPlace, catalogueOf, listFlags, listSegments, unknownPlace, type Catalogue } from "./catalogue.ts";
import { segmentsIn } from "./clauses.ts";
import { dependentsIn, prerequisiteUses, readDependents } from "./dependents.ts";
import { planFlag, type Seen } from "./plan-flag.ts";
import { surplusVersions, versionsFrom } from "./revision.ts";
import { servedFlag } from "./served-flag.ts";
import type { StoredFlag } from "./shapes.ts";
import { LAUNCHDARKLY, stateOf, type Parents } from "./state.ts";

const MISSING: Reading = { revision: null, served: {}, dependents: [], siblings: [] };

export async function observeFlag(
  reader: Reader,
  place: Place,
  { name, prerequisites }: { name: string; prerequisites: string[] },
): Promise<Observation> {
  const catalogue = catalogueOf(reader, place);
  const stored = await catalogue.flag(name);
  if (!stored) await assertPlace(reader, place);
  const own =
    stored && (await readFlag(stored, { place, catalogue, dependents: await readDependents(reader, place, stored) }));
  const parents = new Map([...(own?.parents ?? []), ...(await readParents(catalogue, place, prerequisites))]);
  const seen: Seen = { place, name, parents, reading: own?.reading ?? MISSING, found: own?.found };
  return {
    ...seen.reading,
    prepare: (wanted) =>
      withSureRetreat(seen.reading.served, wanted, (served) =>
        prepared(LAUNCHDARKLY, () => planFlag(seen, { ...wanted, served })),
      ),
    raced: async (before, calls) => surplusVersions(before.revision, seen.reading.revision, calls),
  };
}

export async function readFlags(
  reader: Reader,
  place: Place,
  wanted: (name: string) => boolean,
): Promise<Map<string, Reading>> {
  await assertPlace(reader, place);
  const flags = await listFlags(reader, place, place.environments);
  const catalogue = catalogueOf(reader, place, { flags, segments: await listSegments(reader, place) });
  const uses = prerequisiteUses(flags);
  const readings = await concurrently(
    flags.filter(({ key, archived }) => !archived && wanted(key)),
    async (stored): Promise<[string, Reading]> => {
      const dependents = dependentsIn(uses, place, stored.key);
      return [stored.key, (await readFlag(stored, { place, catalogue, dependents })).reading];
    },
  );
  return new Map(readings);
}

async function readFlag(
  stored: StoredFlag,
  { place, catalogue, dependents }: { place: Place; catalogue: Catalogue; dependents: Target[] },
): Promise<Pick<Seen, "reading" | "parents" | "found">> {
  const config = stored.environments[place.environment];
  if (!config) throw unknownPlace(place);
  const state = stateOf(stored, config);
  const parents = await readParents(
    catalogue,
    place,
    state.prerequisites.map(({ key }) => key),
  );
  const served = servedFlag(state, parents);
  const versions = await versionsFrom(catalogue, place.environment, { flags: [stored.key] });
  const on = Object.entries(stored.environments).flatMap(([key, other]) => (other.on ? key : []));
  const reading: Reading = {
    revision: revisionOf(config.version, [served, versions]),
    served,
    dependents,
    segments: segmentsIn(state.rules),
    ...siblingsOf(place, stored.key, on),
    suggested: suggestionsOf(stored),
  };
  return { reading, parents, found: { stored, state } };
}

function suggestionsOf({ temporary, tags, maintainerTeamKey, _maintainer }: StoredFlag): Reading["suggested"] {
  const owner = maintainerTeamKey || _maintainer?.email;
  return { kind: temporary ? "release" : "operational", tags: tags.toSorted(), ...(owner && { owner }) };
}

async function readParents(catalogue: Catalogue, place: Place, names: string[]): Promise<Parents> {
  const parents = await concurrently(names, async (name) => {
    const flag = await catalogue.flag(name);
    const config = flag?.environments[place.environment];
    return [name, flag && config && !flag.archived ? stateOf(flag, config) : undefined] as const;
  });
  return new Map(parents);
}
