import { readdirSync, readFileSync } from "node:fs";
import { _, Ajv } from "ajv";
import standalone from "ajv/dist/standalone/index.js";
import { defineConfig, type Plugin } from "rolldown";
import { minifySync } from "rolldown/utils";
import { AJV_OPTIONS } from "./src/domain/document/validators.ts";
import { allSchemas, editorSchemas } from "./src/domain/schemas.ts";

/** Ajv's standalone code in place of compiling at start. Each validator is parsed only when it is first needed. */
function precompiledValidators(): Plugin {
  const sources = Object.entries(allSchemas()).map(([name, schema]) => {
    const ajv = new Ajv({ ...AJV_OPTIONS, code: { source: true, formats: _`formats` } });
    return [name, minifySync(name, (standalone.default ?? standalone)(ajv, ajv.compile(schema))).code];
  });
  const code = `
    import equal from "ajv/dist/runtime/equal.js";
    import ucs2length from "ajv/dist/runtime/ucs2length.js";
    import { formats } from "./formats.ts";
    const helpers = { "ajv/dist/runtime/equal": equal, "ajv/dist/runtime/ucs2length": ucs2length };
    const sources = new Map(${JSON.stringify(sources)});
    const made = new Map();
    export function validatorFor(name) {
      if (!made.has(name) && sources.has(name)) {
        const module = {};
        const load = (path) => ({ default: helpers[path].default ?? helpers[path] });
        new Function("module", "require", "formats", sources.get(name))(module, load, formats);
        made.set(name, module.exports);
      }
      return made.get(name);
    }`;
  return { name: "validators", load: { filter: { id: /document[\\/]validators\.ts$/ }, handler: () => code } };
}

const schemas: Plugin = {
  name: "schemas",
  generateBundle() {
    const emit = (name: string, source: string) =>
      this.emitFile({ type: "asset", fileName: `schemas/${name}`, source });
    for (const [name, schema] of Object.entries(editorSchemas())) emit(name, JSON.stringify(schema));
    for (const name of readdirSync("docs/schemas")) emit(name, readFileSync(`docs/schemas/${name}`, "utf8"));
  },
};

const node = { platform: "node", plugins: [precompiledValidators()] } as const;

export default defineConfig([
  { ...node, input: "src/entries/cli/main.ts", output: { dir: "dist/cli", cleanDir: true } },
  { ...node, input: "src/entries/action/main.ts", output: { file: "dist/action/main.mjs", codeSplitting: false } },
  {
    ...node,
    plugins: [...node.plugins, schemas],
    input: { library: "src/entries/library.ts" },
    output: { dir: "dist/library", cleanDir: true },
  },
  {
    platform: "neutral",
    external: /^node:/,
    input: {
      runtime: "src/runtime/index.ts",
      loader: "src/runtime/loader/index.ts",
      openfeature: "src/runtime/openfeature/index.ts",
      file: "src/entries/file-source.ts",
    },
    output: { dir: "dist/lib", cleanDir: true },
  },
]);
