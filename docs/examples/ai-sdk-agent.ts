// A support agent on the Vercel AI SDK. The shop and its orders are made up.
import { generateText, isStepCount, tool, wrapLanguageModel, type ModelMessage } from "ai";
import {
  executeTool,
  flagValue,
  recordEvent,
  resolveFlagsForConversation,
  startTurn,
  syncConversation,
  toolsForTurn,
  type Config,
  type Context,
  type Conversation,
  type ConversationEvent,
  type Synced,
} from "flagwright/runtime";
import { z } from "zod";

/** Plain JSON: keep it in whatever store the application has. */
export interface Chat {
  context: Context;
  flags: Conversation;
  messages: ModelMessage[];
  notes: string[];
}

export interface Agent {
  model: Parameters<typeof wrapLanguageModel>[0]["model"];
  /** A loader from `flagwright/runtime/loader`. */
  live: { readonly config: Config };
  shop: { refund(order: string): Promise<string>; openTicket(order: string): Promise<string> };
}

export function openChat({ live }: Agent, id: string, context: Context): Chat {
  return { context, flags: resolveFlagsForConversation(live.config, id, context), messages: [], notes: [] };
}

export async function reply({ model, live, shop }: Agent, chat: Chat, text: string): Promise<string> {
  const record = (event: ConversationEvent) => (chat.flags = recordEvent(chat.flags, event));
  const adopt = ({ conversation, notes }: Synced) => {
    chat.flags = conversation;
    chat.notes.push(...notes);
  };

  const orderTool = (name: string, description: string, run: (order: string) => Promise<string>) =>
    tool({
      description,
      inputSchema: z.object({ order: z.string() }),
      async execute({ order }, { toolCallId: callId }) {
        record({ type: "tool_called", callId });
        const result = await executeTool(chat.flags, live.config, { name }, () => run(order));
        record({ type: "tool_returned", callId, ok: result.ok });
        return result;
      },
    });

  adopt(startTurn(chat.flags, live.config, chat.context));
  chat.messages.push({ role: "user", content: text });
  const result = await generateText({
    // A killed tool is hidden from the model but stays known to the SDK, so a call to it gets `tool_unavailable`.
    model: wrapLanguageModel({
      model,
      middleware: {
        specificationVersion: "v4",
        transformParams: async ({ params }) => ({
          ...params,
          tools: toolsForTurn(chat.flags, live.config, params.tools ?? []),
        }),
      },
    }),
    tools: {
      issue_refund: orderTool("issue_refund", "Refunds an order", (order) => shop.refund(order)),
      open_ticket: orderTool("open_ticket", "Hands an order to the back office", (order) => shop.openTicket(order)),
    },
    messages: chat.messages,
    stopWhen: isStepCount(8),
    prepareStep() {
      adopt(syncConversation(chat.flags, live.config));
      const isBrief = flagValue(chat.flags, "brief_answers", false) === true;
      return {
        instructions: [
          "You help customers of a shop.",
          isBrief ? "Be brief." : "Explain each step.",
          ...chat.notes,
        ].join("\n"),
      };
    },
  });
  chat.messages.push(...result.responseMessages);
  // A turn that ran out of steps has not answered, so it is no safe point.
  if (result.finishReason === "stop") record({ type: "answer_delivered" });
  return result.text;
}
