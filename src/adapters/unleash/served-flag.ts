import { canonicalFlag, canonicalSet } from "../../domain/canonical-flag.ts";
import { sameJson } from "../../domain/canonical-json.ts";
import type { Served } from "../../domain/served.ts";
import type { Flag, Json } from "../../runtime/flag.ts";
import { compact, unmodelledOf } from "../mapping/unmodelled.ts";
import { describeConstraints } from "./constraints.ts";
import { layoutOf, type Layout } from "./layout.ts";
import { leakingRules, leakNote } from "./overlap.ts";
import { describeSettings } from "./settings.ts";
import type { Constraint, Dependency } from "./shapes.ts";
import { isActive, type FlagState, type Strategy } from "./state.ts";

const UNMODELLED_NOTE = "Unleash also serves whoever an unmodelled rule admits, whatever the other rules say.";

export function servedFlag(state: FlagState): Served & { flag: Flag } {
  const layout = layoutOf(state);
  const unfit = layout.rules.filter(({ fit }) => !fit);
  const described = unfit.map(({ id, strategy, own }): [string, Json] => [id, describe(strategy, own, state)]);
  const disabled = state.strategies.filter((strategy) => !isActive(strategy));
  return {
    flag: flagOf(state, layout),
    ...(state.archived && { archived: true }),
    ...unmodelledOf({
      rules: Object.fromEntries(described),
      order: unfit.length > 0 ? layout.rules.map(({ id }) => id) : [],
      settings: describeSettings(layout, state.name),
      disabled_strategies: canonicalSet(disabled.map((strategy) => describe(strategy, strategy.constraints, state))),
      dependencies: canonicalSet(state.dependencies.filter((each) => !isPrerequisite(each)).map(describeDependency)),
      variants: state.variants,
      release_plans: state.releasePlans,
      notes: [...leakingRules(layout).map(leakNote), ...(unfit.length > 0 ? [UNMODELLED_NOTE] : [])],
    }),
  };
}

export function isPrerequisite({ enabled, variants }: Dependency): boolean {
  return enabled !== false && !variants?.length;
}

function flagOf(state: FlagState, { exclude, allowlist, rules, everyoneElse }: Layout): Flag {
  const variant = everyoneElse ? everyoneElse.offer.value : true;
  // SDKs serve a flag that is on, and has no strategy, to everyone.
  const unrestricted = state.enabled && !state.strategies.some(isActive) && state.releasePlans.length === 0;
  return canonicalFlag({
    enabled: state.enabled,
    exclude,
    prerequisites: state.dependencies.filter(isPrerequisite).map(({ feature }) => feature),
    allowlist: allowlist.flatMap(({ fit }) => fit?.when ?? []),
    rules: rules.flatMap(({ id, fit, offer: { value } }) =>
      fit
        ? [{ id, when: fit.when, percentage: fit.percentage, ...(!sameJson(value, variant) && { variant: value }) }]
        : [],
    ),
    percentage: everyoneElse?.fit?.percentage ?? (unrestricted ? 100 : 0),
    variant,
    fallback: false,
  });
}

function describe(
  { name, parameters, segments, variants }: Strategy,
  constraints: Constraint[],
  state: FlagState,
): Json {
  return compact({
    strategy: name,
    parameters,
    constraints: describeConstraints(constraints),
    segments: canonicalSet(segments.map((id) => state.segments.find((each) => each.id === id)?.name ?? id)),
    variants,
  });
}

function describeDependency({ feature, enabled, variants }: Dependency): Json {
  return compact({ feature, enabled: enabled ?? true, variants: canonicalSet(variants ?? []) });
}
