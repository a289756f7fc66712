import { InvalidArgumentError, Option, type Command } from "commander";
import { choose } from "../../../domain/document/conform.ts";
import { ENTRY_STATUSES, type EntryFilter } from "../../../domain/ledger/search.ts";
import { canonicalMoment, deadlineMs } from "../../../domain/time.ts";
import { fullPattern } from "../../../pipeline/get.ts";
import type { LogFormat } from "../../../views/audit-log.ts";
import { command, timeArgument, type Console } from "../console.ts";

type LogOptions = Omit<EntryFilter, "statuses" | "sinceMs" | "untilMs"> & {
  status?: string[];
  since?: number;
  until?: number;
  last?: number;
  format: LogFormat;
};

const FORMATS: LogFormat[] = ["table", "json", "jsonl", "csv"];

export function addAudit(program: Command, console: Console): void {
  const audit = command(program, "audit", {
    summary: "read and verify the ledger; needs no secret, and works offline",
    example: "flagwright audit verify\nflagwright audit log --incident INC-2210",
  });
  const endings = () => import("../audit.ts");

  command(audit, "verify", {
    summary: "check the signature, the chain, and that nothing is missing",
    example: "flagwright audit verify --head 7d41e0c2…",
  })
    .option("--head <hash>", "an entry's hash that you noted earlier, to catch a cut-off tail", hashArgument)
    .action(({ head }: { head?: string }) => console.run(async (ports) => (await endings()).verifyEnding(ports, head)));

  command(audit, "log", {
    summary: "list the ledger's entries, oldest first",
    example: [
      "flagwright audit log --flag express_pay --last 10",
      "flagwright audit log --status rejected,stale --since 2027-03-01 --format csv > refusals.csv",
    ].join("\n"),
  })
    .option("--flag <pattern>", "a name, project/environment, or project/environment/name, with *", patternArgument)
    .option("--request <id>", "the entries of this request")
    .option("--parent <id>", "the rollbacks of this request")
    .option("--incident <id>", "by correlation id")
    .option("--proposer <who>", "an identity, or its name in the policy")
    .option("--approver <who>", "a login, or with plain git an email address")
    .option("--session <id>", "the session that the agent stated")
    .option("--status <statuses>", "separated by commas; also attempt, repeat, drift, restore, …", statusesArgument)
    .option("--since <time>", "from this time or day", timeArgument)
    .option("--until <time>", "up to this time, or through this day", endArgument)
    .option("--last <count>", "only the newest", countArgument)
    .addOption(new Option("--format <format>").choices(FORMATS).default("table"))
    .action(({ status, since, until, last, format, ...rest }: LogOptions) =>
      console.run(async (ports) => {
        const filter = { ...rest, statuses: status, sinceMs: since, untilMs: until };
        const options = { filter, last, format: console.json ? "json" : format, paint: console.paint } as const;
        return console.stream(await (await endings()).logOutput(ports, options));
      }),
    );

  command(audit, "explain", {
    summary: "tell one change's story, with its rollbacks",
    example: "flagwright audit explain ffchg_01JH2M7T9XQ4",
  })
    .argument("<id>", "the request id of the change, or of a rollback of it")
    .action((id: string) => console.run(async (ports) => (await endings()).explainEnding(ports, id)));
}

function hashArgument(text: string): string {
  const hash = text.trim().replace(/^sha256:/, "");
  if (!/^[0-9a-f]{64}$/i.test(hash)) throw new InvalidArgumentError("Give the whole hash: 64 hexadecimal digits.");
  return hash;
}

function patternArgument(text: string): string {
  return text.includes("/") ? fullPattern(text) : text;
}

function statusesArgument(text: string, earlier: string[] = []): string[] {
  const statuses = text.split(",").map((each) => each.trim());
  const unknown = statuses.find((each) => !ENTRY_STATUSES.some((known) => known === each));
  if (unknown !== undefined) throw new InvalidArgumentError(choose(unknown, ENTRY_STATUSES));
  return [...earlier, ...statuses];
}

/** The first millisecond after the day, or after the second. */
function endArgument(text: string): number {
  const startMs = timeArgument(text);
  return canonicalMoment(text)?.includes("T") ? Math.floor(startMs / 1000) * 1000 + 1000 : deadlineMs(text);
}

function countArgument(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Write a whole number, 1 or more.");
  return Number(text);
}
