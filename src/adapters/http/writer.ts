import { messageOf } from "../../domain/cannot-tell.ts";
import type { Call, Receipt } from "../../domain/served.ts";
import type { Provider } from "../../pipeline/ports/provider.ts";
import { describeFailure, exchange, jsonOf, succeeded, tokenOf, type Reply, type Service } from "./exchange.ts";
import { excerptOf } from "./redaction.ts";
import { fits, ServiceError } from "./shape.ts";

const MAX_ID_LENGTH = 100;

/** Says why, for a reply that the service is known to give only when it wrote nothing. */
export type ExplainRefusal = (reply: Reply) => string | undefined;

export function createWriter(service: Service, explain: ExplainRefusal): Pick<Provider, "assertWritable" | "write"> {
  return {
    assertWritable: () => void tokenOf(service, "write"),
    async write(calls, obstacle) {
      try {
        tokenOf(service, "write");
      } catch (error) {
        return { execution: "refused", provider_request_id: null, replies: [], message: messageOf(error) };
      }
      return send(service, calls, { explain, obstacle });
    },
  };
}

async function send(
  service: Service,
  calls: Call[],
  { explain, obstacle }: { explain: ExplainRefusal; obstacle?: () => string | undefined },
): Promise<Receipt> {
  const replies: Receipt["replies"] = [];
  for (const [done, call] of calls.entries()) {
    const progress = done === 0 ? "" : ` ${done} of ${calls.length} calls had been accepted.`;
    const stop = done === 0 ? undefined : obstacle?.();
    if (stop !== undefined)
      return { execution: "unknown", provider_request_id: null, replies, message: stop + progress };
    // The write may have landed before a time-out, so a second one could apply twice. The read-back decides.
    const reply = await exchange(service, "write", call);
    replies.push({ status: reply.status, body: excerptOf(reply.body) });
    if (succeeded(reply)) continue;

    const explained = explain(reply);
    const wroteNothing = explained !== undefined || isClientError(reply);
    return {
      execution: wroteNothing && done === 0 ? "refused" : "unknown",
      provider_request_id: errorIdOf(reply),
      replies,
      message: (explained ?? describeFailure(service, "write", reply)) + progress,
    };
  }
  return { execution: "accepted", provider_request_id: null, replies };
}

function isClientError({ status }: Reply): boolean {
  return status !== null && status >= 400 && status < 500 && status !== 408;
}

function errorIdOf(reply: Reply): string | null {
  const json = jsonOf(reply);
  return fits(ServiceError, json) && json.id ? excerptOf(json.id, MAX_ID_LENGTH) : null;
}
