// npm run mutate [-- --sample 200 --seed 1 --quick --only src/domain/approval]
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { SCOPE, survivorsOnRepositories } from "./on-repositories.mjs";
import { fromStryker, HOME, install, keyOf, SAMPLE } from "./stryker.mjs";

const text = { type: "string" };
const { values } = parseArgs({ options: { sample: text, seed: text, only: text, quick: { type: "boolean" } } });
const { sample: size = "200", seed = "1", only, quick } = values;

install();
const [{ Stryker }, { Instrumenter }] = [await fromStryker("core"), await fromStryker("instrumenter")];
const names = execFileSync("git", ["ls-files", "--", ...(only?.split(",") ?? SCOPE)], { encoding: "utf8" })
  .trim()
  .split("\n");
const silent = { debug() {}, info() {}, isDebugEnabled: () => false };
const { mutants } = await new Instrumenter(silent).instrument(
  names.map((name) => ({ name, mutate: true, content: readFileSync(name, "utf8") })),
  { plugins: null, excludedMutations: [], ignorers: [] },
);
const rank = (mutant) =>
  createHash("sha256")
    .update(seed + keyOf(mutant))
    .digest("hex");
const sample = mutants
  .map((mutant) => [rank(mutant), mutant])
  .sort(([one], [other]) => (one < other ? -1 : 1))
  .slice(0, Number(size))
  .map(([, mutant]) => mutant);

/** Those that no test in memory kills. A time-out counts as a kill, as it does for Stryker. */
async function survivorsInMemory(chosen) {
  writeFileSync(SAMPLE, JSON.stringify(chosen.map(keyOf)));
  const results = await new Stryker({
    mutate: chosen.map(
      ({ fileName, location: { start, end } }) =>
        `${fileName}:${start.line + 1}:${start.column}-${end.line + 1}:${end.column}`,
    ),
    plugins: [
      join(HOME, "node_modules/@stryker-mutator/vitest-runner/dist/src/index.js"),
      "./test/mutation/sampler.mjs",
    ],
    checkers: ["sample"],
    testRunner: "vitest",
    vitest: { configFile: "test/mutation/vitest.config.ts", related: false },
    tempDirName: join(HOME, "sandboxes"),
    tsconfigFile: "none",
    disableTypeChecks: false,
    reporters: ["progress-append-only"],
    concurrency: 1,
    timeoutFactor: 4,
    timeoutMS: 60_000,
  }).runMutationTest();
  const count = (status) => results.filter((result) => result.status === status).length;
  console.log(
    `In memory: ${count("Killed")} killed, ${count("Timeout")} timed out, ${count("RuntimeError")} could not run.`,
  );
  // In results, lines and columns count from 1.
  const shifted = ({ line, column }) => ({ line: line - 1, column: column - 1 });
  const killed = results
    .filter(({ status }) => status === "Killed" || status === "Timeout")
    .map(({ location: { start, end }, ...rest }) =>
      keyOf({ ...rest, location: { start: shifted(start), end: shifted(end) } }),
    );
  return chosen.filter((mutant) => !killed.includes(keyOf(mutant)));
}

const afterQuick = await survivorsInMemory(sample);
const survivors = quick ? afterQuick : await survivorsOnRepositories(afterQuick);

for (const { fileName, location, replacement } of survivors.toSorted((one, other) =>
  keyOf(one).localeCompare(keyOf(other)),
)) {
  const { start, end } = location;
  const line = readFileSync(fileName, "utf8").split("\n")[start.line];
  const was = line.slice(start.column, start.line === end.line ? end.column : undefined);
  console.log(
    `${fileName}:${start.line + 1}  ${was.slice(0, 80)}  =>  ${replacement.replace(/\s+/g, " ").slice(0, 80)}`,
  );
}

// Wilson's interval.
const [n, share, z] = [sample.length, 1 - survivors.length / sample.length, 1.96];
const margin = z * Math.sqrt((share * (1 - share)) / n + (z / (2 * n)) ** 2);
const [low, high] = [-margin, margin].map((side) =>
  Math.round((100 * (share + z ** 2 / (2 * n) + side)) / (1 + z ** 2 / n)),
);
console.log(
  `\n${n - survivors.length} of a sample of ${n} killed (${(100 * share).toFixed(1)}%; 95% interval ${low} to ${high}), out of ${mutants.length} mutants.`,
);
process.exitCode = Number(share < 0.85);
