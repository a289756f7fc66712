import { sameJson } from "../../domain/canonical-json.ts";
import type { Purpose, Served } from "../../domain/served.ts";
import type { Flag, Rule } from "../../runtime/flag.ts";
import { weave } from "../mapping/rule-ids.ts";
import { EVERYONE_ELSE, orderOf, settingsOf } from "../mapping/unmodelled.ts";
import { inheritedBuckets } from "./buckets.ts";
import { clauseOf } from "./clauses.ts";
import { firstVariant, layoutOf, type Entry } from "./layout.ts";
import { listsFor } from "./lists.ts";
import { paletteFor } from "./palette.ts";
import { prerequisitesFor } from "./prerequisites.ts";
import { servedFlag } from "./served-flag.ts";
import type { StoredRule } from "./shapes.ts";
import { serveOf, Settings } from "./slice.ts";
import { indexOf, type FlagState, type Palette, type Parents } from "./state.ts";

type WantedFlag = Served & { flag: Flag };

/** The state that serves what is wanted. Whatever `stored` already has right stays exactly as it is. */
export function arrangeFlag(
  stored: FlagState,
  wanted: WantedFlag,
  { parents, purpose }: { parents: Parents; purpose?: Purpose },
): FlagState {
  const { flag } = wanted;
  const state = { ...stored, on: flag.enabled, archived: wanted.archived === true };
  const current = servedFlag(state, parents);
  if (sameJson(current, wanted)) return state;

  const layout = layoutOf(state);
  const palette = paletteFor(flag, state);
  const sameLists = (["exclude", "allowlist", "variant", "fallback"] as const).every((part) =>
    sameJson(flag[part], current.flag[part]),
  );
  const lists = sameLists
    ? { rules: [...layout.exclusions, ...layout.allowlist].map(({ rule }) => rule) }
    : listsFor(flag, palette, { state, layout });

  const fixed = layout.rules.flatMap(({ id, when }) => (when ? [] : [id]));
  const rules = weave({ order: orderOf(wanted), modelled: flag.rules.map(({ id }) => id), fixed }).flatMap((id) => {
    const existing = layout.rules.find((entry) => entry.id === id);
    if (existing && !existing.when) return [existing.rule];
    return flag.rules
      .filter((rule) => rule.id === id)
      .map((rule) => buildRule(rule, existing, { wanted, palette, purpose }));
  });
  const everyoneElse = {
    percentage: flag.percentage,
    variation: indexOf(palette, flag.variant),
    implied: firstVariant(palette),
    settings: settingsOf(wanted, EVERYONE_ELSE, Settings) ?? {},
  };
  return {
    ...state,
    ...lists,
    variations: palette.variations,
    offVariation: palette.offVariation,
    rules: [...lists.rules, ...rules],
    fallthrough: serveOf(everyoneElse, state.fallthrough, palette),
    prerequisites: prerequisitesFor(flag.prerequisites, state.prerequisites, parents),
  };
}

function buildRule(
  { id, when, percentage, variant }: Rule,
  existing: Entry | undefined,
  { wanted, palette, purpose }: { wanted: WantedFlag; palette: Palette; purpose?: Purpose },
): StoredRule {
  const blank: StoredRule = { description: id, clauses: [], trackEvents: false };
  const { variation, rollout, ...kept } = existing?.rule ?? blank;
  const clauses = sameJson(existing?.when, when) ? kept.clauses : when.map(clauseOf);
  const firstSplit = !rollout && percentage > 0 && percentage < 100 && purpose !== "rollback";
  const implied = indexOf(palette, wanted.flag.variant);
  const slice = {
    percentage,
    variation: variant === undefined ? implied : indexOf(palette, variant),
    implied,
    settings: firstSplit ? inheritedBuckets(wanted, id, clauses) : (settingsOf(wanted, id, Settings) ?? {}),
  };
  return { ...kept, clauses, ...serveOf(slice, existing && (rollout ? { rollout } : { variation }), palette) };
}
