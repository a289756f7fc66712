import { MockLanguageModelV4 } from "ai/test";

const usage = {
  inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: 0, text: 0, reasoning: 0 },
};

/** The AI SDK's test model, scripted: it always tries a refund, opens a ticket if it cannot, and reports the result. */
export function scriptedModel(): MockLanguageModelV4 {
  return new MockLanguageModelV4({
    async doGenerate({ prompt }) {
      const last = prompt.at(-1);
      const result = last?.role === "tool" ? JSON.stringify(last.content) : undefined;
      const isRefused = result?.includes("tool_unavailable");
      if (result && !isRefused) {
        const text = result.includes("open_ticket") ? "I cannot refund that now, so I opened a ticket." : "Refunded.";
        return {
          content: [{ type: "text", text }],
          finishReason: { unified: "stop", raw: undefined },
          usage,
          warnings: [],
        };
      }
      const call = {
        toolCallId: `call-${prompt.length}`,
        toolName: isRefused ? "open_ticket" : "issue_refund",
        input: '{"order":"A-17"}',
      };
      return {
        content: [{ type: "tool-call", ...call }],
        finishReason: { unified: "tool-calls", raw: undefined },
        usage,
        warnings: [],
      };
    },
  });
}
