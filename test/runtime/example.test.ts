import { execFile } from "node:child_process";
import { cp, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { build } from "rolldown";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { scriptedModel } from "../../docs/examples/scripted-model.ts";
import { conversationOutcome } from "../../src/runtime/index.ts";
import { loadFlags, urlSource } from "../../src/runtime/loader/index.ts";
import { newSigner, switchedAt } from "./support/configs.ts";
import { startFileServer } from "./support/file-server.ts";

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

test("a published kill reaches a live conversation, which gets the error and carries on", async () => {
  const { fileOf, trust } = newSigner();
  const server = await startFileServer(fileOf(switchedAt(1, "on")));
  const live = await loadFlags({ ...trust, source: urlSource(server.url), refreshMs: 0 });
  const shop = { refund: vi.fn(async () => "refunded"), openTicket: vi.fn(async () => "ticket 7") };
  const agent = { model: scriptedModel(), live, shop };
  const chat = example.openChat(agent, "c1", {});
  expect(await example.reply(agent, chat, "Refund A-17")).toBe("Refunded.");

  server.text = fileOf(switchedAt(2, "killed"));
  await live.refresh();

  expect(await example.reply(agent, chat, "And the other item")).toContain("opened a ticket");
  const last = agent.model.doGenerateCalls.at(-1)!;
  expect(last.tools!.map(({ name }) => name)).toEqual(["open_ticket"]);
  expect(last.prompt[0]!.content).toContain('"issue_refund" is switched off');
  expect(JSON.stringify(last.prompt)).toContain("tool_unavailable");
  expect([shop.refund.mock.calls.length, shop.openTicket.mock.calls.length]).toEqual([1, 1]);
  expect(conversationOutcome(chat.flags)).toMatchObject({ turns: 2, toolErrors: 1, toolKilled: true });
});
