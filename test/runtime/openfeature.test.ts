import { OpenFeature, type Provider } from "@openfeature/server-sdk";
import { afterEach, expect, test } from "vitest";
import { conversationOutcome, recordEvent, resolveFlagsForConversation, type Json } from "../../src/runtime/index.ts";
import { FlagwrightProvider, freezeFromClient, startTurnFromClient } from "../../src/runtime/openfeature/index.ts";
import { configAt, flag, retreatAt, switchedAt } from "./support/configs.ts";
import { schemaErrors } from "./support/schemas.ts";

afterEach(() => OpenFeature.clearProviders());

async function clientOf(provider: Provider) {
  await OpenFeature.setProviderAndWait(provider);
  return OpenFeature.getClient();
}

test("the provider serves each type, and the fallback when off", async () => {
  const config = configAt(4, {
    off: flag({ enabled: false, variant: true, fallback: false }),
    recent: flag({ percentage: 0, allowlist: [{ attribute: "since", op: "after", value: "2027-01-01T00:00:00Z" }] }),
    limit: flag({ variant: 5, fallback: 1, percentage: 99.999 }),
    tools: flag({ variant: ["search"], fallback: [] }),
  });
  const client = await clientOf(new FlagwrightProvider({ config }));

  expect(await client.getBooleanDetails("off", true)).toMatchObject({
    value: false,
    reason: "DISABLED",
    flagMetadata: { revision: "4" },
  });
  expect(await client.getStringValue("recent", "", { since: new Date("2027-02-01") })).toBe("new");
  expect(await client.getNumberDetails("limit", 0, { targetingKey: "c1" })).toMatchObject({
    value: 5,
    reason: "SPLIT",
  });
  expect(await client.getObjectValue("tools", {})).toEqual(["search"]);
  expect(await client.getNumberDetails("limit", 0)).toMatchObject({ value: 0, errorCode: "TARGETING_KEY_MISSING" });
  expect(await client.getNumberDetails("tools", 0)).toMatchObject({ value: 0, errorCode: "TYPE_MISMATCH" });
  expect(await client.getNumberDetails("constructor", 0)).toMatchObject({ value: 0, errorCode: "FLAG_NOT_FOUND" });
});

test("given the stored conversations, the provider holds their flags still until a kill", async () => {
  const live = { config: switchedAt(1, "on") };
  const store = new Map([["c1", resolveFlagsForConversation(live.config, "c1")]]);
  const client = await clientOf(new FlagwrightProvider(live, { conversation: (id) => store.get(id) }));
  const read = (name: string, targetingKey: string) => client.getStringValue(name, "default", { targetingKey });

  live.config = configAt(2, { flow: flag({ percentage: 0 }), late: flag() });
  expect([await read("flow", "c1"), await read("flow", "c2"), await read("late", "c1")]).toEqual([
    "new",
    "stable",
    "default",
  ]);
  live.config = switchedAt(3, "killed");
  expect(await read("flow", "c1")).toBe("stable");
});

/** Another vendor's provider, made up. It fails for a flag that it does not have. */
async function outsideClient(values: Record<string, Json>, reasons: Record<string, string> = {}) {
  const asked: [string, unknown][] = [];
  const resolve = async (name: string, _: unknown, context: { targetingKey?: string }): Promise<any> => {
    asked.push([name, context.targetingKey]);
    if (!(name in values)) throw new Error("unreachable");
    return { value: values[name], reason: reasons[name] ?? "SPLIT" };
  };
  const client = await clientOf({
    metadata: { name: "outside" },
    resolveBooleanEvaluation: resolve,
    resolveStringEvaluation: resolve,
    resolveNumberEvaluation: resolve,
    resolveObjectEvaluation: resolve,
  });
  return { client, asked };
}

test("decisions from another provider are frozen, with why each is in or out of the sample", async () => {
  const { client, asked } = await outsideClient(
    { flow: "new", shape: { b: 2, a: 1 }, pilot: true, off: 0 },
    { pilot: "TARGET_MATCH", off: "DISABLED" },
  );
  const config = configAt(3, {}, { controls: { flow: {}, stop: { killed: true, guards: ["risky"] } } });
  const flags = {
    flow: { fallback: "stable", percentage: 20 },
    shape: { fallback: { a: 1, b: 2 } },
    pilot: { fallback: false },
    off: { fallback: 0 },
    broken: { fallback: "safe" },
    risky: { fallback: false },
    sensitive: { fallback: false, excluded: true },
  };

  const conversation = await freezeFromClient(config, "c1", { client, flags });

  expect(conversationOutcome(conversation).flags).toMatchObject({
    flow: { value: "new", on: true, reason: "provider", percentage: 20, revision: "3" },
    shape: { on: false, reason: "provider", percentage: null, revision: null },
    pilot: { on: true, reason: "allowlist" },
    off: { reason: "off" },
    broken: { value: "safe", reason: "provider_error" },
    risky: { reason: "killed" },
    sensitive: { reason: "excluded" },
  });
  expect(Object.fromEntries(asked)).toEqual({ flow: "c1", shape: "c1", pilot: "c1", off: "c1", broken: "c1" });
  expect(schemaErrors("conversation", conversation)).toEqual([]);
});

