import { closed } from "../document/schema-parts.ts";
import { FIELDS } from "../part.ts";
import { operation, withFlag } from "./operation.ts";

const Variant = closed({ variant: FIELDS.variant });

export const setFlagValue = operation({
  summary: "Change the string, number or JSON that a flag serves as its variant.",
  subject: "flag",
  changes: "served",
  expected: Variant,
  requested: Variant,
  get: ({ flag }) => ({ variant: flag?.variant }),
  set: (snapshot, { requested }) => withFlag(snapshot, { variant: requested.variant }),
});
