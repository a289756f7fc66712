import { execFile } from "node:child_process";
import { cp, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { build } from "rolldown";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { scriptedModel } from "../../docs/examples/scripted-model.ts";
import { conversationOutcome } from "../../src/runtime/index.ts";
import { loaderOn } from "../support/application.ts";
import { startWorld } from "../support/world.ts";

let folder: string;
let example: typeof import("../../docs/examples/ai-sdk-agent.ts");

// The example imports the package by its name. Its tsconfig points that at the source, so no build is needed.
beforeAll(async () => {
  folder = await mkdtemp(join(tmpdir(), "flagwright-"));
  await cp("docs/vectors", join(folder, "vectors"), { recursive: true });
  await build({
    input: { agent: "docs/examples/ai-sdk-agent.ts", run: "docs/examples/run.ts" },
    platform: "node",
    tsconfig: "docs/examples/tsconfig.json",
    output: { dir: join(folder, "examples"), entryFileNames: "[name].mjs", chunkFileNames: "[name]-[hash].mjs" },
  });
  example = await import(join(folder, "examples/agent.mjs"));
}, 60_000);

afterAll(() => rm(folder, { recursive: true }));

test("the example runs", async () => {
  const { stdout } = await promisify(execFile)(process.execPath, [join(folder, "examples/run.mjs")]);

  expect(stdout).toBe("Refunded.\nI cannot refund that now, so I opened a ticket.\n");
});

const KILL_SWITCH = { kind: "operational", percentage: 100, binding: "kill_switch", tools: ["issue_refund"] };

test("a merged envelope kills a tool, and the live conversation gets the error and carries on", async () => {
  await using world = await startWorld({ forge: "github", flags: { refunds: KILL_SWITCH } });
  const live = await loaderOn(world);
  const shop = { refund: vi.fn(async () => "refunded"), openTicket: vi.fn(async () => "ticket 7") };
  const agent = { model: scriptedModel(), live, shop };
  const chat = example.openChat(agent, "c1", {});
  expect(await example.reply(agent, chat, "Refund A-17")).toBe("Refunded.");

  const kill = await world.propose("refunds", "--off");
  await world.merge(kill);
  const [{ status, seq }] = (await world.apply()).results;
  expect([status, await live.refresh()]).toMatchObject(["applied", { version: { seq }, failure: null }]);

  expect(await example.reply(agent, chat, "And the other item")).toContain("opened a ticket");
  const last = agent.model.doGenerateCalls.at(-1)!;
  expect(last.tools!.map(({ name }) => name)).toEqual(["open_ticket"]);
  expect(last.prompt[0]!.content).toContain('"issue_refund" is switched off');
  expect(JSON.stringify(last.prompt)).toContain("tool_unavailable");
  expect([shop.refund.mock.calls.length, shop.openTicket.mock.calls.length]).toEqual([1, 1]);
  expect(conversationOutcome(chat.flags)).toMatchObject({ turns: 2, toolErrors: 1, toolKilled: true });
});

test("a merged retreat changes the live conversation's behaviour from its next turn, and tells the model", async () => {
  await using world = await startWorld({ flags: { brief_answers: { percentage: 100 } } });
  const live = await loaderOn(world);
  const refund = async () => {
    await world.accept(await world.propose("brief_answers", "--retreat", "safe_point"));
    await live.refresh();
    return "refunded";
  };
  const shop = { refund: vi.fn(async () => "refunded").mockImplementationOnce(refund), openTicket: async () => "" };
  const agent = { model: scriptedModel(), live, shop };
  const chat = example.openChat(agent, "c1", {});

  await example.reply(agent, chat, "Refund A-17");
  await example.reply(agent, chat, "And the other item");

  const instructions = agent.model.doGenerateCalls.map(({ prompt }) => prompt[0]!.content as string);
  expect(instructions.map((text) => text.includes("Be brief."))).toEqual([true, true, false, false]);
  expect(instructions.at(-1)).toContain('"brief_answers" was withdrawn');
  expect(conversationOutcome(chat.flags).flags.brief_answers).toMatchObject({ value: true, converted: "safe_point" });
});