test("later turns follow only dynamic flags, keep them through an outage, and obey a retreat", async () => {
  const values: Record<string, Json> = { flow: "new", limit: 5 };
  const { client } = await outsideClient(values);
  const config = configAt(1, {}, { controls: { limit: { binding: "dynamic" } } });
  const retreated = configAt(
    2,
    {},
    { controls: { limit: { binding: "dynamic" }, flow: { retreats: [retreatAt(2, "safe_point")] } } },
  );
  const begun = await freezeFromClient(config, "c1", {
    client,
    flags: { flow: { fallback: "stable" }, limit: { fallback: 1 } },
  });

  Object.assign(values, { flow: "stable", limit: 9 });
  const { conversation } = await startTurnFromClient(begun, config, { client });
  delete values.limit;
  const last = await startTurnFromClient(recordEvent(conversation, { type: "answer_delivered" }), retreated, {
    client,
  });

  expect(conversation.values).toEqual({ flow: "new", limit: 9 });
  expect(last.conversation.values).toEqual({ flow: "stable", limit: 9 });
});

test("a kill takes what rests on it, though the other provider knows nothing of it", async () => {
  const { client } = await outsideClient({ api: true, flow: true, live: true });
  const controls = { flow: { prerequisites: ["api"] }, live: { binding: "dynamic" as const, prerequisites: ["flow"] } };
  const config = configAt(1, {}, { controls });
  const flags = { api: { fallback: false }, flow: { fallback: false }, live: { fallback: false } };
  const [begun, killed] = [await freezeFromClient(config, "c1", { client, flags }), { ...config, forceOff: ["api"] }];
  const off = { api: false, flow: false, live: false };

  expect(begun.values).toEqual({ api: true, flow: true, live: true });
  expect((await startTurnFromClient(begun, killed, { client })).conversation.values).toEqual(off);
  expect((await freezeFromClient(killed, "c2", { client, flags })).values).toEqual(off);
});

test("a provider that lags neither undoes a retreat nor lets a new conversation in", async () => {
  const { client } = await outsideClient({ limit: 5 });
  const flags = { limit: { fallback: 1 } };
  const begun = await freezeFromClient(configAt(1, {}, { controls: { limit: { binding: "dynamic" } } }), "c1", {
    client,
    flags,
  });
  const limit = { binding: "dynamic" as const, retreats: [retreatAt(2, "immediate")], closed: true as const };
  const config = configAt(2, {}, { controls: { limit } });

  expect((await startTurnFromClient(begun, config, { client })).conversation.values).toEqual({ limit: 1 });
  expect((await freezeFromClient(config, "c2", { client, flags })).values).toEqual({ limit: 1 });
});

test("a conversation that was excluded during a kill stays out when it is lifted", async () => {
  const { client } = await outsideClient({ limit: 5 });
  const config = configAt(1, {}, { controls: { limit: { binding: "dynamic" } } });
  const flags = { limit: { fallback: 1, excluded: true } };
  const begun = await freezeFromClient({ ...config, forceOff: ["limit"] }, "c1", { client, flags });

  expect((await startTurnFromClient(begun, config, { client })).conversation.values).toEqual({ limit: 1 });
});

test("the provider leaves a retreat at a safe point to startTurn, so no value moves between two reads", async () => {
  const stored = recordEvent(resolveFlagsForConversation(configAt(1, { flow: flag() }), "c1"), {
    type: "answer_delivered",
  });
  const config = configAt(
    2,
    { flow: flag({ percentage: 0 }) },
    { controls: { flow: { retreats: [retreatAt(2, "safe_point")] } } },
  );
  const client = await clientOf(new FlagwrightProvider({ config }, { conversation: () => stored }));

  expect(await client.getStringValue("flow", "", { targetingKey: "c1" })).toBe("new");
});
