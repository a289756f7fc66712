import type { ErrorObject, ValidateFunction } from "ajv";
import type { Static, TSchema } from "typebox";
import { listed, place, quoted, type Pointer, type Problem } from "../finding.ts";
import type { Parsed } from "./text.ts";
import { validatorFor } from "./validators.ts";

/** Checks a parsed document against the schema that `allSchemas` lists under `name`, or against a validator. */
export function conform<Schema extends TSchema>(
  name: string | ValidateFunction,
  parsed: Parsed<unknown>,
): Parsed<Static<Schema>> {
  if (!parsed.ok) return parsed;
  const validate = typeof name === "string" ? validatorFor(name) : name;
  if (validate === undefined) throw new Error(`There is no schema named ${String(name)}.`);
  const fits = (value: unknown): value is Static<Schema> => validate(value);
  if (fits(parsed.value)) return { ok: true, value: parsed.value, source: parsed.source };
  const problems = telling(validate.errors ?? []).map(problemOf);
  const distinct = new Map(problems.map((problem) => [problem.message, problem]));
  return { ok: false, findings: place(parsed.source, [...distinct.values()]) };
}

/** In a choice of types, only the branch of the value's own type has anything to say. */
function telling(errors: ErrorObject[]): ErrorObject[] {
  const branchOf = ({ instancePath, schemaPath }: ErrorObject) => `${instancePath} ${schemaPath.replace(/\w+$/, "")}`;
  const otherBranches = new Set(errors.filter(({ schemaPath }) => /anyOf\/\d+\/type$/.test(schemaPath)).map(branchOf));
  const kept = errors
    .filter((error) => !otherBranches.has(branchOf(error)) && !["if", "propertyNames"].includes(error.keyword))
    .slice(0, 200);
  const explained = (choice: ErrorObject) =>
    kept.some((error) => error !== choice && `${error.instancePath}/`.startsWith(`${choice.instancePath}/`));
  return kept.filter((error) => error.keyword !== "anyOf" || !explained(error));
}

function problemOf(error: ErrorObject): Problem {
  const at: Pointer = error.instancePath
    .split("/")
    .slice(1)
    .map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
  const name = at.length === 0 ? "The file" : at.join(".");
  const params: Record<string, unknown> = error.params;
  const schema = error.parentSchema;
  const wrong = (code: string, fix: string): Problem => ({
    code,
    message: `${name} is ${quoted(error.data)}.`,
    fix,
    at,
  });
  if (error.propertyName !== undefined) {
    const message = `${name} has the key ${quoted(error.propertyName)}.`;
    return { code: "invalid-value", message, fix: use(schema), at: [...at, error.propertyName] };
  }
  switch (error.keyword) {
    case "required": {
      const key = String(params["missingProperty"]);
      const hint = hintIn(field(field(schema, "properties"), key));
      const fix = `Add ${quoted(key)}${hint === undefined ? "" : `: ${hint}`}.`;
      return { code: "missing-field", message: `${[...at, key].join(".")} is missing.`, fix, at };
    }
    case "additionalProperties": {
      const key = String(params["additionalProperty"]);
      const known = Object.keys(field(schema, "properties") ?? {});
      const fix = known.length === 0 ? "Remove it." : choose(key, known);
      return { code: "unknown-key", message: `${name} has the unknown key ${quoted(key)}.`, fix, at: [...at, key] };
    }
    case "enum":
      return wrong("invalid-value", choose(error.data, stringsIn(params["allowedValues"])));
    case "discriminator": {
      const tag = String(params["tag"]);
      const branches = Object.values(field(schema, "oneOf") ?? {});
      const known = branches.flatMap((branch) => stringsIn(field(field(field(branch, "properties"), tag), "enum")));
      const message = `${name}.${tag} is ${quoted(params["tagValue"])}.`;
      return { code: "invalid-value", message, fix: choose(params["tagValue"], known), at: [...at, tag] };
    }
    case "maxLength":
    case "maxItems":
      return { code: "too-long", message: `${name} is too long.`, fix: `The limit is ${quoted(params["limit"])}.`, at };
    case "format":
      return wrong(
        typeof error.data === "string" && params["format"] !== "duration" ? "invalid-date" : "invalid-value",
        use(schema),
      );
    default:
      return wrong(error.keyword === "type" || error.keyword === "anyOf" ? "wrong-type" : "invalid-value", use(schema));
  }
}

function field(value: unknown, key: string): unknown {
  return typeof value === "object" && value !== null ? Reflect.get(value, key) : undefined;
}

function stringsIn(value: unknown): string[] {
  return Array.isArray(value) ? value.map(String) : [];
}

const TYPE_HINTS: Record<string, string> = {
  boolean: "true or false, without quotes",
  number: "a number, without quotes",
  integer: "a whole number",
  string: "text in quotes",
  array: "a list",
  object: "an object",
  null: "null",
};

/** Descriptions in the schemas are noun phrases, so that they serve editors and these messages alike. */
function hintIn(schema: unknown): string | undefined {
  const description = field(schema, "description");
  if (typeof description === "string") return description;
  const choices = Object.values(field(schema, "anyOf") ?? {}).flatMap((branch) => hintIn(branch) ?? []);
  const options = [...choices, ...stringsIn(field(schema, "enum"))];
  return options.length > 0 ? listed(options, "or") : TYPE_HINTS[String(field(schema, "type"))];
}

function use(schema: unknown): string {
  return `Use ${hintIn(schema) ?? "a value that the schema allows"}.`;
}

/** Names the option that differs only in case or punctuation, or else all of them. */
export function choose(given: unknown, options: readonly string[]): string {
  const bare = (text: string) => text.toLowerCase().replace(/[^a-z0-9]/g, "");
  const meant = options.find((option) => bare(option) === bare(String(given)));
  return meant === undefined ? `Use ${listed(options, "or")}.` : `Write it as ${quoted(meant)}.`;
}
