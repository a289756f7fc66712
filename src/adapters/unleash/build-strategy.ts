import { sameJson } from "../../domain/canonical-json.ts";
import type { Condition, Json } from "../../runtime/flag.ts";
import { refuse } from "../mapping/plan.ts";
import { constraintOf, excludedBy } from "./constraints.ts";
import { ROLLOUT, type Entry } from "./layout.ts";
import type { Settings } from "./settings.ts";
import type { StoredSegment } from "./shapes.ts";
import type { Strategy } from "./state.ts";
import { offerOf, variantsOf } from "./variants.ts";

export interface Blueprint {
  /** Used only if the strategy has to be created. */
  title: string;
  when: Condition[];
  percentage: number;
  value: Json;
  settings: Settings;
}

export interface Surroundings {
  exclude: Condition[];
  segments: StoredSegment[];
}

/** The strategy that a blueprint describes. Whatever `existing` already has right stays exactly as it is stored. */
export function buildStrategy(blueprint: Blueprint, existing: Entry | undefined, around: Surroundings): Strategy {
  const { title, when, percentage, value, settings } = blueprint;
  const bucketing = { groupId: settings.groupId, stickiness: settings.stickiness };
  const [stored, fit] = [existing?.strategy, existing?.fit];
  const audience = existing && sameJson(fit?.when, when) ? keptAudience(existing, around) : newAudience(when, around);
  const variants = variantsOf({ value, ...settings });
  const offer = stored && sameJson(existing?.offer, offerOf(variants)) ? { variants: stored.variants } : { variants };

  const sameBuckets = sameJson(fit?.bucketing ?? bucketing, bucketing);
  if (stored && fit?.percentage === percentage && sameBuckets) return { ...stored, ...audience, ...offer };
  const rollout = wholePercentage(percentage);
  if (stored?.name === ROLLOUT) {
    const parameters = { ...stored.parameters, ...(!sameBuckets && bucketing), rollout };
    return { ...stored, ...audience, ...offer, parameters };
  }
  // A strategy cannot change its type, so a standard one is replaced.
  const parameters = { ...bucketing, rollout };
  return { name: ROLLOUT, title, disabled: false, sortOrder: 0, parameters, ...audience, ...offer };
}

type Audience = Pick<Strategy, "constraints" | "segments">;

/** The strategy's own constraints, with the exclusions brought up to date. */
export function keptAudience({ strategy, own }: Entry, { exclude }: Surroundings): Audience {
  const kept = strategy.constraints.filter(
    (constraint) => own.includes(constraint) || exclude.some((each) => sameJson(each, excludedBy(constraint))),
  );
  const missing = exclude.filter((each) => !kept.some((constraint) => sameJson(each, excludedBy(constraint))));
  return { constraints: [...kept, ...missing.map(exclusionOf)], segments: strategy.segments };
}

function newAudience(when: Condition[], { exclude, segments }: Surroundings): Audience {
  return {
    constraints: [...when.filter(({ op }) => op !== "in_segment").map(constraintOf), ...exclude.map(exclusionOf)],
    segments: when.flatMap((each) => (each.op === "in_segment" ? [segmentId(each.segment, segments)] : [])),
  };
}

function exclusionOf(condition: Condition): Audience["constraints"][number] {
  return { ...constraintOf(condition), inverted: true };
}

function segmentId(name: string, segments: StoredSegment[]): number {
  return (
    segments.find((segment) => segment.name === name)?.id ??
    refuse(`Unleash has no segment "${name}" that this project can use.`, "Create it first, with edit_segment.")
  );
}

function wholePercentage(percentage: number): string {
  if (Number.isInteger(percentage)) return String(percentage);
  refuse(
    `Unleash has 100 buckets, so it cannot serve ${percentage}%.`,
    `Request ${Math.floor(percentage)}% or ${Math.ceil(percentage)}%.`,
  );
}
