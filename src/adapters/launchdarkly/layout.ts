import { digestOf } from "../../domain/canonical-json.ts";
import type { Condition } from "../../runtime/flag.ts";
import { ruleIdOf } from "../mapping/rule-ids.ts";
import { conditionsOf, describeClauses } from "./clauses.ts";
import type { StoredRule } from "./shapes.ts";
import { sliceOf, type Slice } from "./slice.ts";
import type { FlagState, Palette } from "./state.ts";

export const EXCLUSION_LABEL = "Flagwright exclusion";
export const ALLOWLIST_LABEL = "Flagwright allowlist";

/** `when` is absent if the model cannot hold the rule. */
export interface Entry {
  id: string;
  rule: StoredRule;
  when: Condition[] | undefined;
  slice: Slice;
}

/** The part that each target and rule plays in the model. */
export interface Layout {
  variation: number;
  everyoneElse: Slice;
  excludedKeys: string[];
  allowedKeys: string[];
  exclusions: Entry[];
  allowlist: Entry[];
  rules: Entry[];
}

export function layoutOf(state: FlagState): Layout {
  const everyoneElse = sliceOf(state.fallthrough, state);
  const variation = everyoneElse.variation ?? firstVariant(state);
  const keysFor = (wanted: number | undefined) =>
    state.targets.flatMap((targets) => (targets.variation === wanted ? targets.values : []));
  const allowedKeys = keysFor(variation);

  const rules = entriesOf(state);
  // Targets come before every rule, so beside allowed keys a rule cannot promise what an exclusion does.
  const exclusions = allowedKeys.length > 0 ? [] : takeLeading(rules, EXCLUSION_LABEL, state.offVariation);
  const allowlist = takeLeading(rules, ALLOWLIST_LABEL, variation);
  return {
    variation,
    everyoneElse,
    excludedKeys: keysFor(state.offVariation),
    allowedKeys,
    exclusions,
    allowlist,
    rules,
  };
}

/** The variant of a flag whose default rule names only the off variation. */
export function firstVariant({ offVariation }: Palette): number {
  return offVariation === 0 ? 1 : 0;
}

function entriesOf(state: FlagState): Entry[] {
  const labels = state.rules.map(({ description = "" }) => description);
  return state.rules.map((rule) => {
    const serviceId = rule._id ?? digestOf(describeClauses(rule.clauses));
    return {
      id: ruleIdOf({ label: rule.description ?? "", serviceId }, labels),
      rule,
      when: rule.disabled ? undefined : conditionsOf(rule.clauses),
      slice: sliceOf(rule, state),
    };
  });
}

function takeLeading(entries: Entry[], label: string, variation: number | undefined): Entry[] {
  const end = entries.findIndex(
    ({ rule, when }) =>
      rule.description !== label || when?.length !== 1 || rule.rollout || rule.variation !== variation,
  );
  return entries.splice(0, end === -1 ? entries.length : end);
}
