import { canonicalJson, sameJson } from "../../domain/canonical-json.ts";
import type { Flag, Json } from "../../runtime/flag.ts";
import { refuse } from "../mapping/plan.ts";
import { indexOf, type Palette } from "./state.ts";

/** `stored` with the values that `flag` needs added at the end, so that no index in any environment moves. */
export function paletteFor(flag: Flag, stored: Palette): Palette {
  const variants = [flag.variant, ...flag.rules.flatMap(({ variant }) => (variant === undefined ? [] : [variant]))];
  if (variants.some((variant) => sameJson(variant, flag.fallback))) {
    refuse(
      `LaunchDarkly cannot tell a variant of ${canonicalJson(flag.fallback)} from the same value as the fallback.`,
      "Use a percentage of 0 to serve the fallback.",
    );
  }
  const isNew = stored.variations.length === 0;
  const hasFallback = flag.fallback !== null || isNew;
  const palette = { ...stored, variations: [...stored.variations] };
  const needed = hasFallback ? [flag.variant, flag.fallback, ...variants] : variants;
  // A boolean flag lists true first.
  for (const value of isNew && flag.fallback === true ? [true, ...needed] : needed) {
    if (indexOf(palette, value) !== -1) continue;
    refuseIfUnlike(value, palette.variations);
    palette.variations.push(value);
  }
  return { ...palette, offVariation: hasFallback ? indexOf(palette, flag.fallback) : undefined };
}

function refuseIfUnlike(value: Json, variations: Json[]): void {
  if (value === null) refuse("LaunchDarkly cannot serve null.", "Use another value.");
  const [type, ...others] = new Set(variations.map((each) => typeof each));
  if (type === undefined || type === "object" || others.length > 0 || type === typeof value) return;
  refuse(
    `The flag's variations in LaunchDarkly are of type ${type}, and ${canonicalJson(value)} is not.`,
    `Use a ${type}, or create another flag.`,
  );
}
