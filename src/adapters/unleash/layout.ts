import { canonicalConditions } from "../../domain/canonical-flag.ts";
import { sameJson } from "../../domain/canonical-json.ts";
import type { Condition } from "../../runtime/flag.ts";
import { ruleIdOf } from "../mapping/rule-ids.ts";
import { conditionOf, excludedBy } from "./constraints.ts";
import type { Constraint } from "./shapes.ts";
import { isActive, type FlagState, type Strategy } from "./state.ts";
import { offerOf, type Offer } from "./variants.ts";

export const ALLOWLIST_TITLE = "Flagwright allowlist";
export const ROLLOUT = "flexibleRollout";
export const STANDARD_STICKINESS = "default";

/** What decides which bucket someone falls in. */
export interface Bucketing {
  groupId: string;
  stickiness: string;
}

export interface Fit {
  when: Condition[];
  percentage: number;
  /** Absent for the standard strategy, which admits everyone. */
  bucketing?: Bucketing;
}

/** An active strategy. `own` is its constraints without the exclusions; `fit` is absent if the model cannot hold it. */
export interface Entry {
  id: string;
  strategy: Strategy;
  own: Constraint[];
  offer: Offer;
  fit: Fit | undefined;
}

/** The part that each active strategy plays in the model. */
export interface Layout {
  exclude: Condition[];
  allowlist: Entry[];
  rules: Entry[];
  everyoneElse: Entry | undefined;
}

export function layoutOf(state: FlagState): Layout {
  const active = state.strategies.filter(isActive);
  const exclude = sharedExclusions(active);
  const titles = active.map(({ title }) => title);
  const entries = active.map((strategy): Entry => {
    const own = strategy.constraints.filter((one) => !exclude.some((each) => sameJson(each, excludedBy(one))));
    const id = ruleIdOf({ label: strategy.title, serviceId: strategy.id ?? "" }, titles);
    return { id, strategy, own, offer: offerOf(strategy.variants), fit: fitOf(strategy, own, state) };
  });

  // Strategies are alternatives, so their order only decides whose variant is served.
  const offersAs = (entry: Entry) => (other: Entry) => sameJson(other.offer, entry.offer);
  const everyoneElse = entries.findLast(
    (entry, at) => entry.fit?.when.length === 0 && entries.slice(at).every(offersAs(entry)),
  );
  const allowlist = entries.filter(
    (entry, at) =>
      looksAllowlisted(entry) &&
      sameJson(entry.offer.value, everyoneElse ? everyoneElse.offer.value : true) &&
      entries.slice(0, at).every(offersAs(entry)),
  );
  const rules = entries.filter((entry) => entry !== everyoneElse && !allowlist.includes(entry));
  return { exclude, allowlist, rules, everyoneElse };
}

/** An inverted constraint on every strategy keeps its matches out of the whole flag. */
function sharedExclusions(strategies: Strategy[]): Condition[] {
  const [first = [], ...others] = strategies.map(({ constraints }) =>
    constraints.flatMap((one) => excludedBy(one) ?? []),
  );
  return canonicalConditions(first.filter((one) => others.every((list) => list.some((each) => sameJson(each, one)))));
}

function looksAllowlisted({ strategy, fit, offer }: Entry): boolean {
  const admitsAll = fit?.percentage === 100 && fit.bucketing?.stickiness === STANDARD_STICKINESS;
  return strategy.title === ALLOWLIST_TITLE && admitsAll && fit.when.length === 1 && !offer.variants;
}

function fitOf(strategy: Strategy, own: Constraint[], state: FlagState): Fit | undefined {
  const inSegments = strategy.segments.map((id): Condition | undefined => {
    const segment = state.segments.find((each) => each.id === id);
    return segment && { op: "in_segment", segment: segment.name };
  });
  const conditions = [...own.map(conditionOf), ...inSegments];
  if (!conditions.every((condition) => condition !== undefined)) return undefined;
  const when = canonicalConditions(conditions);
  if (strategy.name === "default") return { when, percentage: 100 };

  const { rollout, groupId = "", stickiness = "" } = strategy.parameters;
  // Unleash also stores "12.5", "150" and "abc", on which SDKs need not agree.
  const whole = (typeof rollout === "string" || typeof rollout === "number") && /^(100|\d\d?)$/.test(String(rollout));
  if (strategy.name !== ROLLOUT || !whole || typeof groupId !== "string" || typeof stickiness !== "string") {
    return undefined;
  }
  const bucketing = { groupId: groupId || state.name, stickiness: stickiness || STANDARD_STICKINESS };
  return { when, percentage: Number(rollout), bucketing };
}
