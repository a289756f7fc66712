import {
  Array as ArrayOf,
  Null,
  Number as NumberType,
  Object as ObjectOf,
  String as StringType,
  Union,
  Unsafe,
  type Static,
  type TObjectOptions,
  type TProperties,
  type TSchema,
} from "typebox";
import { NAME_PATTERN, REQUEST_ID_PATTERN } from "../target.ts";

/** Unknown keys are errors everywhere. */
export function closed<Properties extends TProperties>(properties: Properties, options: TObjectOptions = {}) {
  return ObjectOf(properties, { ...options, additionalProperties: false });
}

export function oneOf<const Values extends readonly string[]>(values: Values, description?: string) {
  return Unsafe<Values[number]>({ type: "string", enum: values, ...(description && { description }) });
}

/** Ajv picks the branch by `tag`, so that errors come from that branch alone. */
export function tagged<Branch extends TSchema>(tag: string, branches: Branch[]) {
  return Unsafe<Static<Branch>>({ type: "object", discriminator: { propertyName: tag }, oneOf: branches });
}

export function nullable<Schema extends TSchema>(schema: Schema) {
  return Union([schema, Null()]);
}

export function listOf<Item extends TSchema>(item: Item, maxItems: number) {
  return ArrayOf(item, { maxItems });
}

export function text(description: string, maxLength = 2000) {
  return StringType({ pattern: String.raw`\S`, maxLength, description });
}

export const Name = StringType({
  pattern: NAME_PATTERN,
  description: "a name of up to 100 ASCII letters, digits, _, . and -, that starts with a letter or digit",
});
export const RequestId = StringType({
  pattern: REQUEST_ID_PATTERN,
  description: "an id of up to 80 ASCII letters, digits, _ and -, such as ffchg_01JH2M7T9XQ4",
});
export const Percentage = NumberType({
  minimum: 0,
  maximum: 100,
  format: "thousandths",
  description: "a number from 0 to 100 in steps of 0.001, without quotes or a % sign",
});
export const Moment = StringType({
  format: "moment",
  description: "a real date as 2027-03-01 (year, month, day), or a time with its offset as 2027-03-01T18:00:00Z",
});
export const Duration = StringType({ format: "duration", description: "a duration such as 30m, 24h, 90d or 2w" });
