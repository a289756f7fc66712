import { canonicalJson, sameJson } from "../../domain/canonical-json.ts";
import type { Call, Reading, Served, Wanted } from "../../domain/served.ts";
import type { Flag } from "../../runtime/flag.ts";
import { archiveEffect, creationEffect, namesOf, wantedFlag } from "../mapping/lifecycle.ts";
import type { Place } from "../mapping/place.ts";
import { refuse, type Plan } from "../mapping/plan.ts";
import { arrangeFlag } from "./arrange.ts";
import { bucketEffects } from "./buckets.ts";
import { paletteFor } from "./palette.ts";
import { environmentPointer, flagEdits, patchCalls, versionTest, type Operation } from "./patch.ts";
import { servedFlag } from "./served-flag.ts";
import type { StoredFlag } from "./shapes.ts";
import { offVariationOf } from "./slice.ts";
import { flagPath, flagsPath, LAUNCHDARKLY, type FlagState, type Parents } from "./state.ts";

export interface Seen {
  place: Place;
  name: string;
  reading: Reading;
  parents: Parents;
  /** Absent if the flag does not exist. */
  found: { stored: StoredFlag; state: FlagState } | undefined;
}

export function planFlag(seen: Seen, wanted: Wanted): Plan {
  const { place, name, reading, parents, found } = seen;
  const flag = wantedFlag(LAUNCHDARKLY, reading.served, wanted.served);
  const { state: before, calls } = found ? { ...found, calls: [] } : creation(seen, flag, wanted);
  const intended: Served & { flag: Flag } = { ...wanted.served, flag };
  const after = arrangeFlag(before, intended, { parents, purpose: wanted.purpose });
  refuseIfRequired(seen, { flag, before, after });

  const edits = flagEdits(place.environment, before, after);
  const tests = preconditions(seen, { before, after, edits });
  const effects = found ? sharedEffects(reading, before, after) : [creationEffect(LAUNCHDARKLY)];
  return {
    calls: [...calls, ...patchCalls(flagPath(place, name), wanted.requestId, { tests, edits })],
    intended,
    after: servedFlag(after, parents),
    effects: [...effects, ...bucketEffects(before, after)],
    everywhere: !found || before.archived !== after.archived,
  };
}

/** Every environment starts off and at 0%. By LaunchDarkly's default, switching one on would serve everyone. */
function creation(
  { place, name }: Seen,
  flag: Flag,
  { kind = "release" }: Wanted,
): { state: FlagState; calls: Call[] } {
  const palette = paletteFor(flag, { variations: [], offVariation: undefined });
  const off = offVariationOf(palette);
  const body = {
    key: name,
    name,
    variations: palette.variations.map((value) => ({ value })),
    defaults: { onVariation: off, offVariation: off },
    temporary: kind === "release" || kind === "experiment",
  };
  const nothing = { rules: [], targets: [], contextTargets: [], prerequisites: [] };
  return {
    state: { ...palette, ...nothing, archived: false, on: false, fallthrough: { variation: off } },
    calls: [{ method: "POST", path: flagsPath(place), body }],
  };
}

/** A dependent requires one variation by its index, and is modelled only while there is no other to require. */
function refuseIfRequired(
  { place, name, reading: { served, dependents } }: Seen,
  { flag, before, after }: { flag: Flag; before: FlagState; after: FlagState },
): void {
  const [own] = place.targets([{ name, environment: place.environment }]);
  const getsThird = before.variations.length === 2 && after.variations.length > 2;
  const moves = !sameJson(served.flag?.variant, flag.variant);
  const affected = dependents.filter(({ environment }) => getsThird || (moves && environment === own?.environment));
  if (affected.length === 0) return;
  refuse(
    `Other flags require one variation of this flag, and are off for whoever gets another: ${namesOf(affected)}.`,
    "Remove the prerequisite from them first, or change the variation's value in LaunchDarkly.",
  );
}

function preconditions(
  { place, found }: Seen,
  { before, after, edits }: { before: FlagState; after: FlagState; edits: Operation[] },
): Operation[] {
  // A bare switch-off overwrites nobody's edit, and must not hang on the one path that the API leaves in doubt.
  const onlySwitchesOff = before.on && !after.on && edits.length === 1;
  if (!found || onlySwitchesOff)
    return [{ op: "test", path: environmentPointer(place.environment, "on"), value: before.on }];
  return Object.entries(found.stored.environments)
    .filter(([environment]) => environment === place.environment || before.archived !== after.archived)
    .map(([environment, { version }]) => versionTest(environment, version));
}

function sharedEffects(reading: Reading, before: FlagState, after: FlagState): string[] {
  const effects = after.variations
    .slice(before.variations.length)
    .map(
      (value) => `LaunchDarkly adds the variation ${canonicalJson(value)} for all environments. No other serves it.`,
    );
  if (after.archived && !before.archived) effects.push(archiveEffect(LAUNCHDARKLY, reading));
  if (before.archived && !after.archived) {
    const on = reading.alsoOn?.length ? ` It comes back on in ${reading.alsoOn.join(", ")}.` : "";
    effects.push(`LaunchDarkly restores the flag in every environment.${on}`);
  }
  return effects;
}
