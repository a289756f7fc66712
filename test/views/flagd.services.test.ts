import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { flagdFile } from "../../src/views/flagd.ts";
import { environment } from "../runtime/support/arbitrary.ts";

function spec(name: string): object {
  const folder = process.env.FLAGWRIGHT_SPECS;
  if (!folder) throw new Error(`Set FLAGWRIGHT_SPECS to a folder that holds ${name}.`);
  return JSON.parse(readFileSync(join(folder, name), "utf8"));
}

test("the flagd file passes flagd's schema", async () => {
  const ajv = new Ajv({ strict: false, schemas: [spec("flagd-targeting.json")] });
  const validate = ajv.compile(spec("flagd-flags.json"));

  await fc.assert(
    fc.property(environment, (published) => {
      expect(validate(flagdFile(published)) || validate.errors).toBe(true);
    }),
    { seed: 6, numRuns: 300 },
  );
  expect(validate({ flags: { mixed: { state: "ENABLED", variants: { on: 1, off: "a" } } } })).toBe(false);
});
