import { expect, test } from "vitest";
import {
  conversationOutcome,
  flagValue,
  recordEvent,
  resolveFlagsForConversation,
  startTurn,
  syncConversation,
  type Config,
  type Conversation,
  type ConversationEvent,
  type Retreat,
} from "../../src/runtime/index.ts";
import { configAt, flag, hoursIn, retreatAt } from "./support/configs.ts";

const open = configAt(1, { flow: flag() });
const delivered = { type: "answer_delivered" } as const;

function running(config: Config, ...events: ConversationEvent[]): Conversation {
  const { conversation } = startTurn(resolveFlagsForConversation(config, "c1", {}, hoursIn(0)), config, {});
  return events.reduce((state, event) => recordEvent(state, event, hoursIn(1)), conversation);
}

function retreated(manner: Retreat["live_conversations"], { seq = 2, percentage = 0 } = {}): Config {
  const flags = { flow: flag({ percentage }), addon: flag({ prerequisites: ["flow"] }) };
  return configAt(seq, flags, { controls: { flow: { retreats: [retreatAt(2, manner)] } } });
}

test.for([
  ["narrowed", configAt(2, { flow: flag({ percentage: 0 }) })],
  ["switched off", configAt(2, { flow: flag({ enabled: false }) })],
  ["given another value", configAt(2, { flow: flag({ variant: "newer" }) })],
  ["made dynamic", configAt(2, { flow: flag({ percentage: 0 }) }, { controls: { flow: { binding: "dynamic" } } })],
  ["archived", configAt(2, {})],
  ["retreated with let_finish", retreated("let_finish")],
] as const)("a frozen flag holds when it is %s", ([, later]) => {
  expect(startTurn(running(open, delivered), later, {})).toMatchObject({
    conversation: { values: { flow: "new" }, conversions: [] },
    notes: [],
  });
});

test("a flag created at turn three gives the caller's fallback: reading never enrols", () => {
  const later = configAt(2, { flow: flag(), late: flag() }, { controls: { late: { binding: "dynamic" } } });
  const { conversation } = startTurn(running(open, delivered), later, {});

  expect(["late", "constructor"].map((name) => flagValue(conversation, name, "mine"))).toEqual(["mine", "mine"]);
  expect(flagValue(undefined, "flow", "mine")).toBe("mine");
  expect(flagValue(running(configAt(1, { flow: flag({ variant: null }) })), "flow", "mine")).toBeNull();
});

test("a safe-point retreat records its reason, time and both versions, and gives one note", () => {
  const before = running(open, delivered);
  const copy = structuredClone(before);

  const { conversation, notes } = startTurn(before, retreated("safe_point"), {}, hoursIn(2));

  expect(conversation.conversions).toEqual([
    {
      flag: "flow",
      cause: "safe_point",
      by: "retreat-2",
      reason: "Answers ramble",
      at: "2027-03-01T02:00:00.000Z",
      from: "new",
      to: "stable",
      on: false,
      fromVersion: { epoch: 1, seq: 1 },
      toVersion: { epoch: 1, seq: 2 },
    },
  ]);
  expect(notes).toEqual([expect.stringContaining('"flow" was withdrawn')]);
  expect(startTurn(recordEvent(conversation, delivered), retreated("safe_point"), {}).notes).toEqual([]);
  expect(before).toEqual(copy);
});

test.for<[string, Conversation]>([
  ["nothing is reported", resolveFlagsForConversation(open, "c1")],
  ["a turn is running", running(open)],
  ["a call is pending", running(open, { type: "tool_called", callId: "a" }, delivered)],
  ["a late result is unanswered", running(open, delivered, { type: "tool_returned", callId: "a", ok: true })],
  ["a plan is open", running(open, { type: "plan_opened" }, delivered)],
])("when %s, a safe-point retreat waits and an immediate one does not", ([, conversation]) => {
  expect(startTurn(conversation, retreated("safe_point"), {}).conversation.values).toEqual({ flow: "new" });
  expect(syncConversation(conversation, retreated("immediate")).conversation.values).toEqual({ flow: "stable" });
});

