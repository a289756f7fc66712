import * as Type from "typebox";
import { Check, Errors } from "typebox/schema";
import type { Json } from "../../runtime/flag.ts";

/** Only for a part of something that came from `JSON.parse`. */
export const AnyJson = Type.Unsafe<Json>({});

export const ServiceError = Type.Object({ message: Type.Optional(Type.String()), id: Type.Optional(Type.String()) });

export function maybe<Schema extends Type.TSchema>(schema: Schema) {
  return Type.Optional(Type.Union([schema, Type.Null()]));
}

export function fits<Schema extends Type.TSchema>(schema: Schema, value: unknown): value is Type.Static<Schema> {
  return Check(schema, value);
}

export function misfitOf(schema: Type.TSchema, value: unknown): string {
  const [, [first]] = Errors(schema, value);
  return `${first?.instancePath || "the body"} ${first?.message ?? "does not fit"}`;
}
