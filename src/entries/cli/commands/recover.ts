import { Option, type Command } from "commander";
import { CannotTell } from "../../../domain/cannot-tell.ts";
import type { RecoveryOptions } from "../../../setup/recovery.ts";
import { command, type Console } from "../console.ts";

const EXAMPLE = `flagwright recover --reason "The branch was deleted"    # or rewound: finds the newest signed copy in this clone
flagwright recover --add-key                            # a spare key: merge it, and ship it with applications
flagwright recover --key FILE --reason "Rotation"       # sign with the spare; also when the key is lost
flagwright recover --key FILE --from COMMIT --reason "The key leaked"    # from the last commit that you trust`;

export function addRecover(program: Command, console: Console): void {
  command(program, "recover", {
    summary: "continue a rewound or deleted ledger, or change its key; see docs/recovery.md",
    example: EXAMPLE,
  })
    .option("--reason <text>", "what happened, for the ledger")
    .option(
      "--from <commit>",
      "the ledger commit to continue from (default: the newest signed one that this clone has)",
    )
    .option("--key <file>", "sign with this spare key from now on, and retire those before it")
    .option("--accept-loss", "go on although entries are missing or a switch-off may be undone")
    .option("--dry-run", "show what would be recorded, and write nothing")
    .addOption(
      new Option("--add-key", "only make a spare key, and list its public half").conflicts([
        "reason",
        "from",
        "key",
        "acceptLoss",
        "dryRun",
      ]),
    )
    .action(async ({ addKey, reason: given, ...options }: Partial<RecoveryOptions> & { addKey?: true }) => {
      console.assertInClone("recover");
      const { recoverHere, recoveryBlocks, spareKeyBlocks } = await import("../../../setup/recovery.ts");
      const { addSpareKey } = await import("../../../setup/spare-keys.ts");
      await console.run(async (ports) => {
        if (addKey) {
          const spare = await addSpareKey(ports.clone);
          return { exit: 0, json: spare, blocks: () => spareKeyBlocks(spare) };
        }
        const reason = given ?? (options.dryRun ? "A dry run" : "");
        if (!reason.trim()) throw new CannotTell('Say what happened, as in: --reason "The branch was deleted"');
        const report = await recoverHere(ports, { ...options, reason }, console.terminal.cwd);
        return { exit: report.status === "refused" ? 1 : 0, json: report, blocks: () => recoveryBlocks(report) };
      });
    });
}
