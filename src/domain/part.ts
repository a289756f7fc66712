import {
  Array as ArrayOf,
  Boolean as BooleanType,
  Integer,
  Number as NumberType,
  Optional,
  Partial,
  String as StringType,
  Unsafe,
  type Static,
} from "typebox";
import type { Json, Scalar } from "../runtime/flag.ts";
import { VERSION_PATTERN } from "../runtime/version.ts";
import { closed, listOf, Moment, Name, nullable, oneOf, Percentage, tagged, text } from "./document/schema-parts.ts";
import { BINDINGS, KINDS, RETREAT_MANNERS } from "./served.ts";

const attribute = text("the name of a key in the conversation's context", 200);
const ScalarValue = Unsafe<Scalar>({
  type: ["string", "number", "boolean"],
  description: "a string, a number, true or false",
});
const AnyJson = Unsafe<Json>({ description: "the string, number or JSON to serve" });
const SOME = { minItems: 1, maxItems: 50_000, description: "a list of at least one value" };

const WrittenCondition = tagged("op", [
  closed({ attribute, op: oneOf(["equals", "not_equals"]), value: ScalarValue }),
  closed({ attribute, op: oneOf(["in", "not_in"]), values: ArrayOf(ScalarValue, SOME) }),
  closed({
    attribute,
    op: oneOf(["starts_with", "ends_with"]),
    values: ArrayOf(StringType({ minLength: 1, description: "text that is not empty" }), SOME),
  }),
  closed({ attribute, op: oneOf(["lt", "lte", "gt", "gte"]), value: NumberType() }),
  closed({
    attribute,
    op: oneOf(["version_eq", "version_lt", "version_lte", "version_gt", "version_gte"]),
    value: StringType({ pattern: VERSION_PATTERN, maxLength: 200, description: 'a semantic version such as "2.10.0"' }),
  }),
  closed({
    attribute,
    op: oneOf(["before", "after"]),
    value: StringType({ format: "instant", description: "a time with its offset, as 2027-03-01T18:00:00Z" }),
  }),
  closed({ op: oneOf(["in_segment", "not_in_segment"]), segment: Name }),
]);
export type WrittenCondition = Static<typeof WrittenCondition>;

/** Referred to and not repeated, which keeps the compiled validators small. A schema with conditions needs these at its root. */
export const DEFINITIONS = { definitions: { condition: WrittenCondition } };
const Conditions = listOf(Unsafe<WrittenCondition>({ $ref: "#/definitions/condition" }), 200);
const WrittenRule = closed({
  id: Name,
  when: Optional(Conditions),
  percentage: Percentage,
  variant: Optional(AnyJson),
});
export type WrittenRule = Static<typeof WrittenRule>;

export const METADATA_FIELDS = {
  kind: oneOf(KINDS),
  owner: text("who answers for the flag, such as @acme/payments", 200),
  expires_at: Moment,
  description: text("what the flag is for"),
  tags: listOf(text("a tag", 100), 100),
  writes_data: BooleanType(),
  flow: BooleanType(),
  binding: oneOf(BINDINGS),
  tools: listOf(text("a tool's name", 200), 500),
  guards: listOf(Name, 500),
};

/** In a change of metadata, null means that the field is not set. */
export const NULLABLE_METADATA_FIELDS = {
  kind: nullable(METADATA_FIELDS.kind),
  owner: nullable(METADATA_FIELDS.owner),
  expires_at: nullable(METADATA_FIELDS.expires_at),
  description: nullable(METADATA_FIELDS.description),
  tags: nullable(METADATA_FIELDS.tags),
  writes_data: nullable(METADATA_FIELDS.writes_data),
  flow: nullable(METADATA_FIELDS.flow),
  binding: nullable(METADATA_FIELDS.binding),
  tools: nullable(METADATA_FIELDS.tools),
  guards: nullable(METADATA_FIELDS.guards),
};

/** Every field that an `expected` or a `requested` can hold. A name means the same in each operation. */
export const FIELDS = {
  value: BooleanType(),
  enabled: BooleanType(),
  variant: AnyJson,
  fallback: AnyJson,
  percentage: Percentage,
  rule_id: Name,
  rule: nullable(WrittenRule),
  position: Integer({ minimum: 1, description: "the rule's place in the order, from 1" }),
  rules: listOf(WrittenRule, 200),
  allowlist: Conditions,
  exclude: Conditions,
  prerequisites: listOf(Name, 50),
  match: oneOf(["all", "any"]),
  conditions: Conditions,
  archived: BooleanType(),
  live_conversations: oneOf(RETREAT_MANNERS),
  ...NULLABLE_METADATA_FIELDS,
};

/** One part of a flag or segment, as an envelope writes it. */
export const Part = Partial(closed(FIELDS), { additionalProperties: false });
export type Part = Static<typeof Part>;
