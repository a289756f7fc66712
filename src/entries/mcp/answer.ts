import type { CallToolResult } from "@modelcontextprotocol/server";
import { messageOf } from "../../domain/cannot-tell.ts";
import { redact } from "../../domain/credentials.ts";
import { jsonOutput } from "../../views/escape.ts";
import { secretsIn, withPorts, type Host, type Location, type Wired } from "../wiring.ts";

/** Runs one call of a tool. `ok: false` in what it gives marks the call as failed. */
export type Answer = (work: (ports: Wired) => Promise<object>) => Promise<CallToolResult>;

/** Each call gets ports of its own, and so the live policy. Calls may overlap. */
export function answerer(host: Host, location: Location): Answer {
  return async (work) => {
    const json = await withPorts(host, location, work).catch((error: unknown) => ({
      ok: false,
      error: redact(messageOf(error), secretsIn(host.env)),
    }));
    return {
      content: [{ type: "text", text: jsonOutput(json) }],
      structuredContent: { ...json },
      isError: "ok" in json && json.ok === false,
    };
  };
}
