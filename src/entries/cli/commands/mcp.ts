import type { Command } from "commander";
import { command, type Console } from "../console.ts";

export function addMcp(program: Command, console: Console): void {
  command(program, "mcp", {
    summary: "serve an agent on stdio: read flags, propose what its policy allows, and follow requests",
    example: "flagwright mcp\nflagwright mcp --repository acme/flags --as 'release-agent[bot]'",
  })
    .option("--as <identity>", "the proposer (default: FLAGWRIGHT_PROPOSER, or the policy's only agent)")
    .action(async ({ as }: { as?: string }) => {
      const { serveMcp } = await import("../../mcp/server.ts");
      await serveMcp(console.host, { repository: console.repository, as });
    });
}
