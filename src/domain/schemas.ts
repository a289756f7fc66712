import { Integer, Literal, Optional, String as StringType, type TSchema } from "typebox";
import { closed, listOf } from "./document/schema-parts.ts";
import { AnyEnvelope, envelopeSchema } from "./envelope-schema.ts";
import { OPERATION_NAMES } from "./operations/index.ts";
import { DEFINITIONS, Part } from "./part.ts";
import { PolicyFile } from "./policy/schema.ts";

export const KeysFile = closed({
  format: Literal(1, { description: "1, or a newer Flagwright" }),
  ledger: StringType(),
  keys: listOf(
    closed({
      id: StringType(),
      public_key: StringType({ pattern: "^[A-Za-z0-9+/]{43}=$", description: "32 bytes in base64" }),
      from_seq: Integer({ minimum: 1 }),
      until_seq: Optional(Integer({ minimum: 0 })),
    }),
    1000,
  ),
});

/** Every schema that input is checked against, by name. */
export function allSchemas(): Record<string, TSchema> {
  const envelopes = OPERATION_NAMES.map((name): [string, TSchema] => [name, envelopeSchema(name)]);
  const schemas = {
    ...Object.fromEntries(envelopes),
    envelope: AnyEnvelope,
    part: Part,
    policy: PolicyFile,
    keys: KeysFile,
  };
  return Object.fromEntries(Object.entries(schemas).map(([name, schema]) => [name, selfContained(schema)]));
}

export function selfContained(schema: TSchema): TSchema {
  return JSON.stringify(schema).includes('"$ref"') ? { ...schema, ...DEFINITIONS } : schema;
}

/** The schemas for editors, by file name. */
export function editorSchemas(): Record<string, object> {
  const $schema = "http://json-schema.org/draft-07/schema#";
  const byOperation = OPERATION_NAMES.map((name) => ({
    if: { properties: { operation: { const: name } }, required: ["operation"] },
    // oxlint-disable-next-line unicorn/no-thenable -- JSON Schema's keyword
    then: envelopeSchema(name),
  }));
  return {
    "envelope.schema.json": {
      $schema,
      title: "Flagwright change envelope",
      allOf: [AnyEnvelope, ...byOperation],
      ...DEFINITIONS,
    },
    "policy.schema.json": { $schema, title: "Flagwright policy", ...PolicyFile },
  };
}
