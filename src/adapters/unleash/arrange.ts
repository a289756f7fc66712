import { sameJson } from "../../domain/canonical-json.ts";
import type { Served } from "../../domain/served.ts";
import type { Flag } from "../../runtime/flag.ts";
import { differences } from "../mapping/plan.ts";
import { weave } from "../mapping/rule-ids.ts";
import { EVERYONE_ELSE, orderOf } from "../mapping/unmodelled.ts";
import { buildStrategy, keptAudience } from "./build-strategy.ts";
import { ALLOWLIST_TITLE, layoutOf, STANDARD_STICKINESS } from "./layout.ts";
import { servedFlag } from "./served-flag.ts";
import { THE_ALLOWLIST, wantedSettings } from "./settings.ts";
import { isActive, type FlagState, type Strategy } from "./state.ts";

type WantedFlag = Served & { flag: Flag };

/** The strategies that serve what is wanted, with the least change to those that `state` has. */
export function arrangeStrategies(state: FlagState, wanted: WantedFlag): Strategy[] {
  // Switching on with no active strategy makes Unleash add one at 100%, and removing the last one switches off.
  const isSafe = (strategies: Strategy[]) => !state.enabled || strategies.some(isActive);
  const read = (strategies: Strategy[]) => servedFlag({ ...state, strategies });
  if (isSafe(state.strategies) && sameJson(read(state.strategies), wanted)) return state.strategies;

  const { targeted, everyoneElse } = buildAll(state, wanted);
  const disabled = state.strategies.filter((strategy) => !isActive(strategy));
  const whole = [...targeted, everyoneElse, ...disabled];
  const sets = layoutOf(state).everyoneElse ? [whole] : [[...targeted, ...disabled], whole];
  const keepsOrder = (served: Served) =>
    orderOf(served).length === 0 || sameJson(orderOf(served), wovenOrder(state, wanted));
  const serves = (served: Served) => differences(wanted, served).length === 0 && keepsOrder(served);
  return (
    sets
      .filter(isSafe)
      .flatMap((strategies) => [...inStoredOrder(strategies, state), renumbered(strategies)])
      .find((strategies) => serves(read(strategies))) ?? renumbered(whole)
  );
}

function buildAll(state: FlagState, wanted: WantedFlag): { targeted: Strategy[]; everyoneElse: Strategy } {
  const { flag } = wanted;
  const layout = layoutOf(state);
  const usable = { exclude: flag.exclude, segments: state.segments };
  const settings = (id: string) => wantedSettings(wanted, id, state.name);

  const allowlist = flag.allowlist.map((condition) => {
    const forAll = { ...settings(THE_ALLOWLIST), groupId: state.name, stickiness: STANDARD_STICKINESS };
    const blueprint = {
      title: ALLOWLIST_TITLE,
      when: [condition],
      percentage: 100,
      value: flag.variant,
      settings: forAll,
    };
    const existing = layout.allowlist.find(({ fit }) => sameJson(fit?.when, blueprint.when));
    return buildStrategy(blueprint, existing, usable);
  });
  const rules = wovenOrder(state, wanted).flatMap((id) => {
    const existing = layout.rules.find((entry) => entry.id === id);
    if (existing && !existing.fit) return [{ ...existing.strategy, ...keptAudience(existing, usable) }];
    const rule = flag.rules.find((each) => each.id === id);
    if (!rule) return [];
    const value = rule.variant === undefined ? flag.variant : rule.variant;
    return [buildStrategy({ ...rule, title: id, value, settings: settings(id) }, existing, usable)];
  });
  const title = layout.everyoneElse?.strategy.title ?? "";
  const rest = { title, when: [], percentage: flag.percentage, value: flag.variant };
  const everyoneElse = buildStrategy({ ...rest, settings: settings(EVERYONE_ELSE) }, layout.everyoneElse, usable);
  return { targeted: [...allowlist, ...rules], everyoneElse };
}

function wovenOrder(state: FlagState, wanted: WantedFlag): string[] {
  const fixed = layoutOf(state).rules.flatMap(({ id, fit }) => (fit ? [] : [id]));
  return weave({ order: orderOf(wanted), modelled: wanted.flag.rules.map(({ id }) => id), fixed });
}

/** Nothing if one of them is new, and so has no place yet. */
function inStoredOrder(strategies: Strategy[], state: FlagState): Strategy[][] {
  const ordered = state.strategies.flatMap(({ id }) => strategies.filter((strategy) => strategy.id === id));
  return ordered.length === strategies.length ? [ordered] : [];
}

function renumbered(strategies: Strategy[]): Strategy[] {
  return strategies.map((strategy, sortOrder) => ({ ...strategy, sortOrder }));
}
