import type { Snapshot } from "../snapshot.ts";
import { acknowledgeState } from "./acknowledge-state.ts";
import { archiveFlag } from "./archive-flag.ts";
import { createFlag } from "./create-flag.ts";
import { editSegment } from "./edit-segment.ts";
import { replaceTargetingRule } from "./replace-targeting-rule.ts";
import { retreatVariant } from "./retreat-variant.ts";
import { setBooleanFlag } from "./set-boolean-flag.ts";
import { setFlagMetadata } from "./set-flag-metadata.ts";
import { setFlagValue } from "./set-flag-value.ts";
import { setRolloutPercentage } from "./set-rollout-percentage.ts";

export const OPERATIONS = {
  set_boolean_flag: setBooleanFlag,
  set_flag_value: setFlagValue,
  set_rollout_percentage: setRolloutPercentage,
  replace_targeting_rule: replaceTargetingRule,
  edit_segment: editSegment,
  create_flag: createFlag,
  set_flag_metadata: setFlagMetadata,
  archive_flag: archiveFlag,
  retreat_variant: retreatVariant,
  acknowledge_state: acknowledgeState,
};

export type ForwardName = keyof typeof OPERATIONS;

/** A rollback has no get and set of its own: it borrows its parent's. */
const ROLLBACKS = ["rollback_change", "rollback_boolean_flag"] as const;
export type OperationName = ForwardName | (typeof ROLLBACKS)[number];

export function isForward(name: string): name is ForwardName {
  return Object.hasOwn(OPERATIONS, name);
}

/** What to do instead, if a change by this operation from this state cannot be rolled back. */
export function whyIrreversible(name: string, before: Snapshot): string | undefined {
  if (!isForward(name)) return "Propose the change again.";
  if (name === "set_flag_metadata" && before.metadata === undefined)
    return "An adopted flag keeps a kind and an owner.";
  const unborn = before.revision === null ? "A segment that nothing uses has no effect." : undefined;
  return OPERATIONS[name].irreversible ?? unborn;
}

export const OPERATION_NAMES: OperationName[] = [...Object.keys(OPERATIONS).filter(isForward), ...ROLLBACKS];
