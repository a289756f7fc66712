import { canonicalSegment } from "../../domain/canonical-flag.ts";
import { sameJson } from "../../domain/canonical-json.ts";
import type { Call, Reading, Served } from "../../domain/served.ts";
import type { Observation } from "../../pipeline/ports/provider.ts";
import type { Reader } from "../http/reader.ts";
import { wantedSegment } from "../mapping/lifecycle.ts";
import { editsIn, environmentsOf, revisionOf, type Place } from "../mapping/place.ts";
import { prepared, refuse, type Plan } from "../mapping/plan.ts";
import { unmodelledOf } from "../mapping/unmodelled.ts";
import { conditionOf, constraintOf, describeConstraints } from "./constraints.ts";
import { readSegmentMark, surplusEvents, type Mark } from "./events.ts";
import { SegmentList, SegmentUsers, type Constraint, type StoredSegment } from "./shapes.ts";
import { SEGMENTS_PATH, UNLEASH } from "./state.ts";

const NO_HISTORY: Mark = { total: 0, newest: null };

/** The segments that the project can use. */
export async function readSegments(reader: Reader, place: Place): Promise<StoredSegment[]> {
  const { segments } = await reader.get(SEGMENTS_PATH, SegmentList);
  return segments.filter(({ project }) => !project || project === place.project);
}

export function segmentRevision({ id, constraints }: StoredSegment, mark: Mark): string {
  return revisionOf(mark.total, [id, mark, servedSegment(constraints)]);
}

export async function observeSegment(reader: Reader, place: Place, name: string): Promise<Observation> {
  const stored = (await readSegments(reader, place)).find((segment) => segment.name === name);
  const mark = stored ? await readSegmentMark(reader, stored) : NO_HISTORY;
  const users = stored ? (await reader.get(`${SEGMENTS_PATH}/${stored.id}/strategies`, SegmentUsers)).strategies : [];
  const reading: Reading = {
    revision: stored ? segmentRevision(stored, mark) : null,
    served: stored ? servedSegment(stored.constraints) : {},
    dependents: place.targets(users.map((user) => ({ ...user, project: user.projectId, name: user.featureName }))),
    siblings: [],
  };
  return {
    ...reading,
    prepare: ({ served }) => prepared(UNLEASH, () => planSegment({ place, name, stored, mark, reading }, served)),
    raced: async (before, calls) => surplusEvents(mark.total - editsIn(before.revision), calls),
  };
}

function servedSegment(constraints: Constraint[]): Served {
  const conditions = constraints.flatMap((constraint) => conditionOf(constraint) ?? []);
  return {
    segment: canonicalSegment({ match: "all", conditions }),
    ...unmodelledOf({ must_also_match: describeConstraints(constraints.filter((each) => !conditionOf(each))) }),
  };
}

interface SeenSegment {
  place: Place;
  name: string;
  stored: StoredSegment | undefined;
  mark: Mark;
  reading: Reading;
}

function planSegment({ place, name, stored, mark, reading }: SeenSegment, intended: Served): Plan {
  if (sameJson(intended, reading.served)) return { calls: [], intended, after: intended, effects: [] };
  if (stored && !stored.project && mark.total === 0) {
    refuse(
      `Unleash shows the read token no history of the segment "${name}", so an edit that raced this one would be lost unseen.`,
      `Move the segment into the project ${place.project} in Unleash, or read with a token that has the Admin role.`,
    );
  }
  const path = stored ? `${SEGMENTS_PATH}/${stored.id}` : SEGMENTS_PATH;
  const segment = wantedSegment(intended);
  if (segment.match === "any") {
    refuse(
      "A segment in Unleash matches only if all its conditions do.",
      "Make a segment, and a rule, for each condition.",
    );
  }
  const unmodelled = stored?.constraints.filter((constraint) => !conditionOf(constraint)) ?? [];
  const constraints = [...segment.conditions.map(constraintOf), ...unmodelled];
  // PUT clears what it omits. A new segment belongs to the project, so that every token can read its history.
  const { description = null, project = null } = stored ?? { project: place.project };
  const call: Call = { method: stored ? "PUT" : "POST", path, body: { name, description, project, constraints } };
  const used = reading.dependents.length === 0 ? "" : ` Flags use it in ${environmentsOf(reading.dependents)}.`;
  const effects = [`A segment in Unleash is the same in every environment.${used}`];
  return { calls: [call], intended, after: servedSegment(constraints), effects, everywhere: true };
}
