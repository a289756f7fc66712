import * as Type from "typebox";
import type { Served } from "../../domain/served.ts";
import type { Json } from "../../runtime/flag.ts";
import { compact, EVERYONE_ELSE, settingsOf } from "../mapping/unmodelled.ts";
import { STANDARD_STICKINESS, type Entry, type Layout } from "./layout.ts";
import { Variant } from "./shapes.ts";
import { STANDARD_VARIANT_NAME } from "./variants.ts";

export const THE_ALLOWLIST = "the allowlist";

const Written = Type.Object({
  groupId: Type.Optional(Type.String()),
  stickiness: Type.Optional(Type.String()),
  variantName: Type.Optional(Type.String()),
  variants: Type.Optional(Type.Array(Variant)),
});

/**
 * What a modelled strategy holds beyond the model. A rule inherits all but `variants` from everyone else's strategy, so
 * that a new one uses the same buckets, and `unmodelled.settings` lists only what is not inherited.
 */
export interface Settings {
  groupId: string;
  stickiness: string;
  variantName: string;
  variants?: Variant[];
}

function standardSettings(flagName: string): Settings {
  return { groupId: flagName, stickiness: STANDARD_STICKINESS, variantName: STANDARD_VARIANT_NAME };
}

export function describeSettings({ allowlist, rules, everyoneElse }: Layout, flagName: string): Json {
  const standard = standardSettings(flagName);
  const shared = everyoneElse ? actualSettings(everyoneElse, standard) : standard;
  const own = rules
    .filter(({ fit }) => fit)
    .map((rule): [string, Json] => [rule.id, beyond(shared, actualSettings(rule, shared))]);
  const allowlistName = allowlist[0]?.offer.variantName ?? shared.variantName;
  return compact({
    ...Object.fromEntries(own),
    [THE_ALLOWLIST]: allowlistName === shared.variantName ? undefined : { variantName: allowlistName },
    [EVERYONE_ELSE]: beyond(standard, shared),
  });
}

export function wantedSettings(wanted: Served, id: string, flagName: string): Settings {
  const shared = { ...standardSettings(flagName), ...settingsOf(wanted, EVERYONE_ELSE, Written) };
  return id === EVERYONE_ELSE ? shared : { ...shared, variants: undefined, ...settingsOf(wanted, id, Written) };
}

function actualSettings({ fit, offer }: Entry, inherited: Settings): Settings {
  const variantName = offer.variantName ?? inherited.variantName;
  return { ...inherited, ...fit?.bucketing, variantName, variants: offer.variants };
}

function beyond(inherited: Settings, settings: Settings): Json {
  const own = (key: keyof Omit<Settings, "variants">) => (settings[key] === inherited[key] ? undefined : settings[key]);
  const { variants } = settings;
  return compact({ groupId: own("groupId"), stickiness: own("stickiness"), variantName: own("variantName"), variants });
}
