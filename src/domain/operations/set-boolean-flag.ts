import { closed } from "../document/schema-parts.ts";
import { FIELDS } from "../part.ts";
import { operation, withFlag } from "./operation.ts";

const Switch = closed({ value: FIELDS.value });

export const setBooleanFlag = operation({
  summary: "Switch a flag on or off. Its rules and percentage stay as they are.",
  subject: "flag",
  changes: "served",
  expected: Switch,
  requested: Switch,
  get: ({ flag }) => ({ value: flag?.enabled }),
  set: (snapshot, { requested }) => withFlag(snapshot, { enabled: requested.value }),
});
