import { Ajv, type Options, type ValidateFunction } from "ajv";
import { allSchemas } from "../schemas.ts";
import { formats } from "./formats.ts";

export const AJV_OPTIONS: Options = {
  allErrors: true,
  verbose: true,
  messages: false,
  inlineRefs: false,
  discriminator: true,
  strictTypes: false,
  strictRequired: false,
  formats,
};

let ajv: Ajv | undefined;

/** The build replaces this module with Ajv's standalone code for the same schemas, which starts far sooner. */
export function validatorFor(name: string): ValidateFunction | undefined {
  ajv ??= new Ajv({ ...AJV_OPTIONS, schemas: allSchemas() });
  return ajv.getSchema(name);
}
