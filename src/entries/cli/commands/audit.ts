import { InvalidArgumentError, type Command } from "commander";
import { verifyLedger, type VerifyReport } from "../../../pipeline/audit/verify.ts";
import { code, rich, strong, type Block } from "../../../views/page.ts";
import { findingBlocks } from "../../../views/terminal.ts";
import { command, type Console } from "../console.ts";

export function addAudit(program: Command, console: Console): void {
  const audit = command(program, "audit", {
    summary: "read and verify the ledger; needs no secret, and works offline",
    example: "flagwright audit verify",
  });

  command(audit, "verify", {
    summary: "check the signature, the chain, and that nothing is missing",
    example: "flagwright audit verify --head 7d41e0c2…",
  })
    .option("--head <hash>", "an entry's hash that you noted earlier, to catch a cut-off tail", hashArgument)
    .action(({ head }: { head?: string }) =>
      console.run(async (ports) => {
        const report = await verifyLedger(ports, { head });
        return { exit: report.ok ? 0 : 1, json: report, blocks: () => verifyBlocks(report) };
      }),
    );
}

function verifyBlocks({ ok, checks, findings, head }: VerifyReport): Block[] {
  return [
    {
      table: ["Check", "Result", "Detail"],
      rows: checks.map(({ name, result, detail }) => [[name], [result.replace("_", " ")], [detail]]),
    },
    ...findingBlocks(findings),
    {
      paragraph: ok
        ? rich`${strong("The ledger verifies.")} Its head is ${code(head)}.`
        : [strong("The ledger does not verify.")],
    },
  ];
}

function hashArgument(text: string): string {
  const hash = text.trim().replace(/^sha256:/, "");
  if (!/^[0-9a-f]{64}$/i.test(hash)) throw new InvalidArgumentError("Give the whole hash: 64 hexadecimal digits.");
  return hash;
}
