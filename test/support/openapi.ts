import { Ajv } from "ajv";
import addFormats from "ajv-formats";

/** Gives a function that lists how a value departs from a schema that may refer to the named `schemas`. */
export function validator(schemas, options) {
  const ajv = new Ajv({ strict: false, validateSchema: false, logger: false, inlineRefs: false, ...options });
  addFormats.default(ajv);
  const added = new Set();
  const compiled = new Map();

  /** OpenAPI 3.0's dialect as JSON Schema. Named schemas are added as they are met, since there are thousands. */
  function translated(node) {
    if (Array.isArray(node)) return node.map(translated);
    if (node === null || typeof node !== "object") return node;
    const kept = Object.entries(node).filter(([key]) => !/^(nullable|examples?|discriminator|x-.*)$/.test(key));
    const schema = Object.fromEntries(kept.map(([key, value]) => [key, translated(value)]));
    if (typeof schema.$ref === "string") {
      const name = schema.$ref.split("/").at(-1);
      schema.$ref = name;
      if (!added.has(name)) {
        added.add(name);
        ajv.addSchema(translated(schemas[name]), name);
      }
    }
    return node.nullable === true ? { anyOf: [{ type: "null" }, schema] } : schema;
  }

  return (schema, value, dataVar: string) => {
    if (!compiled.has(schema)) compiled.set(schema, ajv.compile(translated(schema)));
    const validate = compiled.get(schema);
    return validate(value) ? [] : [ajv.errorsText(validate.errors, { dataVar })];
  };
}
