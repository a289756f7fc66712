/// <reference lib="esnext.disposable" />
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { PACKAGE_ROOT } from "./machine.ts";

interface Launch {
  cwd: string;
  env: NodeJS.ProcessEnv;
  args?: string[];
  /** Holds the server's clock at this time. */
  nowMs?: number;
}

/** The official client, on the built `flagwright mcp`. `call` gives a tool's JSON, with `isError` and `text` beside it. */
export async function connectMcp({ cwd, env, args = [], nowMs }: Launch) {
  const clock = nowMs === undefined ? [] : ["--import", `data:text/javascript,Date.now=()=>${nowMs}`];
  const client = new Client({ name: "test", version: "1" });
  await client.connect(
    new StdioClientTransport({
      command: process.execPath,
      args: [...clock, join(PACKAGE_ROOT, "dist/cli/main.js"), "mcp", ...args],
      cwd,
      env: env as Record<string, string>,
      stderr: "ignore",
    }),
  );
  return {
    client,
    toolNames: async () => (await client.listTools()).tools.map(({ name }) => name),
    async call(name: string, given: Record<string, unknown> = {}): Promise<any> {
      const { isError, content, structuredContent } = await client.callTool({ name, arguments: given });
      return { isError, text: (content as { text: string }[])[0]?.text, ...(structuredContent as object) };
    },
    [Symbol.asyncDispose]: () => client.close(),
  };
}
