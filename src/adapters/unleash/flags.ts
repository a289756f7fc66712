import type { Reading, Served } from "../../domain/served.ts";
import { concurrently } from "../../pipeline/concurrently.ts";
import type { Observation } from "../../pipeline/ports/provider.ts";
import type { Reader } from "../http/reader.ts";
import { editsIn, type Place } from "../mapping/place.ts";
import { prepared } from "../mapping/plan.ts";
import { withSureRetreat } from "../mapping/retreat.ts";
import { editsOf, readFlagMarks, readManyMarks, surplusEvents } from "./events.ts";
import { assertPlace, flagSource } from "./flag-source.ts";
import { planFlag } from "./plan-flag.ts";
import { readSegments } from "./segment.ts";
import { FeatureList } from "./shapes.ts";
import { featuresPath, flagPath, UNLEASH } from "./state.ts";

export async function observeFlag(
  reader: Reader,
  place: Place,
  { name, prerequisites }: { name: string; prerequisites: string[] },
): Promise<Observation> {
  const source = flagSource(reader, place, { segments: await readSegments(reader, place) });
  const snapshot = await source.snapshot(name);
  const parents = new Map(
    await concurrently(prerequisites, async (each) => [each, await source.feature(each)] as const),
  );
  const seen = { ...snapshot, place, parents };
  return {
    ...snapshot.reading,
    prepare: (wanted) =>
      withSureRetreat(seen.reading.served, wanted, (served) =>
        prepared(UNLEASH, () => planFlag(seen, { ...wanted, served })),
      ),
    async raced(before, calls) {
      // Nothing of a new flag can be overwritten, and the log may hold a deleted one of its name.
      if (before.revision === null) return undefined;
      // The reading's own count was taken before its content, and so could miss a write that the content shows.
      const logged = editsOf(await readFlagMarks(reader, place, name)) - editsIn(before.revision);
      // Archiving logs the removal of the dependencies as well, once for each.
      const archived = calls.some(({ method, path }) => method === "DELETE" && path === flagPath(place, name));
      return surplusEvents(logged - (archived ? dependencyCount(before) : 0), calls);
    },
  };
}

function dependencyCount({ flag, unmodelled }: Served): number {
  return [flag?.prerequisites ?? [], unmodelled?.["dependencies"] ?? []].flat().length;
}

// The search route, which has no strategies either, allows 15 requests a minute, and an export is logged as an event.
export async function readFlags(
  reader: Reader,
  place: Place,
  wanted: (name: string) => boolean,
): Promise<Map<string, Reading>> {
  await assertPlace(reader, place);
  const features = (await reader.get(featuresPath(place), FeatureList)).features.filter(({ name }) => wanted(name));
  const names = features.map(({ name }) => name);
  const knownMarks = await readManyMarks(reader, place, names);
  const source = flagSource(reader, place, { segments: await readSegments(reader, place), knownMarks });
  const readings = await concurrently(features, async ({ name, tags }): Promise<[string, Reading]> => {
    const { reading } = await source.snapshot(name);
    const labels = (tags ?? []).map(({ type, value }) => (type === "simple" ? value : `${type}:${value}`));
    return [name, { ...reading, suggested: { ...reading.suggested, tags: labels.sort() } }];
  });
  return new Map(readings.filter(([, { served }]) => served.flag && !served.archived));
}
