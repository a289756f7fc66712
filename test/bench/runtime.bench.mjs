// Measures the built runtime beside its references, on made-up data: `node test/bench/runtime.bench.mjs [LIB_FOLDER]`.
import { FlagdCore } from "@openfeature/flagd-core";
import assert from "node:assert/strict";
import { createReadStream, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "rolldown";

const root = resolve(import.meta.dirname, "../..");
const lib = resolve(process.argv[2] ?? resolve(root, "dist/lib"));
const runtime = await import(pathToFileURL(resolve(lib, "runtime.js")).href);
const { outcomeParser } = await import(pathToFileURL(resolve(lib, "loader.js")).href);
const { flagdFile } = await import(
  `data:text/javascript;base64,${(await minified(resolve(root, "src/views/flagd.ts"))).toString("base64")}`
);

async function minified(input) {
  const { output } = await build({ input, write: false, output: { minify: true, comments: false } });
  return Buffer.from(output[0].code);
}

/** The median of each task's times in milliseconds. The tasks take turns, so a busy machine slows them alike. */
async function race(rounds, ...tasks) {
  const times = tasks.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, task] of tasks.entries()) {
      const start = performance.now();
      await task();
      times[index].push(performance.now() - start);
    }
  }
  return times.map((list) => list.sort((one, other) => one - other)[rounds >> 1]);
}

/** Every flag has an exclusion, an allowlist and a partial rollout; every other one also has a rule on a segment. */
function fiftyFlags() {
  const names = Array.from({ length: 50 }, (_, index) => `agent_feature_${index}`);
  const rule = { id: "paying", when: [{ op: "in_segment", segment: "paying" }], percentage: 50 };
  const flag = (index) => ({
    enabled: true,
    exclude: [{ attribute: "sensitive", op: "in", values: [true] }],
    prerequisites: [],
    allowlist: [{ attribute: "accountId", op: "in", values: ["staff-1", "staff-2", "staff-3"] }],
    rules: index % 2 ? [rule] : [],
    percentage: 5 + index,
    variant: true,
    fallback: false,
  });
  const at = "2027-01-01T00:00:00.000Z";
  const config = {
    format: 1,
    ledger: "bench",
    project: "support",
    environment: "production",
    version: { epoch: 1, seq: 50 },
    published_at: at,
    flags: Object.fromEntries(names.map((name, index) => [name, flag(index)])),
    segments: { paying: { match: "all", conditions: [{ attribute: "plan", op: "in", values: ["pro", "team"] }] } },
    controls: Object.fromEntries(names.map((name) => [name, { revision: "1", binding: "frozen", changed_at: at }])),
  };
  return runtime.parseConfig(JSON.stringify({ config }));
}

async function resolving(config) {
  const names = Object.keys(config.flags);
  const flagd = new FlagdCore();
  flagd.setConfigurations(JSON.stringify(flagdFile(config)));
  const contexts = Array.from({ length: 2000 }, (_, index) => ({
    targetingKey: `conv_${String(index * 7919).padStart(21, "0")}`,
    accountId: `account-${index}`,
    plan: index % 3 ? "free" : "pro",
  }));
  const ours = (context) => runtime.resolveFlagsForConversation(config, context.targetingKey, context).values;
  const theirs = (context) => names.map((name) => flagd.resolveBooleanEvaluation(name, false, context).value);
  for (const context of contexts) assert.deepEqual(Object.values(ours(context)), theirs(context));
  const [oursMs, theirsMs] = await race(
    21,
    () => contexts.forEach(ours),
    () => contexts.forEach(theirs),
  );
  const each = (ms) => `${((ms * 1000) / contexts.length).toFixed(1)} µs`;
  const ratio = theirsMs / oursMs;
  return [
    `resolve 50 flags: ${each(oursMs)}, flagd-core ${each(theirsMs)}: ${ratio.toFixed(1)}× as fast (target 4×)`,
    ratio >= 4,
  ];
}

async function comparing(config) {
  const lines = Array.from({ length: 1_000_000 }, (_, index) => {
    const now = new Date(Date.UTC(2027, 0, 1) + index * 1000);
    const options = { now, flags: ["agent_feature_20"] };
    const begun = runtime.resolveFlagsForConversation(config, `conv_${index}`, {}, options);
    const spent = runtime.recordEvent(begun, { type: "spent", costUsd: (index % 97) / 100 });
    const closed = runtime.recordEvent(spent, { type: "closed" }, options);
    return JSON.stringify(runtime.conversationOutcome(closed, options));
  });
  const folder = mkdtempSync(resolve(tmpdir(), "flagwright-"));
  const path = resolve(folder, "outcomes.jsonl");
  writeFileSync(path, `${lines.join("\n")}\n`);
  const against = async (eachLine) => {
    const compare = async () => {
      const comparison = runtime.startComparison();
      const parseOutcome = outcomeParser();
      await eachLine((line) => comparison.add(parseOutcome(JSON.parse(line))));
      assert.equal(comparison.report().conversations, 1_000_000);
    };
    const [oursMs, parseMs] = await race(5, compare, () => eachLine((line) => JSON.parse(line)));
    return [
      `${oursMs.toFixed(0)} ms, only parsing ${parseMs.toFixed(0)} ms: ${(oursMs / parseMs).toFixed(2)}×`,
      oursMs / parseMs,
    ];
  };
  const [inMemory] = await against((visit) => lines.forEach(visit));
  lines.length = 0;
  const [fromFile, ratio] = await against((visit) => streamLines(path, visit)).finally(() =>
    rmSync(folder, { recursive: true }),
  );
  return [
    `compare a million outcomes from a file: ${fromFile} (target 2×); from lines in memory: ${inMemory}`,
    ratio <= 2,
  ];
}

async function streamLines(path, visit) {
  let rest = "";
  for await (const chunk of createReadStream(path, "utf8")) {
    const lines = (rest + chunk).split("\n");
    rest = lines.pop();
    lines.forEach(visit);
  }
}

const { length: bytes } = await minified(resolve(lib, "runtime.js"));
const config = fiftyFlags();
const results = [
  [`minified runtime: ${bytes} bytes (target 15000)`, bytes <= 15_000],
  await resolving(config),
  await comparing(config),
];
for (const [line, isMet] of results) console.log(`${isMet ? "met   " : "MISSED"}  ${line}`);
process.exitCode = results.every(([, isMet]) => isMet) ? 0 : 1;
