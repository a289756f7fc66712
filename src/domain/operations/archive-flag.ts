import { Optional } from "typebox";
import { closed } from "../document/schema-parts.ts";
import { FIELDS } from "../part.ts";
import { operation } from "./operation.ts";

export const archiveFlag = operation({
  summary: "Remove a flag that has reached 100% or 0% and that no code reads. Its name is never reused.",
  subject: "flag",
  changes: "served",
  expected: closed({ archived: Optional(FIELDS.archived) }),
  requested: closed({}),
  get: ({ archived }) => ({ archived: archived === true }),
  set: (snapshot) => ({ ...snapshot, archived: true }),
});
