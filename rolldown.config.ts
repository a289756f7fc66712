import { readdirSync, readFileSync } from "node:fs";
import { _, Ajv } from "ajv";
import standalone from "ajv/dist/standalone/index.js";
import { defineConfig, type Plugin } from "rolldown";
import { minifySync } from "rolldown/utils";
import { AJV_OPTIONS } from "./src/domain/document/validators.ts";
import { allSchemas, editorSchemas } from "./src/domain/schemas.ts";

const validators = Object.entries(allSchemas()).map(([name, schema]) => {
  const ajv = new Ajv({ ...AJV_OPTIONS, code: { source: true, formats: _`formats` } });
  return { name, code: minifySync(name, (standalone.default ?? standalone)(ajv, ajv.compile(schema))).code };
});

/**
 * Ajv's standalone code in place of compiling at start. Each validator is parsed only when it is first needed: from a
 * string, or from a file of its own, which the command line's launcher can cache.
 */
function precompiledValidators(as: "strings" | "files"): Plugin {
  const makers = validators.map(({ name, code }) =>
    as === "files"
      ? `["${name}", () => require("./validator-${name}.js")]`
      : `["${name}", () => new Function("module", "require", "formats", ${JSON.stringify(code)})]`,
  );
  const module = `
    import equal from "ajv/dist/runtime/equal.js";
    import ucs2length from "ajv/dist/runtime/ucs2length.js";
    import { formats } from "./formats.ts";
    const helpers = { "ajv/dist/runtime/equal": equal, "ajv/dist/runtime/ucs2length": ucs2length };
    const makers = new Map([${makers.join(",")}]);
    const made = new Map();
    export function validatorFor(name) {
      if (!made.has(name) && makers.has(name)) {
        const module = {};
        makers.get(name)()(module, (path) => ({ default: helpers[path].default ?? helpers[path] }), formats);
        made.set(name, module.exports);
      }
      return made.get(name);
    }`;
  return {
    name: "validators",
    load: { filter: { id: /document[\\/]validators\.ts$/ }, handler: () => module },
    generateBundle() {
      for (const { name, code } of as === "files" ? validators : []) {
        const source = `module.exports = function (module, require, formats) {${code}\n};`;
        this.emitFile({ type: "asset", fileName: `validator-${name}.js`, source });
      }
    },
  };
}

/** Node starts CommonJS sooner, and only a script can have a code cache. */
const commonJs: Plugin = {
  name: "package-type",
  generateBundle() {
    this.emitFile({ type: "asset", fileName: "package.json", source: '{ "type": "commonjs" }\n' });
  },
};

/** The bundles hold other people's code, so their licences go with them. The Action is copied as one file. */
function licences(as: "comment" | "file"): Plugin {
  return {
    name: "licences",
    generateBundle(_, bundle) {
      const chunks = Object.values(bundle).filter((each) => each.type === "chunk");
      const ids = chunks.flatMap(({ moduleIds }) => moduleIds).map((id) => id.replaceAll("\\", "/"));
      const folders = new Set(ids.flatMap((id) => /.*\/node_modules\/(?:@[^/]+\/)?[^/]+/.exec(id) ?? []));
      const notices = [...folders].sort().map((folder) => {
        const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
        const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
        return [`${name} ${version} (${license})`, ...files.map((file) => readFileSync(`${folder}/${file}`, "utf8"))];
      });
      const source = notices.flat().join("\n\n");
      if (as === "file") this.emitFile({ type: "asset", fileName: "LICENSES.txt", source });
      else for (const chunk of chunks) chunk.code += `\n/*\n${source.replaceAll("*/", "* /")}\n*/\n`;
    },
  };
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

export default defineConfig([
  {
    platform: "node",
    plugins: [commonJs],
    input: { main: "src/entries/cli/launcher.ts" },
    output: { dir: "dist/cli", cleanDir: true, format: "cjs", strict: true },
  },
  {
    platform: "node",
    plugins: [precompiledValidators("files"), licences("file")],
    input: "src/entries/cli/main.ts",
    external: /^\.\/validator-/,
    makeAbsoluteExternalsRelative: false,
    output: {
      dir: "dist/cli/program",
      format: "cjs",
      strict: true,
      dynamicImportInCjs: false,
      codeSplitting: { groups: [{ name: "start", tags: ["$initial"] }] },
    },
  },
  {
    platform: "node",
    plugins: [precompiledValidators("strings"), licences("comment")],
    input: "src/entries/action/main.ts",
    output: { file: "dist/action/main.mjs", codeSplitting: false },
  },
  {
    platform: "node",
    plugins: [precompiledValidators("strings"), licences("file"), schemas],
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
