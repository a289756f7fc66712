import * as Type from "typebox";
import { CannotTell } from "../../domain/cannot-tell.ts";
import { KINDS, type Reading } from "../../domain/served.ts";
import { once } from "../http/many.ts";
import { route } from "../http/path.ts";
import type { Reader } from "../http/reader.ts";
import { revisionOf, siblingsOf, type Place } from "../mapping/place.ts";
import { editsOf, readFlagMarks, readSegmentMark, type FlagMarks } from "./events.ts";
import { segmentRevision } from "./segment.ts";
import { servedFlag } from "./served-flag.ts";
import { EnvironmentVariants, Feature, Project, StoredStrategy, Switch, type StoredSegment } from "./shapes.ts";
import { blankState, environmentPath, flagPath, isActive, strategiesOf, type FlagState } from "./state.ts";

interface FlagSnapshot {
  reading: Reading;
  state: FlagState;
  marks: FlagMarks;
}

export interface FlagSource {
  snapshot(name: string): Promise<FlagSnapshot>;
  feature(name: string): Promise<Feature | undefined>;
}

/** Reads flags at one moment: it asks for each thing once. `knownMarks` must have been read before it is made. */
export function flagSource(
  reader: Reader,
  place: Place,
  { segments, knownMarks }: { segments: StoredSegment[]; knownMarks?: Map<string, FlagMarks> },
): FlagSource {
  const feature = once((name: string) => reader.find(`${flagPath(place, name)}?variantEnvironments=true`, Feature));
  const revisionOfSegment = once(async (segment: StoredSegment) =>
    segmentRevision(segment, await readSegmentMark(reader, segment)),
  );

  const own = once(async (name: string): Promise<FlagSnapshot> => {
    // History before content: an edit between the two then counts as a race rather than as already seen.
    const marks = knownMarks?.get(name) ?? (await readFlagMarks(reader, place, name));
    const found = await feature(name);
    const blank = blankState(name, segments);
    const state = found ? liveState(found, blank, place) : await readArchived(reader, place, blank);
    if (!state) return { marks, state: blank, reading: { revision: null, served: {}, dependents: [], siblings: [] } };

    const served = servedFlag(state);
    const usedIds = state.strategies.filter(isActive).flatMap((strategy) => strategy.segments);
    const used = segments.filter(({ id }) => usedIds.includes(id));
    const segmentRevisions = (await Promise.all(used.map(revisionOfSegment))).sort();
    const revision = revisionOf(editsOf(marks), [marks, served, segmentRevisions]);
    return {
      marks,
      state,
      reading: { revision, served, segments: used.map((each) => each.name), ...relationsOf(name, found, place) },
    };
  });

  return {
    feature,
    async snapshot(name) {
      const snapshot = await own(name);
      // A prerequisite in Unleash has none of its own.
      const parents = await Promise.all(snapshot.state.dependencies.map((parent) => own(parent.feature)));
      if (parents.length === 0) return snapshot;
      const parts = [snapshot, ...parents].map(({ reading }) => reading.revision ?? "").sort();
      return { ...snapshot, reading: { ...snapshot.reading, revision: revisionOf(editsOf(snapshot.marks), parts) } };
    },
  };
}

function liveState({ environments, dependencies }: Feature, blank: FlagState, place: Place): FlagState {
  const here = environments.find(({ name }) => name === place.environment);
  if (!here) throw unknownPlace(place);
  const { enabled, strategies, variants, releasePlans } = here;
  const extras = { variants: variants ?? [], releasePlans: releasePlans ?? [] };
  return { ...blank, enabled, dependencies, strategies: strategiesOf(strategies), ...extras };
}

/** An archived flag is not found, but its environments still are. */
async function readArchived(reader: Reader, place: Place, blank: FlagState): Promise<FlagState | undefined> {
  const path = environmentPath(place, blank.name);
  const found = await reader.find(path, Switch);
  if (!found) {
    await assertPlace(reader, place);
    return undefined;
  }
  const [stored, { variants }, revived] = await Promise.all([
    reader.get(`${path}/strategies`, Type.Array(StoredStrategy)),
    reader.get(`${path}/variants`, EnvironmentVariants),
    reader.find(flagPath(place, blank.name), Feature),
  ]);
  if (revived) throw new CannotTell(`The flag ${blank.name} appeared in Unleash while it was being read. Try again.`);
  return { ...blank, archived: true, enabled: found.enabled, strategies: strategiesOf(stored), variants };
}

/** A wrong project or environment also gives 404 or an empty list, which must not pass for "no such flag". */
export async function assertPlace(reader: Reader, place: Place): Promise<void> {
  const project = await reader.find(route`/api/admin/projects/${place.project}/overview`, Project);
  if (!project?.environments.some(({ environment }) => environment === place.environment)) throw unknownPlace(place);
}

function unknownPlace({ project, environment }: Place): CannotTell {
  return new CannotTell(
    `Unleash has no environment "${environment}" in a project "${project}". Check the provider's address and names in the policy.`,
  );
}

function relationsOf(name: string, feature: Feature | undefined, place: Place): Omit<Reading, "revision" | "served"> {
  if (!feature) return { dependents: [], ...siblingsOf(place, name, []) };
  const { environments, children, type } = feature;
  const on = environments.filter(({ enabled }) => enabled).map((each) => each.name);
  const kind = type === "kill-switch" ? "operational" : KINDS.find((each) => each === type);
  return {
    dependents: place.targets(
      children.flatMap((child) => environments.map((each) => ({ name: child, environment: each.name }))),
    ),
    ...siblingsOf(place, name, on),
    suggested: kind ? { kind } : {},
  };
}
