import { sameJson } from "../../domain/canonical-json.ts";
import type { Condition, Flag } from "../../runtime/flag.ts";
import { clauseOf, splitKeys } from "./clauses.ts";
import { ALLOWLIST_LABEL, EXCLUSION_LABEL, type Entry, type Layout } from "./layout.ts";
import type { StoredRule, Targets } from "./shapes.ts";
import { offVariationOf } from "./slice.ts";
import { indexOf, USER, type FlagState, type Palette } from "./state.ts";

type Lists = Pick<FlagState, "targets" | "contextTargets" | "rules">;

/** The exclusions and the allowlist: user keys as individual targets, other conditions as the first rules. */
export function listsFor(flag: Flag, palette: Palette, { state, layout }: { state: FlagState; layout: Layout }): Lists {
  const variation = indexOf(palette, flag.variant);
  const excluded = splitKeys(flag.exclude);
  const listed = splitKeys(flag.allowlist);
  // An exclusion must win, but a target beats every rule, and a key can be a target only once.
  const yields = excluded.rest.length > 0 || listed.keys.some((key) => excluded.keys.includes(key));
  const allowed = yields ? { keys: [], rest: flag.allowlist } : listed;

  const targets = [
    ...state.targets.filter((each) => each.variation !== layout.variation && each.variation !== state.offVariation),
    ...(allowed.keys.length > 0 ? [{ contextKind: USER, values: allowed.keys, variation }] : []),
    ...(excluded.keys.length > 0
      ? [{ contextKind: USER, values: excluded.keys, variation: offVariationOf(palette) }]
      : []),
  ];
  const rules = [
    ...excluded.rest.map((each) => ruleFor(each, EXCLUSION_LABEL, offVariationOf(palette), layout.exclusions)),
    ...allowed.rest.map((each) => ruleFor(each, ALLOWLIST_LABEL, variation, layout.allowlist)),
  ];
  return { targets, contextTargets: withPlaceholders(state.contextTargets, targets), rules };
}

function ruleFor(condition: Condition, description: string, variation: number, stored: Entry[]): StoredRule {
  const existing = stored.find(({ when }) => sameJson(when, [condition]))?.rule;
  return { ...(existing ?? { description, clauses: [clauseOf(condition)], trackEvents: false }), variation };
}

// Once there are context targets, SDKs look at a user target only where an empty entry for its variation stands in.
function withPlaceholders(contextTargets: Targets[], targets: Targets[]): Targets[] {
  if (contextTargets.length === 0) return [];
  const isPlaceholder = ({ contextKind = USER, values }: Targets) => contextKind === USER && values.length === 0;
  const kept = contextTargets.filter(
    (each) => !isPlaceholder(each) || targets.some(({ variation }) => variation === each.variation),
  );
  const missing = targets.filter(
    ({ variation }) => !kept.some((each) => isPlaceholder(each) && each.variation === variation),
  );
  return [...kept, ...missing.map(({ variation }) => ({ contextKind: USER, values: [], variation }))];
}
