import { OpenFeature } from "@openfeature/server-sdk";
import { expect, onTestFinished, test } from "vitest";
import { executeTool, recordEvent } from "../../../src/runtime/index.ts";
import { freezeFromClient, startTurnFromClient } from "../../../src/runtime/openfeature/index.ts";
import { loaderOn } from "../../support/application.ts";
import { seedKillSwitch, startProviderWorld, type Open } from "./world.ts";

/** An OpenFeature client that asks the service: through its own SDK where it is real. Flags are at 0% or 100%. */
async function clientOf(server) {
  const isOn = async (name, id) => {
    if (server.sdk) return (await server.sdk()).isEnabled(name, id);
    const { enabled, percentage } = await server.peek(name);
    return enabled && percentage === 100;
  };
  const resolveBooleanEvaluation = async (name, _default, { targetingKey }) => ({
    value: await isOn(name, targetingKey),
  });
  await OpenFeature.setProviderAndWait({ metadata: { name: server.type }, resolveBooleanEvaluation } as never);
  onTestFinished(() => OpenFeature.clearProviders());
  return OpenFeature.getClient();
}

/** The service serves the values, and the published file has the bindings, kills and retreats. */
export function conversationTests(open: Open) {
  test("a live conversation holds a frozen flag still, follows a dynamic one, and gets a retreat and a kill", async () => {
    await using world = await startProviderWorld(open);
    const [frozen, dynamic] = [await world.seed({ percentage: 100 }), await world.seed({ percentage: 100 })];
    const refunds = await seedKillSwitch(world);
    await world.change(dynamic, "--kind", "operational");
    const [live, client] = [await loaderOn(world), await clientOf(world.server)];
    const untilServed = (name, value) =>
      expect.poll(() => client.getBooleanValue(name, !value, { targetingKey: "c1" }), { timeout: 15_000 }).toBe(value);
    expect([live.config.flags, live.config.segments]).toEqual([{}, {}]);

    await untilServed(refunds, true);
    const flags = Object.fromEntries([frozen, dynamic, refunds].map((name) => [name, { fallback: false }]));
    let conversation = await freezeFromClient(live.config, "c1", { client, flags });
    const nextTurn = async () => {
      await live.refresh();
      const started = await startTurnFromClient(conversation, live.config, { client });
      conversation = recordEvent(started.conversation, { type: "answer_delivered" });
      const refund = await executeTool(conversation, live.config, { name: "issue_refund" }, async () => "refunded");
      return [conversation.values[frozen], conversation.values[dynamic], refund.ok];
    };
    expect(await nextTurn()).toEqual([true, true, true]);

    for (const name of [frozen, dynamic]) await world.change(name, "--percentage", "0");
    await untilServed(dynamic, false);
    expect(await nextTurn()).toEqual([true, false, true]);

    const { request_id } = await world.change(frozen, "--retreat", "safe_point");
    expect(await nextTurn()).toEqual([false, false, true]);
    expect(conversation.conversions.at(-1)).toMatchObject({ flag: frozen, cause: "safe_point", by: request_id });

    await world.change(refunds, "--off");
    expect(await nextTurn()).toEqual([false, false, false]);
  });
}
