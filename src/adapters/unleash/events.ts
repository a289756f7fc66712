import * as Type from "typebox";
import type { Call } from "../../domain/served.ts";
import { allPages, chunksOf } from "../http/many.ts";
import { route } from "../http/path.ts";
import type { Reader } from "../http/reader.ts";
import { fits } from "../http/shape.ts";
import type { Place } from "../mapping/place.ts";
import { EventPage, type Event, type StoredSegment } from "./shapes.ts";

/** Unleash's maximum. It silently gives 50 for more. */
const PAGE_SIZE = 1000;
const NAMES_PER_QUERY = 50;

// Only what can change who is served: a tag or a description must not move a revision.
const IN_ENVIRONMENT = [
  "feature-environment-enabled",
  "feature-environment-disabled",
  "feature-environment-variants-updated",
  "feature-strategy-add",
  "feature-strategy-update",
  "feature-strategy-remove",
  "strategy-order-changed",
  "release-plan-added",
  "release-plan-removed",
  "release-plan-milestone-started",
];
const ACROSS_ENVIRONMENTS = [
  "feature-created",
  "feature-archived",
  "feature-revived",
  "feature-deleted",
  "feature-project-change",
  "feature-dependency-added",
  "feature-dependency-removed",
  "feature-dependencies-removed",
];
const OF_SEGMENTS = ["segment-created", "segment-updated", "segment-deleted"];

const WithId = Type.Object({ id: Type.Number() });

/** Where a history stands. Racing writes can commit out of order, so the newest id alone could miss one. */
export interface Mark {
  total: number;
  newest: number | null;
}

export interface FlagMarks {
  here: Mark;
  everywhere: Mark;
}

export function editsOf({ here, everywhere }: FlagMarks): number {
  return here.total + everywhere.total;
}

function searchesFor(place: Place, names: string[]): Record<keyof FlagMarks, string> {
  const search = route`/api/admin/search/events?feature=IS_ANY_OF:${names.join()}`;
  return {
    here: search + route`&environment=IS:${place.environment}&type=IS_ANY_OF:${IN_ENVIRONMENT.join()}`,
    everywhere: search + route`&type=IS_ANY_OF:${ACROSS_ENVIRONMENTS.join()}`,
  };
}

/** Two requests, however long the flag's history is. */
export async function readFlagMarks(reader: Reader, place: Place, name: string): Promise<FlagMarks> {
  const markAt = async (search: string): Promise<Mark> => {
    const { total, events } = await reader.get(`${search}&limit=1`, EventPage);
    return { total, newest: events[0]?.id ?? null };
  };
  const searches = searchesFor(place, [name]);
  const [here, everywhere] = await Promise.all([markAt(searches.here), markAt(searches.everywhere)]);
  return { here, everywhere };
}

/** What `readFlagMarks` gives for each name, in far fewer requests. */
export async function readManyMarks(reader: Reader, place: Place, names: string[]): Promise<Map<string, FlagMarks>> {
  const marks = new Map<string, FlagMarks>();
  for (const chunk of chunksOf(names, NAMES_PER_QUERY)) {
    const searches = searchesFor(place, chunk);
    const [here, everywhere] = await Promise.all([
      allEvents(reader, searches.here),
      allEvents(reader, searches.everywhere),
    ]);
    for (const name of chunk) {
      const own = (events: Event[]) => markOf(events.filter(({ featureName }) => featureName === name));
      marks.set(name, { here: own(here), everywhere: own(everywhere) });
    }
  }
  return marks;
}

/** Empty for a segment that belongs to no project, unless the token has the Admin role. */
export async function readSegmentMark(reader: Reader, { id, name }: StoredSegment): Promise<Mark> {
  // There is no filter by segment.
  // `query` is an SQL pattern over the event's JSON, so `%` stands in for what JSON may escape.
  const pattern = name.replaceAll(/[^\w -]+/g, "%");
  const events = await allEvents(
    reader,
    route`/api/admin/search/events?type=IS_ANY_OF:${OF_SEGMENTS.join()}&query=${pattern}`,
  );
  return markOf(
    events.filter(({ data, preData }) => [data, preData].some((side) => fits(WithId, side) && side.id === id)),
  );
}

function allEvents(reader: Reader, search: string): Promise<Event[]> {
  const pageAt = async (offset: number) => {
    const { events, total } = await reader.get(`${search}&limit=${PAGE_SIZE}&offset=${offset}`, EventPage);
    return { items: events, total };
  };
  return allPages(pageAt, ({ id }) => id);
}

function markOf(events: Event[]): Mark {
  return { total: events.length, newest: events[0]?.id ?? null };
}

/** Each call logs one event at most, in the write's own transaction, so any more are someone else's. */
export function surplusEvents(logged: number, calls: Call[]): string | undefined {
  const surplus = logged - calls.length;
  if (surplus <= 0) return undefined;
  return `Unleash's event log has ${surplus} more ${surplus === 1 ? "edit" : "edits"} than this change made.`;
}
