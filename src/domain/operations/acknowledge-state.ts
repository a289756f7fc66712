import { Optional } from "typebox";
import { closed } from "../document/schema-parts.ts";
import { FIELDS } from "../part.ts";
import { operation } from "./operation.ts";

const { value, percentage, match, conditions } = FIELDS;

export const acknowledgeState = operation({
  summary: "Record that a person has inspected the flag as it is now. This lifts a hold, and writes nothing to it.",
  subject: "flag",
  changes: "hold",
  // A create or a new segment can end unverified with nothing there.
  creates: true,
  irreversible: "It changed nothing that is served.",
  expected: closed({
    value: Optional(value),
    percentage: Optional(percentage),
    match: Optional(match),
    conditions: Optional(conditions),
  }),
  requested: closed({}),
  get: ({ flag, segment }) => (flag ? { value: flag.enabled, percentage: flag.percentage } : { ...segment }),
  set: (snapshot) => snapshot,
});

/** `reason` is our own text, and needs no quoting. */
export function acknowledgeCommand(key: string, reason: string): string {
  return `flagwright propose ${key} --acknowledge --reason "${reason}" --pr`;
}
