import type { Served } from "../../domain/served.ts";
import { refuse } from "../mapping/plan.ts";
import { EVERYONE_ELSE, settingsOf } from "../mapping/unmodelled.ts";
import { SEGMENT_MATCH } from "./clauses.ts";
import type { Clause } from "./shapes.ts";
import { Settings } from "./slice.ts";
import { USER, type FlagState } from "./state.ts";

// SDKs put a context that lacks a rollout's kind in the first bucket, which is the variant's at any percentage.

/** The default rule's buckets, for a rule's first percentage. */
export function inheritedBuckets(wanted: Served, id: string, clauses: Clause[]): Settings {
  const { contextKind, bucketBy, seed } = settingsOf(wanted, EVERYONE_ELSE, Settings) ?? {};
  const splitBy = contextKind ?? USER;
  const kinds = clauses.filter(({ op }) => op !== SEGMENT_MATCH).map((clause) => clause.contextKind ?? USER);
  if (kinds.length > 0 && !kinds.includes(splitBy)) {
    refuse(
      `Rule "${id}" selects by ${kinds[0]}, but LaunchDarkly would split it by ${splitBy}, and serve the variant to every context that has no ${splitBy}.`,
      `Request 0% or 100%, add a condition on the ${splitBy}, or set the percentage and its context kind in LaunchDarkly.`,
    );
  }
  return { ...(contextKind && { contextKind }), ...(bucketBy && { bucketBy }), ...(seed !== undefined && { seed }) };
}

export function bucketEffects(before: FlagState, { fallthrough: { rollout } }: FlagState): string[] {
  if (before.fallthrough.rollout || !rollout || rollout.contextKind) return [];
  return ["LaunchDarkly splits by user. A context without a user always gets the variant."];
}
