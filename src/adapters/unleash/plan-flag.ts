import { sameJson } from "../../domain/canonical-json.ts";
import type { Call, Reading, Served, Wanted } from "../../domain/served.ts";
import type { Flag } from "../../runtime/flag.ts";
import { route } from "../http/path.ts";
import { archiveEffect, creationEffect, wantedFlag } from "../mapping/lifecycle.ts";
import type { Place } from "../mapping/place.ts";
import { refuse, type Plan } from "../mapping/plan.ts";
import { notesOf, unmodelledOf } from "../mapping/unmodelled.ts";
import { arrangeStrategies } from "./arrange.ts";
import { callsBetween } from "./calls.ts";
import { layoutOf } from "./layout.ts";
import { leakingRules, leakNote } from "./overlap.ts";
import { isPrerequisite, servedFlag } from "./served-flag.ts";
import type { Dependency, Feature } from "./shapes.ts";
import { featuresPath, flagPath, isActive, UNLEASH, type FlagState } from "./state.ts";

export interface Seen {
  place: Place;
  reading: Reading;
  /** Blank if the flag does not exist. */
  state: FlagState;
  /** The flags that a change may name as prerequisites, where they were looked up. */
  parents: Map<string, Feature | undefined>;
}

export function planFlag(seen: Seen, wanted: Wanted): Plan {
  const { place, reading } = seen;
  const flag = wantedFlag(UNLEASH, reading.served, wanted.served);
  if (flag.fallback !== false) {
    refuse("A flag that is off in Unleash is false: it has no other fallback.", "Use false as the fallback.");
  }
  const opening = open(seen, wanted);
  const archiving = wanted.served.archived === true && !opening.state.archived;
  // Archiving drops the dependencies by itself.
  const dependencies = archiving ? opening.state.dependencies : dependenciesFor(flag, seen);
  const intended = archiving ? withoutDependencies({ ...wanted.served, flag }) : { ...wanted.served, flag };
  const archived = intended.archived === true;
  const shell = { ...opening.state, enabled: flag.enabled, archived, dependencies: archiving ? [] : dependencies };
  const after = { ...shell, strategies: arrangeStrategies(shell, intended) };
  refuseNewLeaks(after, intended);

  const calls = [...opening.calls, ...callsBetween(place, opening.state, { ...after, dependencies })];
  const effects = [...opening.effects];
  const relinked = !sameJson(dependencies, opening.state.dependencies);
  if (relinked) {
    effects.push("Unleash keeps prerequisites for all environments, so they change in the others too.");
  }
  if (reading.revision !== null && after.strategies.some(isActive) && !opening.state.strategies.some(isActive)) {
    effects.push("The flag has no active strategy in Unleash, so one is added. Unleash's own would serve 100%.");
  }
  if (archiving) {
    calls.push({ method: "DELETE", path: flagPath(place, after.name) });
    effects.push(archiveEffect(UNLEASH, reading));
    if (dependencies.length > 0) effects.push("Unleash drops the prerequisites of a flag that it archives.");
  }
  const everywhere = opening.calls.length > 0 || relinked || archiving;
  return { calls, intended, after: servedFlag(after), effects, everywhere };
}

/** Creates or revives the flag, if it has to be before anything else. */
function open({ place, reading, state }: Seen, wanted: Wanted): { state: FlagState; calls: Call[]; effects: string[] } {
  if (reading.revision === null) {
    const body = { name: state.name, type: wanted.kind ?? "release" };
    return { state, calls: [{ method: "POST", path: featuresPath(place), body }], effects: [creationEffect(UNLEASH)] };
  }
  if (!state.archived || wanted.served.archived) return { state, calls: [], effects: [] };
  return {
    state: { ...state, archived: false, enabled: false },
    calls: [{ method: "POST", path: route`/api/admin/archive/revive/${state.name}` }],
    effects: ["Unleash revives the flag in every environment. In the others it comes back off."],
  };
}

function withoutDependencies({ unmodelled, ...served }: Served & { flag: Flag }): Served & { flag: Flag } {
  const rest = unmodelledOf({ ...unmodelled, dependencies: undefined });
  return { ...served, flag: { ...served.flag, prerequisites: [] }, ...rest };
}

function dependenciesFor({ prerequisites }: Flag, { state, reading, parents }: Seen): Dependency[] {
  const kept = state.dependencies.filter((each) => !isPrerequisite(each) || prerequisites.includes(each.feature));
  const added = prerequisites.filter((name) => !kept.some(({ feature }) => feature === name));
  if (added.length === 0 && kept.length === state.dependencies.length) return kept;
  if (added.length > 0 && kept.length + added.length > 1) {
    refuse("Unleash keeps one prerequisite for a flag: a second would replace the first.", "Keep to one.");
  }
  if (reading.alsoOn?.length) {
    refuse(
      `Unleash keeps prerequisites for all environments, and this flag is on in ${reading.alsoOn.join(", ")}.`,
      "Switch it off there first.",
    );
  }
  for (const name of added) {
    const parent = parents.get(name);
    if (parents.has(name) && !parent) refuse(`Unleash has no flag "${name}" in this project.`, "Create it first.");
    if (reading.dependents.length > 0 || parent?.dependencies.length) {
      refuse(
        `With "${name}" as a prerequisite there would be a chain of them, and Unleash allows only one level.`,
        "Depend on the first flag of the chain directly.",
      );
    }
  }
  return [...kept, ...added.map((feature) => ({ feature }))];
}

/** A reviewer who has seen the note on a rule knows how Unleash evaluates it. One who has not would be misled. */
function refuseNewLeaks(after: FlagState, intended: Served): void {
  const leaking = leakingRules(layoutOf(after)).find((id) => !notesOf(intended).includes(leakNote(id)));
  if (leaking === undefined) return;
  refuse(
    `Unleash tries every strategy, so someone whom rule "${leaking}" leaves out would be served by a later one.`,
    "Keep each rule's percentage at or above those that follow it. To keep someone out, use the exclusions.",
  );
}
