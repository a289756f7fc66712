// After a build: node docs/examples/run.ts
// It plays two turns on the made-up published files of the test vectors. Between them, refunds are killed.
import { readFileSync } from "node:fs";
import { loadFlags } from "flagwright/runtime/loader";
import { openChat, reply } from "./ai-sdk-agent.ts";
import { scriptedModel } from "./scripted-model.ts";

const { keys, files } = JSON.parse(readFileSync(new URL("../vectors/published.json", import.meta.url), "utf8"));
const source = async () => ({ text: JSON.stringify(files.shift()) });
const live = await loadFlags({ source, keys, project: "support", environment: "production", refreshMs: 0 });
const shop = {
  refund: async (order: string) => `refunded ${order}`,
  openTicket: async (order: string) => `ticket for ${order}`,
};
const agent = { model: scriptedModel(), live, shop };

const chat = openChat(agent, "conversation-1", {});
console.log(await reply(agent, chat, "Please refund order A-17."));
await live.refresh();
console.log(await reply(agent, chat, "And the other item too."));
