import { canonicalSegment, canonicalSet } from "../../domain/canonical-flag.ts";
import { sameJson } from "../../domain/canonical-json.ts";
import type { Call, Reading, Served, Wanted } from "../../domain/served.ts";
import type { Observation } from "../../pipeline/ports/provider.ts";
import type { Condition, Json, Segment } from "../../runtime/flag.ts";
import type { Reader } from "../http/reader.ts";
import { wantedSegment } from "../mapping/lifecycle.ts";
import { revisionOf, type Place } from "../mapping/place.ts";
import { prepared, refuse, type Plan } from "../mapping/plan.ts";
import { compact, unmodelledOf } from "../mapping/unmodelled.ts";
import { assertPlace, catalogueOf } from "./catalogue.ts";
import { clauseOf, conditionsOf, describeClauses, keysCondition, notesOn, splitKeys } from "./clauses.ts";
import { memberEdits, patchCalls, type Operation } from "./patch.ts";
import { surplusVersions, versionsFrom } from "./revision.ts";
import type { ContextKeys, SegmentRule, StoredSegment } from "./shapes.ts";
import { LAUNCHDARKLY, segmentPath, segmentsPath, USER } from "./state.ts";

type Members = Omit<StoredSegment, "key" | "version" | "creationDate">;

interface SeenSegment {
  place: Place;
  name: string;
  stored: StoredSegment | undefined;
  reading: Reading;
}

export async function observeSegment(reader: Reader, place: Place, name: string): Promise<Observation> {
  const catalogue = catalogueOf(reader, place);
  const stored = await catalogue.segment(name);
  if (!stored) await assertPlace(reader, place);
  const served = stored ? servedSegment(stored) : {};
  const versions = await versionsFrom(catalogue, place.environment, { segments: [name] });
  const reading: Reading = {
    revision: stored ? revisionOf(stored.version, [served, versions]) : null,
    served,
    dependents: place.targets((stored?._flags ?? []).map(({ key }) => ({ name: key, environment: place.environment }))),
    siblings: [],
  };
  return {
    ...reading,
    prepare: (wanted) => prepared(LAUNCHDARKLY, () => planSegment({ place, name, stored, reading }, wanted)),
    raced: async (before, calls) => surplusVersions(before.revision, reading.revision, calls),
  };
}

function servedSegment(members: Members): Served {
  const { segment, unfit } = modelOf(members);
  return {
    segment: canonicalSegment(segment),
    ...unmodelledOf({
      also_matches: unfit.map(({ clauses, weight, rolloutContextKind, bucketBy }) =>
        compact({ clauses: describeClauses(clauses), weight, rolloutContextKind, bucketBy }),
      ),
      also_includes: describeKeys(members.includedContexts ?? []),
      excludes: describeKeys([{ values: members.excluded }, ...(members.excludedContexts ?? [])]),
      members_kept_in: members._external || (members.unbounded ? "a big segment's store" : undefined),
      notes: notesOn(segment.conditions),
    }),
  };
}

/** LaunchDarkly's segment is any of its rules, each all of its clauses. The model has one of those levels. */
function modelOf({ rules, included = [] }: Members): { segment: Segment; unfit: SegmentRule[] } {
  const [only, second] = rules;
  const all = only && !second && included.length === 0 ? wholeConditions(only) : undefined;
  if (all) return { segment: { match: "all", conditions: all }, unfit: [] };
  const unfit = rules.filter((rule) => wholeConditions(rule)?.length !== 1);
  const single = rules.filter((rule) => !unfit.includes(rule)).flatMap((rule) => wholeConditions(rule) ?? []);
  return { segment: { match: "any", conditions: [...keysCondition(included), ...single] }, unfit };
}

function wholeConditions({ clauses, weight }: SegmentRule): Condition[] | undefined {
  return weight === undefined ? conditionsOf(clauses) : undefined;
}

function describeKeys(lists: ContextKeys[]): Json[] {
  return canonicalSet(
    lists.flatMap(({ contextKind = USER, values = [] }) =>
      values.length > 0 ? [{ contextKind, keys: canonicalSet(values) }] : [],
    ),
  );
}

function planSegment({ place, name, stored, reading }: SeenSegment, { served: intended, requestId }: Wanted): Plan {
  if (sameJson(intended, reading.served)) return { calls: [], intended, after: intended, effects: [] };
  if (stored?.unbounded || stored?._external) {
    refuse(
      `The members of "${name}" are kept outside the segment, as a big or synced one.`,
      "Edit them where they are kept.",
    );
  }
  const path = segmentPath(place, name);
  const before: Members = stored ?? { rules: [] };
  const after = { ...before, ...membersFor(wantedSegment(intended), before) };
  const edits = [
    ...memberEdits("/included", before.included ?? [], after.included),
    ...memberEdits("/rules", before.rules, after.rules),
  ];
  const tests: Operation[] = stored ? [{ op: "test", path: "/version", value: stored.version }] : [];
  const creation: Call[] = stored ? [] : [{ method: "POST", path: segmentsPath(place), body: { key: name, name } }];
  const calls = [...creation, ...patchCalls(path, requestId, { tests, edits })];
  return { calls, intended, after: servedSegment(after), effects: [] };
}

function membersFor({ match, conditions }: Segment, before: Members): { included: string[]; rules: SegmentRule[] } {
  const { unfit } = modelOf(before);
  const ruleFor = (all: Condition[]) =>
    before.rules.find((rule) => sameJson(wholeConditions(rule), all)) ?? { clauses: all.map(clauseOf) };
  if (match === "all" && conditions.length !== 1) return { included: [], rules: [ruleFor(conditions), ...unfit] };
  const { keys, rest } = splitKeys(conditions);
  return { included: keys, rules: [...rest.map((condition) => ruleFor([condition])), ...unfit] };
}
