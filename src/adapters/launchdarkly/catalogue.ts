import { CannotTell } from "../../domain/cannot-tell.ts";
import { allPages, chunksOf, once } from "../http/many.ts";
import { route } from "../http/path.ts";
import type { Reader } from "../http/reader.ts";
import type { Place } from "../mapping/place.ts";
import { pageOf, StoredFlag, StoredSegment } from "./shapes.ts";
import { flagPath, flagsPath, segmentPath, segmentsPath } from "./state.ts";

const FLAGS_PER_PAGE = 100;
const SEGMENTS_PER_PAGE = 50;
/** A page grows with each environment's rules. */
const ENVIRONMENTS_PER_LIST = 3;

/** A project's flags and one environment's segments, at one moment. */
export interface Catalogue {
  flag: (name: string) => Promise<StoredFlag | undefined>;
  segment: (name: string) => Promise<StoredSegment | undefined>;
}

/** Asks for each thing once, when it is needed, unless `listed` has it. */
export function catalogueOf(
  reader: Reader,
  place: Place,
  listed: { flags?: StoredFlag[]; segments?: StoredSegment[] } = {},
): Catalogue {
  const flags = new Map(listed.flags?.map((flag) => [flag.key, flag]));
  const segments = new Map(listed.segments?.map((segment) => [segment.key, segment]));
  return {
    flag: once(async (name) => flags.get(name) ?? reader.find(flagPath(place, name), StoredFlag)),
    segment: once(async (name) => segments.get(name) ?? reader.find(segmentPath(place, name), StoredSegment)),
  };
}

/** The flags that are not archived, each with its rules in those environments. */
export async function listFlags(reader: Reader, place: Place, environments: string[]): Promise<StoredFlag[]> {
  const flags = new Map<string, StoredFlag>();
  for (const chunk of chunksOf(environments, ENVIRONMENTS_PER_LIST)) {
    // Oldest first, so that a flag created meanwhile shifts no page.
    const query = `summary=0&sort=creationDate&limit=${FLAGS_PER_PAGE}${chunk.map((each) => route`&env=${each}`).join("")}`;
    const pageAt = async (offset: number) => {
      const { items, totalCount } = await reader.get(
        `${flagsPath(place)}?${query}&offset=${offset}`,
        pageOf(StoredFlag),
      );
      return { items, total: totalCount };
    };
    for (const flag of await allPages(pageAt, ({ key }) => key)) {
      flags.set(flag.key, { ...flag, environments: { ...flags.get(flag.key)?.environments, ...flag.environments } });
    }
  }
  return [...flags.values()];
}

export function listSegments(reader: Reader, place: Place): Promise<StoredSegment[]> {
  const pageAt = async (offset: number) => {
    const path = `${segmentsPath(place)}?limit=${SEGMENTS_PER_PAGE}&offset=${offset}`;
    const { items, totalCount } = await reader.get(path, pageOf(StoredSegment));
    return { items, total: totalCount };
  };
  return allPages(pageAt, ({ key }) => key);
}

/** A wrong project or environment also gives 404, which must not pass for "no such flag". */
export async function assertPlace(reader: Reader, place: Place): Promise<void> {
  if (!(await reader.find(`${segmentsPath(place)}?limit=1`, pageOf(StoredSegment)))) throw unknownPlace(place);
}

export function unknownPlace({ project, environment }: Place): CannotTell {
  return new CannotTell(
    `LaunchDarkly shows no environment "${environment}" in a project "${project}". Check the provider's address and keys in the policy.`,
  );
}
