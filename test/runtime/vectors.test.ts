import { isDeepStrictEqual } from "node:util";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { bucketOf } from "../../src/runtime/bucket.ts";
import * as runtime from "../../src/runtime/index.ts";
import { outcomeParser, verifyConfig } from "../../src/runtime/loader/index.ts";
import { context, environment } from "./support/arbitrary.ts";
import { configAt, flag, newSigner } from "./support/configs.ts";
import { readDoc, schemaErrors } from "./support/schemas.ts";

const { keys, files } = readDoc("vectors/published.json");
const configs: runtime.Config[] = files.map((file: object) => runtime.parseConfig(JSON.stringify(file)));
const { starts, story } = readDoc("vectors/conversation.json");

test.for<any>(readDoc("vectors/buckets.json").cases)("the bucket of $id for $flag", ({ flag: name, id, bucket }) => {
  const isIn = (buckets: number) =>
    runtime.evaluate(configAt(1, { [name]: flag({ percentage: buckets / 1000 }) }), name, id, {}).on;

  expect(bucketOf(name, id)).toBe(bucket);
  expect([isIn(bucket), isIn(bucket + 1)]).toEqual([false, true]);
});

test.for<any>(readDoc("vectors/conditions.json").cases)("$condition.op", ({ condition, passes, fails }) => {
  const config = configAt(1, { only: flag({ percentage: 0, allowlist: [condition] }) });
  const passing = [...passes, ...fails].filter((x) => runtime.evaluate(config, "only", "id", { x }).on);

  expect(passing).toEqual(passes);
  expect(runtime.evaluate(config, "only", "id", {}).on).toBe(condition.op === "not_in");
});

test.for([0, 1])("published file %i is signed and fits its schema", async (index) => {
  const verified = await verifyConfig(JSON.stringify(files[index]), {
    keys,
    project: "support",
    environment: "production",
  });

  expect(verified.config).toEqual(configs[index]);
  expect(schemaErrors("published", files[index])).toEqual([]);
});

test.for<any>(starts)("the decision for $id", ({ id, context: attributes, flow }) => {
  expect(runtime.evaluate(configs[0]!, "flow", id, attributes)).toEqual(flow);
});

test("the story ends in its state and outcome, which fit their schemas", () => {
  let state = runtime.resolveFlagsForConversation(configs[0]!, story.id, story.context, { now: new Date(story.at) });
  for (const { at, event, sync, startTurn } of story.steps) {
    const options = { now: new Date(at) };
    if (event) state = runtime.recordEvent(state, event, options);
    else if (sync === undefined)
      state = runtime.startTurn(state, configs[startTurn]!, story.context, options).conversation;
    else state = runtime.syncConversation(state, configs[sync]!, options).conversation;
  }

  expect(state).toStrictEqual(story.state);
  expect(runtime.conversationOutcome(state, { now: new Date(story.outcomeAt) })).toStrictEqual(story.outcome);
  expect([schemaErrors("conversation", state), schemaErrors("outcome", story.outcome)]).toEqual([[], []]);
});

test("any environment's file, state and outcome fit the schemas and are read back", async () => {
  const { fileOf, trust } = newSigner();
  const property = fc.property(environment, environment, fc.uuid(), context, async (first, later, id, attributes) => {
    const { config } = await verifyConfig(fileOf(first), trust);
    const { conversation } = runtime.startTurn(
      runtime.resolveFlagsForConversation(config, id, attributes),
      later,
      attributes,
    );
    const outcome = runtime.conversationOutcome(conversation);

    expect(schemaErrors("published", JSON.parse(fileOf(first)))).toEqual([]);
    expect(schemaErrors("conversation", conversation)).toEqual([]);
    expect(schemaErrors("outcome", outcomeParser()(outcome))).toEqual([]);
    expect(isDeepStrictEqual(JSON.parse(JSON.stringify(conversation)), conversation)).toBe(true);
  });
  await fc.assert(property, { seed: 3, numRuns: 60 });
});
