import { FlagdCore } from "@openfeature/flagd-core";
import { expect, test } from "vitest";
import { recordEvent, resolveFlagsForConversation, startTurn, syncConversation } from "../../../src/runtime/index.ts";
import { githubSource } from "../../../src/runtime/loader/index.ts";
import { loaderOn } from "../../support/application.ts";
import { startWorld } from "../../support/world.ts";
import { json, PRO } from "./world.ts";

const IDS = Array.from({ length: 200 }, (_, at) => `conversation-${at}`);

test("the loader reads a private repository's ledger branch conditionally, and keeps a kill when it cannot", async () => {
  const refunds = { kind: "operational", percentage: 100, binding: "kill_switch", tools: ["issue_refund"] };
  await using world = await startWorld({ forge: "github", flags: { refunds } });
  const { github } = world;
  const source = githubSource({ repository: github.repository, apiUrl: github.url });
  await expect(loaderOn(world, { source })).rejects.toThrow("answered 404");

  const live = await loaderOn(world, { onError() {} });
  const refreshed = async () => [(await live.refresh()).failure, github.requests.at(-1)?.status];
  expect(await refreshed()).toEqual([null, 304]);
  await world.accept(await world.propose("refunds", "--off"));
  expect(await refreshed()).toEqual([null, 200]);

  const revived = (await world.ledgerFile("published/storefront/production/flags.json")).replace('"killed":true,', "");
  await github.push({
    by: "tom",
    branch: "flagwright/ledger",
    files: { "published/storefront/production/flags.json": revived },
  });
  expect(await refreshed()).toEqual([expect.stringContaining("signature"), 200]);
  github.setPermission("sam", "none");
  expect(await refreshed()).toEqual([expect.stringContaining("answered 404"), 404]);
  expect(live.config.controls.refunds).toMatchObject({ killed: true });
});

test.for([
  ["let_finish", [true, true]],
  ["safe_point", [true, false]],
  ["immediate", [false, false]],
] as const)(
  "a retreat with %s closes the entry, and a live conversation has %j in mid-turn and after",
  async ([manner, values]) => {
    await using world = await startWorld({ flags: { planner: { percentage: 100 } } });
    const live = await loaderOn(world);
    const running = startTurn(resolveFlagsForConversation(live.config, "c1"), live.config, {}).conversation;

    const { request_id, seq } = await world.accept(await world.propose("planner", "--retreat", manner));
    await live.refresh();

    const midway = syncConversation(running, live.config).conversation;
    const after = startTurn(recordEvent(midway, { type: "answer_delivered" }), live.config, {}).conversation;
    expect([midway.values.planner, after.values.planner]).toEqual(values);
    const conversion = {
      cause: manner,
      by: request_id,
      reason: "A reason",
      fromVersion: running.configVersion,
      toVersion: { seq },
    };
    expect(after.conversions).toMatchObject(manner === "let_finish" ? [] : [conversion]);
    expect(resolveFlagsForConversation(live.config, "c2").values.planner).toBe(false);
  },
);

test("flagd serves the published file as our runtime does, and off is the fallback", async () => {
  await using world = await startWorld({ flags: { tone: { variant: "warm", fallback: "plain", percentage: 30 } } });
  const live = await loaderOn(world);
  await world.accept(await world.propose("_segments/paying", "--conditions", json([PRO])));
  const served = async (plan: string, ...more: string[]) => {
    const { stdout } = await world.run(["export", "storefront/production", "--format", "flagd", ...more]);
    const flagd = new FlagdCore();
    flagd.setConfigurations(stdout);
    return IDS.map(
      (targetingKey) => flagd.resolveStringEvaluation("tone", "the caller's", { targetingKey, plan }).value,
    );
  };
  const { seq } = await world.accept(
    await world.propose("tone", "--allowlist", json([{ op: "in_segment", segment: "paying" }])),
  );
  await live.refresh();

  const ours = IDS.map((id) => resolveFlagsForConversation(live.config, id, { plan: "free" }).values.tone);
  expect(new Set(ours)).toEqual(new Set(["warm", "plain"]));
  expect(await served("free")).toEqual(ours);
  expect(new Set(await served("pro"))).toEqual(new Set(["warm"]));

  await world.accept(await world.propose("tone", "--off"));
  expect(new Set(await served("pro"))).toEqual(new Set(["plain"]));
  expect(await served("free", "--at-version", String(seq))).toEqual(ours);
  const { stdout } = await world.run("export storefront/production --format flagd");
  expect(stdout.trim()).toBe(await world.ledgerFile("published/storefront/production/flagd.json"));
});
