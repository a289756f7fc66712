import { readFileSync } from "node:fs";
import { fromStryker, keyOf, SAMPLE } from "./stryker.mjs";

const { declareValuePlugin, PluginKind } = await fromStryker("api", "plugin/index.js");

/** A range of the source also selects the mutants that are nested in it. This sets aside all but the sampled ones. */
export const strykerPlugins = [
  declareValuePlugin(PluginKind.Checker, "sample", {
    async init() {},
    async check(mutants) {
      const sample = new Set(JSON.parse(readFileSync(SAMPLE, "utf8")));
      const verdict = (mutant) =>
        sample.has(keyOf(mutant)) ? { status: "passed" } : { status: "compileError", reason: "Not sampled." };
      return Object.fromEntries(mutants.map((mutant) => [mutant.id, verdict(mutant)]));
    },
  }),
];
