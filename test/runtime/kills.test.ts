import { expect, test, vi } from "vitest";
import {
  conversationOutcome,
  executeTool,
  resolveFlagsForConversation,
  startTurn,
  syncConversation,
  toolsForTurn,
} from "../../src/runtime/index.ts";
import { configAt, flag, hoursIn, switchedAt } from "./support/configs.ts";

const TOOLS = ["search", "issue_refund"];
const begun = startTurn(resolveFlagsForConversation(switchedAt(1, "on"), "c1"), switchedAt(1, "on"), {}).conversation;

test("a killed tool is not offered, and a call to it is answered without running it", async () => {
  const run = vi.fn();

  const result = await executeTool(begun, switchedAt(2, "killed"), { name: "issue_refund" }, run);

  expect(result).toEqual({ ok: false, error: "tool_unavailable", message: expect.stringContaining("issue_refund") });
  expect(run).not.toHaveBeenCalled();
  expect(toolsForTurn(undefined, switchedAt(2, "killed"), [{ function: { name: "issue_refund" } }])).toEqual([]);
  expect(toolsForTurn(undefined, switchedAt(2, "killed"), [{ name: "search" }, { name: "issue_refund" }])).toEqual([
    { name: "search" },
  ]);
});

test("another tool runs, and its failure is a result too", async () => {
  const config = switchedAt(2, "killed");

  expect(await executeTool(begun, config, { name: "search", query: "a" }, ({ query }) => [query])).toEqual({
    ok: true,
    value: ["a"],
  });
  expect(await executeTool(begun, config, { name: "search" }, () => Promise.reject(new Error("index down")))).toEqual({
    ok: false,
    error: "tool_failed",
    message: "index down",
  });
});

test("a kill beats a frozen decision in the middle of a turn, and is recorded once", () => {
  const { conversation, notes } = syncConversation(begun, switchedAt(2, "killed"));

  expect(conversation.values).toEqual({ flow: "stable", refunds: false });
  expect(conversation.toolKills).toMatchObject([
    { tool: "issue_refund", cause: "kill_switch", by: "refunds", midway: true },
  ]);
  expect(notes).toHaveLength(3);
  expect(syncConversation(conversation, switchedAt(3, "killed"))).toEqual({ conversation, notes: [] });
  expect(conversationOutcome(conversation)).toMatchObject({
    toolKilled: true,
    flags: { flow: { converted: "kill_switch" } },
  });
});

test("a server that is behind does not lift a kill that the conversation has met", () => {
  const killed = syncConversation(begun, switchedAt(2, "killed")).conversation;

  const { conversation } = startTurn(killed, switchedAt(1, "on"), {});

  expect(toolsForTurn(conversation, switchedAt(1, "on"), TOOLS)).toEqual(["search"]);
  expect(conversation.values).toEqual({ flow: "stable", refunds: false });
});

test("when a kill is lifted the tool and the switch come back, and a frozen flag does not", () => {
  const killed = syncConversation(begun, switchedAt(2, "killed")).conversation;

  const { conversation } = startTurn(killed, switchedAt(3, "on"), {}, hoursIn(1));

  expect(toolsForTurn(conversation, switchedAt(3, "on"), TOOLS)).toEqual(TOOLS);
  expect(conversation).toMatchObject({
    values: { flow: "stable", refunds: true },
    toolKills: [{ liftedAt: "2027-03-01T01:00:00.000Z" }],
  });
});

test("a conversation that begins during a kill is not counted as cut short", () => {
  const config = switchedAt(2, "killed");
  const { conversation, notes } = startTurn(resolveFlagsForConversation(config, "c2"), config, {});

  expect(notes).toEqual([]);
  expect(conversationOutcome(conversation)).toMatchObject({
    toolKilled: false,
    flags: { flow: { reason: "killed", converted: null } },
  });
});

test.for([
  ["refunds", ["flow", "refunds"], ["issue_refund"]],
  ["flow", ["flow"], []],
  ["search", [], ["search"]],
] as const)("forceOff of %s works like a kill, and is recorded", ([name, flags, tools]) => {
  const config = { ...switchedAt(1, "on"), forceOff: [name] };

  const { conversation } = syncConversation(begun, config);

  expect(conversation.conversions).toMatchObject(flags.map((one) => ({ flag: one, cause: "force_off", by: name })));
  expect(conversation.toolKills).toMatchObject(tools.map((tool) => ({ tool, cause: "force_off", by: name })));
  expect(toolsForTurn(conversation, config, [name, ...tools])).toEqual([]);
});

test("forceOff reaches a flag that has since been archived", () => {
  expect(syncConversation(begun, { ...configAt(2, {}), forceOff: ["flow"] }).conversation.values.flow).toBe("stable");
});

test("a kill switch made after the start counts, and passes through one that it guards", () => {
  const config = configAt(
    2,
    { all: flag({ enabled: false }) },
    {
      controls: { all: { killed: true, guards: ["inner"] }, inner: { tools: ["search"], guards: ["all"] } },
    },
  );

  expect(toolsForTurn(begun, config, TOOLS)).toEqual(["issue_refund"]);
});

test("a kill of a prerequisite that is already off still takes the frozen flag that rests on it", () => {
  const at = (seq: number, enabled: boolean) =>
    configAt(
      seq,
      { api: flag({ enabled }), flow: flag({ prerequisites: ["api"] }) },
      { controls: { api: { binding: "dynamic" } } },
    );
  const { conversation } = startTurn(resolveFlagsForConversation(at(1, true), "c1"), at(2, false), {});

  expect(conversation.values).toEqual({ api: "stable", flow: "new" });
  expect(syncConversation(conversation, { ...at(2, false), forceOff: ["api"] }).conversation.values.flow).toBe(
    "stable",
  );
});
