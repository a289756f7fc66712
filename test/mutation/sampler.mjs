import { readFileSync } from "node:fs";
import { fromStryker, keyOf, SAMPLE } from "./stryker.mjs";

const { declareValuePlugin, PluginKind } = await fromStryker("api", "plugin/index.js");

/** A survivor costs every test that reaches it. Past this many slow ones, a mutant counts as a survivor without a run. */
const MAX_SLOW_TESTS = 80;

/** A range of the source also selects the mutants that are nested in it. This sets aside all but the sampled ones. */
export const strykerPlugins = [
  declareValuePlugin(PluginKind.Checker, "sample", {
    async init() {},
    async check(mutants) {
      const sample = new Set(JSON.parse(readFileSync(SAMPLE, "utf8")));
      const isAffordable = (mutant) =>
        process.env.FLAGWRIGHT_TIER !== "slow" || (!mutant.static && (mutant.coveredBy ?? []).length <= MAX_SLOW_TESTS);
      const verdict = (mutant) =>
        sample.has(keyOf(mutant)) && isAffordable(mutant)
          ? { status: "passed" }
          : { status: "compileError", reason: "Not sampled." };
      return Object.fromEntries(mutants.map((mutant) => [mutant.id, verdict(mutant)]));
    },
  }),
];
