import { canonicalFlag, canonicalSet } from "../../domain/canonical-flag.ts";
import type { Served } from "../../domain/served.ts";
import type { Flag, Json, Rule } from "../../runtime/flag.ts";
import { compact, EVERYONE_ELSE, unmodelledOf } from "../mapping/unmodelled.ts";
import { describeClauses, keysCondition, notesOn } from "./clauses.ts";
import { layoutOf, type Entry, type Layout } from "./layout.ts";
import { isModelled } from "./prerequisites.ts";
import { USER, valueOf, type FlagState, type Parents } from "./state.ts";

const NO_FALLBACK_NOTE = "The flag has no off variation: when it is off, applications get the default in their code.";
const TARGETS_NOTE = "LaunchDarkly serves the unmodelled targets before any rule, also one that holds an exclusion.";

export function servedFlag(state: FlagState, parents: Parents): Served & { flag: Flag } {
  const layout = layoutOf(state);
  const flag = flagOf(state, layout, parents);
  const unfit = layout.rules.filter(({ when }) => !when);
  const settings = layout.rules.flatMap(({ id, when, slice }): [string, Json][] =>
    when ? [[id, slice.settings]] : [],
  );
  const targets = otherTargets(state, layout);
  const required = state.prerequisites.filter((each) => !isModelled(each, parents));
  return {
    flag,
    ...(state.archived && { archived: true }),
    ...unmodelledOf({
      rules: Object.fromEntries(unfit.map((entry) => [entry.id, describeRule(entry, state)])),
      order: unfit.length > 0 ? layout.rules.map(({ id }) => id) : [],
      settings: compact({ ...Object.fromEntries(settings), [EVERYONE_ELSE]: layout.everyoneElse.settings }),
      targets,
      prerequisites: canonicalSet(
        required.map(({ key, variation }) => {
          const parent = parents.get(key);
          return compact({ flag: key, ...(parent ? { serves: valueOf(parent, variation) } : { variation }) });
        }),
      ),
      notes: [
        ...(state.offVariation === undefined ? [NO_FALLBACK_NOTE] : []),
        ...(targets.length > 0 ? [TARGETS_NOTE] : []),
        ...notesOn([...flag.exclude, ...flag.allowlist, ...flag.rules.flatMap(({ when }) => when)]),
      ],
    }),
  };
}

function flagOf(state: FlagState, layout: Layout, parents: Parents): Flag {
  const conditionsIn = (entries: Entry[]) => entries.flatMap(({ when = [] }) => when);
  const ruleOf = ({ id, when, slice: { percentage, variation = layout.variation } }: Entry): Rule[] =>
    when
      ? [{ id, when, percentage, ...(variation !== layout.variation && { variant: valueOf(state, variation) }) }]
      : [];
  return canonicalFlag({
    enabled: state.on,
    exclude: [...keysCondition(layout.excludedKeys), ...conditionsIn(layout.exclusions)],
    prerequisites: state.prerequisites.filter((each) => isModelled(each, parents)).map(({ key }) => key),
    allowlist: [...keysCondition(layout.allowedKeys), ...conditionsIn(layout.allowlist)],
    rules: layout.rules.flatMap(ruleOf),
    percentage: layout.everyoneElse.percentage,
    variant: valueOf(state, layout.variation),
    fallback: valueOf(state, state.offVariation),
  });
}

function describeRule({ rule, slice: { percentage, variation, settings } }: Entry, state: FlagState): Json {
  const variant = variation === undefined ? undefined : valueOf(state, variation);
  const clauses = describeClauses(rule.clauses);
  return compact({ clauses, percentage, variant, ...settings, disabled: rule.disabled || undefined });
}

function otherTargets(state: FlagState, layout: Layout): Json[] {
  const users = state.targets.filter(
    ({ variation }) => variation !== layout.variation && variation !== state.offVariation,
  );
  return [...users, ...state.contextTargets]
    .filter(({ values }) => values.length > 0)
    .map(({ contextKind = USER, values, variation }) => ({
      contextKind,
      keys: canonicalSet(values),
      serves: valueOf(state, variation),
    }));
}
