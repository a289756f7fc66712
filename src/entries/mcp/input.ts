import type { StandardSchemaWithJSON } from "@modelcontextprotocol/server";
import { Ajv, type ValidateFunction } from "ajv";
import { String as StringType, type Static, type TSchema } from "typebox";
import { CannotTell } from "../../domain/cannot-tell.ts";
import { conform } from "../../domain/document/conform.ts";
import { formats } from "../../domain/document/formats.ts";
import { wholeFile } from "../../domain/finding.ts";
import { selfContained } from "../../domain/schemas.ts";
import type { Target } from "../../domain/served.ts";
import { parseTarget } from "../../domain/target.ts";

const KEY = "project/environment/name, or for a segment project/environment/_segments/name";

export const Key = StringType({ maxLength: 400, description: KEY });

export function targetOf(key: string): Target {
  const target = parseTarget(key);
  if (target === undefined) throw new CannotTell(`Write the flag as ${KEY}. list_flag_metadata has the names.`);
  return target;
}

/** A tool's arguments are checked as a file is, so that a model gets the same messages and fixes. */
export function inputOf<Schema extends TSchema>(given: Schema): StandardSchemaWithJSON<Static<Schema>, Static<Schema>> {
  const schema = { ...selfContained(given) };
  let validate: ValidateFunction | undefined;
  return {
    "~standard": {
      version: 1,
      vendor: "flagwright",
      jsonSchema: { input: () => schema, output: () => schema },
      validate(value) {
        validate ??= new Ajv({ allErrors: true, verbose: true, discriminator: true, strict: false, formats }).compile(
          schema,
        );
        const checked = conform<Schema>(validate, { ok: true, value, source: wholeFile("arguments") });
        if (checked.ok) return { value: checked.value };
        return {
          issues: checked.findings.map(({ message, fix }) => ({
            message: `${message.replace("The file", "The call")} ${fix}`,
          })),
        };
      },
    },
  };
}
