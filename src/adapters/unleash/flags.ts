import type { Call, Reading } from "../../domain/served.ts";
import type { Observation } from "../../pipeline/ports/provider.ts";
import { inBatches } from "../http/many.ts";
import type { Reader } from "../http/reader.ts";
import type { Place } from "../mapping/place.ts";
import { prepared } from "../mapping/plan.ts";
import { withSureRetreat } from "../mapping/retreat.ts";
import { readFlagMarks, readManyMarks, surplusEvents, type FlagMarks } from "./events.ts";
import { assertPlace, flagSource, type FlagSnapshot } from "./flag-source.ts";
import { planFlag } from "./plan-flag.ts";
import { readSegments } from "./segment.ts";
import { FeatureList } from "./shapes.ts";
import { environmentPath, featuresPath, flagPath, UNLEASH } from "./state.ts";

export async function observeFlag(
  reader: Reader,
  place: Place,
  { name, prerequisites }: { name: string; prerequisites: string[] },
): Promise<Observation> {
  const source = flagSource(reader, place, { segments: await readSegments(reader, place) });
  const snapshot = await source.snapshot(name);
  const parents = new Map(await inBatches(prerequisites, async (each) => [each, await source.feature(each)] as const));
  const seen = { ...snapshot, place, parents };
  return {
    ...snapshot.reading,
    prepare: (wanted) =>
      withSureRetreat(seen.reading.served, wanted.served, (served) =>
        prepared(UNLEASH, () => planFlag(seen, { ...wanted, served })),
      ),
    raced: async (calls) => raceBetween(snapshot, await readFlagMarks(reader, place, name), { place, calls }),
  };
}

function raceBetween(
  { marks, state }: FlagSnapshot,
  now: FlagMarks,
  { place, calls }: { place: Place; calls: Call[] },
): string | undefined {
  const here = calls.filter(({ path }) => path.startsWith(`${environmentPath(place, state.name)}/`));
  const everywhere = calls.filter((call) => !here.includes(call));
  // Archiving logs the removal of the dependencies as well, once for each.
  const archived = calls.some(({ method, path }) => method === "DELETE" && path === flagPath(place, state.name));
  return (
    surplusEvents(marks.here, now.here, here) ??
    surplusEvents(marks.everywhere, now.everywhere, everywhere, archived ? state.dependencies.length : 0)
  );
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
  const readings = await inBatches(features, async ({ name, tags }): Promise<[string, Reading]> => {
    const { reading } = await source.snapshot(name);
    const labels = (tags ?? []).map(({ type, value }) => (type === "simple" ? value : `${type}:${value}`));
    return [name, { ...reading, suggested: { ...reading.suggested, tags: labels.sort() } }];
  });
  return new Map(readings.filter(([, { served }]) => served.flag && !served.archived));
}
