import { InvalidArgumentError, type Command } from "commander";
import { CannotTell } from "../../../domain/cannot-tell.ts";
import { authorIn } from "../../proposer.ts";
import { command, type Console } from "../console.ts";

interface RevokeOptions {
  proposer?: string[];
  session?: string[];
  request?: string[];
  reason?: string;
}

export function addRevoke(program: Command, console: Console): void {
  command(program, "revoke", {
    summary: "close the open pull requests of a proposer, a session or a request, and open the policy change",
    example: 'flagwright revoke --proposer release-agent --reason "INC-2210: it is looping"',
  })
    .option(
      "--proposer <who...>",
      "an identity, or its name in the policy; binds even an agent that does not cooperate",
      ids,
    )
    .option("--session <id...>", "a session, which is only the agent's own word", ids)
    .option("--request <id...>", "a request id", ids)
    .option("--reason <text>", "for the pull requests")
    .action(async ({ proposer = [], session = [], request = [], reason }: RevokeOptions) => {
      if (proposer.length + session.length + request.length === 0)
        throw new CannotTell("Say what to revoke: --proposer, --session or --request.");
      const [{ revoke }, { caveatFor, revocationBlocks }] = await Promise.all([
        import("../../../pipeline/revoke.ts"),
        import("../../../views/revocation.ts"),
      ]);
      await console.run(async (ports) => {
        const revoked = { proposers: proposer, sessions: session, requests: request };
        const done = await revoke(ports, { revoked, reason, author: authorIn(ports) });
        const { errors } = done;
        return {
          exit: errors.length > 0 ? 2 : 0,
          json: { ok: errors.length === 0, ...done, warning: caveatFor(revoked) },
          blocks: () => revocationBlocks(done, ports.repository.defaultBranch),
          errors,
        };
      });
    });
}

function ids(text: string, earlier: string[] = []): string[] {
  if (text.trim() === "" || text.length > 200) throw new InvalidArgumentError("Give 1 to 200 characters.");
  return [...new Set([...earlier, text.trim()])];
}
