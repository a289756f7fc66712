import { Array as ArrayOf, Optional } from "typebox";
import { segmentFrom } from "../canonical-part.ts";
import { closed } from "../document/schema-parts.ts";
import { FIELDS } from "../part.ts";
import { operation } from "./operation.ts";

const match = Optional(FIELDS.match);

export const editSegment = operation({
  summary: "Create a segment, or replace the whole of one. Every flag that uses it changes too.",
  subject: "segment",
  changes: "served",
  creates: true,
  expected: closed({ match, conditions: Optional(FIELDS.conditions) }),
  requested: closed({
    match,
    conditions: ArrayOf(FIELDS.conditions.items, { minItems: 1, maxItems: 200, description: "at least one condition" }),
  }),
  malformed({ expected }) {
    if (!("revision" in expected) || expected.revision === null || expected.conditions !== undefined) return [];
    const fix = "Give the whole segment as it is now, or a null revision for a new one.";
    return [{ code: "missing-field", message: "expected.conditions is missing.", fix, at: ["expected"] }];
  },
  get: ({ segment }) => ({ ...segment }),
  set: (snapshot, { requested }) => ({ ...snapshot, segment: segmentFrom(requested) }),
});
