import * as Type from "typebox";
import { sameJson } from "../../domain/canonical-json.ts";
import { AnyJson } from "../http/shape.ts";
import { refuse } from "../mapping/plan.ts";
import type { Rollout, Serve } from "./shapes.ts";
import { indexOf, USER, valueOf, type Palette } from "./state.ts";

const WEIGHT_PER_POINT = 1000;
const WHOLE_WEIGHT = 100 * WEIGHT_PER_POINT;

/** What a rollout holds beyond one percentage. All of it decides who is in. */
export const Settings = Type.Object({
  bucketBy: Type.Optional(Type.String()),
  contextKind: Type.Optional(Type.String()),
  seed: Type.Optional(Type.Number()),
  /** The variant has the last buckets, not the first. */
  variantLast: Type.Optional(Type.Boolean()),
  /** Every share, when there is more than a variant and a fallback. */
  split: Type.Optional(Type.Array(Type.Object({ value: AnyJson, percentage: Type.Number() }))),
  experiment: Type.Optional(Type.Boolean()),
});
export type Settings = Type.Static<typeof Settings>;

/** The share that gets something other than the off variation. `variation` is absent when it names no other. */
export interface Slice {
  percentage: number;
  variation: number | undefined;
  settings: Settings;
}

export function sliceOf({ variation, rollout }: Serve, palette: Palette): Slice {
  if (rollout) return rolloutSlice(rollout, palette);
  const served = variation !== undefined && variation !== palette.offVariation;
  return { percentage: served ? 100 : 0, variation: served ? variation : undefined, settings: {} };
}

function rolloutSlice(rollout: Rollout, palette: Palette): Slice {
  const { variations: shares, bucketBy = "key", contextKind = USER, seed } = rollout;
  const variants = shares.filter(({ variation }) => variation !== palette.offVariation);
  const weighted = variants.filter(({ weight }) => weight > 0);
  const first = weighted[0] ?? variants[0];
  const fallbackAt = shares.findIndex(({ variation }) => variation === palette.offVariation);
  const experiment = Boolean(rollout.experimentAllocation);
  const plain =
    !experiment && weighted.length <= 1 && shares.length - variants.length <= 1 && weightOf(shares) === WHOLE_WEIGHT;
  const split = shares.map(({ variation, weight }) => ({
    value: valueOf(palette, variation),
    percentage: weight / WEIGHT_PER_POINT,
  }));
  return {
    percentage: weightOf(variants) / WEIGHT_PER_POINT,
    variation: first?.variation,
    settings: {
      ...(bucketBy !== "key" && { bucketBy }),
      ...(contextKind !== USER && { contextKind }),
      ...(seed !== undefined && { seed }),
      ...(plain && first && fallbackAt !== -1 && fallbackAt < shares.indexOf(first) && { variantLast: true }),
      ...(!plain && { split }),
      ...(experiment && { experiment }),
    },
  };
}

function weightOf(shares: Rollout["variations"]): number {
  return shares.reduce((sum, { weight }) => sum + weight, 0);
}

export interface WantedSlice extends Slice {
  variation: number;
  /** The variation that is read back from a slice that names none. */
  implied: number | undefined;
}

/** Keeps `existing` if it already serves that. */
export function serveOf(wanted: WantedSlice, existing: Serve | undefined, palette: Palette): Serve {
  const { percentage, variation, settings } = wanted;
  const { variantLast, split, experiment, ...bucketing } = settings;
  const serves = (serve: Serve) => {
    const slice = sliceOf(serve, palette);
    const sameShare = slice.percentage === percentage && (slice.variation ?? wanted.implied) === variation;
    return sameShare && sameJson(slice.settings, settings);
  };
  if (existing && serves(existing)) return existing;
  if (experiment) {
    refuse(
      "An experiment in LaunchDarkly controls this rollout.",
      "Switch the flag off, or stop the experiment there.",
    );
  }
  if (split) {
    const variations = split.map((share) => ({
      variation: indexOf(palette, share.value),
      weight: weightFor(share.percentage),
    }));
    const restored = { rollout: { variations, ...bucketing } };
    if (serves(restored)) return restored;
    if (percentage > 0) {
      refuse("This rollout is split between several variations.", "Request 0%, or change the split in LaunchDarkly.");
    }
  }
  if (serves({ variation })) return { variation };
  const off = offVariationOf(palette);
  if (serves({ variation: off })) return { variation: off };
  const weight = weightFor(percentage);
  const variations = [
    { variation, weight },
    { variation: off, weight: WHOLE_WEIGHT - weight },
  ];
  return { rollout: { variations: variantLast ? variations.toReversed() : variations, ...bucketing } };
}

function weightFor(percentage: number): number {
  return Math.round(percentage * WEIGHT_PER_POINT);
}

export function offVariationOf({ offVariation }: Palette): number {
  return (
    offVariation ??
    refuse("The flag has no off variation in LaunchDarkly, so there is no fallback to serve.", "Choose one there.")
  );
}
