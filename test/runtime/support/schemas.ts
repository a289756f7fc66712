import { readFileSync } from "node:fs";
import { Ajv } from "ajv";
import addFormats from "ajv-formats";

export function readDoc(path: string) {
  return JSON.parse(readFileSync(new URL(`../../../docs/${path}`, import.meta.url), "utf8"));
}

const ajv = addFormats.default(new Ajv({ allowUnionTypes: true }));
for (const name of ["published", "conversation", "outcome"])
  ajv.addSchema(readDoc(`schemas/${name}.schema.json`), name);

export function schemaErrors(name: "published" | "conversation" | "outcome", value: unknown) {
  return ajv.validate(name, value) ? [] : ajv.errors;
}