test("after a reopening, a retreat reaches a conversation that slept and spares a new one", () => {
  const reopened = retreated("immediate", { seq: 3, percentage: 100 });

  expect(startTurn(running(open, delivered), reopened, {}).conversation.values.flow).toBe("stable");
  expect(startTurn(running(reopened, delivered), reopened, {}).conversation.values.flow).toBe("new");
});

test("a flag goes with its prerequisite, even where only it was asked for", () => {
  const both = configAt(1, { flow: flag(), addon: flag({ prerequisites: ["flow"] }), other: flag() });
  const begun = resolveFlagsForConversation(both, "c1", {}, { flags: ["addon", "unknown"] });

  const { conversation } = syncConversation(begun, retreated("immediate"));

  expect(conversation.values).toEqual({ addon: "stable", flow: "stable" });
  expect(conversation.conversions[1]).toMatchObject({ flag: "addon", cause: "prerequisite", by: "flow" });
});

test("a closed conversation is left alone until a turn reopens it", () => {
  const closed = running(open, delivered, { type: "closed" });

  expect(syncConversation(closed, retreated("immediate")).conversation).toBe(closed);
  expect(startTurn(closed, retreated("immediate"), {}).conversation).toMatchObject({
    values: { flow: "stable" },
    progress: { closedAt: null },
  });
});

test("a dynamic flag changes only as a turn starts, never goes back a version, and rests on frozen prerequisites", () => {
  const at = (seq: number, percentage: number) =>
    configAt(
      seq,
      { flow: flag({ percentage }), limit: flag({ variant: { tokens: seq }, prerequisites: ["flow"] }) },
      { controls: { limit: { binding: "dynamic" } } },
    );
  const begun = running(at(1, 100));
  const waiting = recordEvent(begun, { type: "tool_called", callId: "a" });

  const next = startTurn(recordEvent(begun, delivered), at(3, 0), {}).conversation;

  expect(syncConversation(begun, at(3, 0)).conversation.values.limit).toEqual({ tokens: 1 });
  expect(startTurn(waiting, at(3, 0), {}).conversation.values.limit).toEqual({ tokens: 1 });
  expect(next).toMatchObject({ values: { flow: "new", limit: { tokens: 3 } }, conversions: [{ cause: "dynamic" }] });
  expect(startTurn(next, at(2, 0), {}).conversation.conversions).toHaveLength(1);
  expect(startTurn(next, at(3, 0), {}).conversation.conversions).toHaveLength(1);
});

test("an outcome totals the conversation and keeps the value that it began with", () => {
  const spent = { type: "spent", costUsd: 0.25 } as const;
  const first = running(
    open,
    spent,
    { type: "tool_returned", callId: "a", ok: false },
    spent,
    { type: "escalated" },
    delivered,
  );
  const closed = recordEvent(
    startTurn(first, retreated("safe_point"), {}).conversation,
    { type: "closed" },
    hoursIn(2),
  );

  expect(conversationOutcome(closed, hoursIn(26))).toMatchObject({
    resolvedWithoutHuman: false,
    turns: 2,
    totalCostUsd: 0.5,
    toolErrors: 1,
    cameBack: false,
    toolKilled: false,
    flags: { flow: { value: "new", on: true, revision: "1", converted: "safe_point" } },
  });
});

test("a return counts inside the window, once the window has passed", () => {
  const back = recordEvent(running(open, delivered, { type: "closed" }), { type: "came_back" }, hoursIn(5));
  const cameBack = (hours: number, returnWindowHours: number) =>
    conversationOutcome(back, { ...hoursIn(hours), returnWindowHours }).cameBack;

  expect([cameBack(6, 12), cameBack(13, 12), cameBack(13, 2)]).toEqual([null, true, false]);
});

test("mistakes are refused before they reach the state", () => {
  expect(() => resolveFlagsForConversation(open, "")).toThrow("conversation id");
  expect(() => recordEvent(running(open), { type: "spent", costUsd: NaN })).toThrow("costUsd");
  expect(() => recordEvent(running(open), JSON.parse('{"type":"done"}'))).toThrow("Unknown event");
  expect(() => startTurn({ ...running(open), ...JSON.parse('{"format":2}') }, open, {})).toThrow("format 1");
});
