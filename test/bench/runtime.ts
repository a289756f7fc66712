import assert from "node:assert/strict";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "rolldown";
import { PACKAGE_ROOT } from "../support/machine.ts";
import { CLI, execute, faster, race, within, type Row } from "./race.ts";
import { fiftyFlags, peerSdks } from "./sdks.ts";
import type { Setting } from "./setting.ts";

const BUILT = join(PACKAGE_ROOT, "dist/lib/runtime.js");
const loadRuntime = (): Promise<typeof import("../../src/runtime/index.ts")> => import(pathToFileURL(BUILT).href);

export async function resolve(setting: Setting): Promise<Row[]> {
  const { parseConfig, resolveFlagsForConversation } = await loadRuntime();
  const config = parseConfig(JSON.stringify({ config: fiftyFlags() }));
  const contexts = Array.from({ length: 2000 }, (_, index) => ({
    targetingKey: `conv_${String(index * 7919).padStart(21, "0")}`,
    accountId: `account-${index}`,
    plan: index % 3 ? "free" : "pro",
  }));
  const ours = (context: any) => resolveFlagsForConversation(config, context.targetingKey, context).values;
  const { sdks, close } = await peerSdks(setting, config);
  const served = contexts.flatMap((context) => Object.values(ours(context)));
  // Only flagd shares our buckets. The others must at least serve the same share.
  const share = (values: unknown[]) => values.filter(Boolean).length / values.length;
  for (const [name, decide] of sdks) {
    const theirs = (await Promise.all(contexts.map(async (context) => decide(context)))).flat();
    if (name === "flagd-core") assert.deepEqual(theirs, served);
    else assert.ok(Math.abs(share(theirs) - share(served)) < 0.02, `${name} serves another share`);
  }
  const each = (decide: (context: any) => unknown) => async () => {
    for (const context of contexts) {
      const decided = decide(context);
      if (decided instanceof Promise) await decided;
    }
  };
  // In pairs, or a round of ours, which is short, would pay for collecting the garbage of all four.
  const rows = [];
  for (const [index, [name, decide]] of sdks.entries()) {
    const [oursMs, theirsMs] = (await race(index ? 11 : 51, each(ours), each(decide))).map(
      (ms) => ms / contexts.length,
    );
    rows.push(faster(index ? "the same" : "Resolve 50 flags", oursMs!, [name, theirsMs!], index ? undefined : 4));
  }
  close();

  const { output } = await build({ input: BUILT, write: false, output: { minify: true, comments: false } });
  const bytes = Buffer.byteLength(output[0].code);
  return [
    ...rows,
    {
      work: "The runtime, minified",
      ours: `${bytes.toLocaleString("en")} bytes`,
      target: "15 kB",
      met: bytes <= 15_000,
    },
  ];
}

const ONLY_PARSE = `(async () => {
  let rest = "";
  for await (const chunk of fs.createReadStream("outcomes.jsonl", "utf8")) {
    const lines = (rest + chunk).split("\\n");
    rest = lines.pop();
    for (const line of lines) JSON.parse(line);
  }
})()`;

export async function compare({ home }: Setting): Promise<Row[]> {
  const { conversationOutcome, parseConfig, recordEvent, resolveFlagsForConversation } = await loadRuntime();
  if (!existsSync(join(home, "outcomes.jsonl"))) {
    const config = parseConfig(JSON.stringify({ config: fiftyFlags() }));
    const lines = Array.from({ length: 1_000_000 }, (_, index) => {
      const options = { now: new Date(Date.UTC(2027, 0, 1) + index * 1000), flags: ["agent_feature_20"] };
      const begun = resolveFlagsForConversation(config, `conv_${index}`, {}, options);
      const spent = recordEvent(begun, { type: "spent", costUsd: (index % 97) / 100 });
      return JSON.stringify(conversationOutcome(recordEvent(spent, { type: "closed" }, options), options));
    });
    writeFileSync(join(home, "outcomes.jsonl"), `${lines.join("\n")}\n`);
  }
  const node = (...args: string[]) => execute([process.execPath, ...args], { dir: home, env: {} });
  const ours = async () =>
    assert.equal(JSON.parse(await node(CLI, "compare", "outcomes.jsonl", "--json")).conversations, 1_000_000);
  const [oursMs, parseMs] = await race(5, ours, () => node("-e", ONLY_PARSE));
  return [within("`compare`, a million outcomes", oursMs!, ["only parsing them", parseMs!], 2)];
}
