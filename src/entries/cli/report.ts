import { writeFile } from "node:fs/promises";
import { resolve } from "node:path";
import { gatherReport } from "../../pipeline/report.ts";
import type { CompareOptions } from "../../runtime/comparison/comparison.ts";
import { code, rich } from "../../views/page.ts";
import { reportPage } from "../../views/report/report.ts";
import type { Console } from "./console.ts";
import { compareFiles, refusedEnding } from "./outcomes.ts";

interface ReportOptions {
  patterns: string[];
  sinceMs?: number;
  /** Standard output without it. */
  output?: string;
  outcomes?: string[];
  comparing: CompareOptions;
}

export function runReport(console: Console, { output, outcomes, comparing, ...scope }: ReportOptions): Promise<void> {
  return console.run(async (ports) => {
    const compared = outcomes && (await compareFiles(console.host, outcomes, comparing));
    if (compared?.ok === false) return refusedEnding(compared.findings);
    const data = { ...(await gatherReport(ports, scope)), comparison: compared?.report };
    if (output === undefined && !console.json) return console.stream([reportPage(data)]);
    if (output !== undefined) await writeFile(resolve(console.terminal.cwd, output), reportPage(data));
    return {
      exit: 0,
      json: { ...data, file: output },
      blocks: () => [{ paragraph: rich`Wrote ${code(output ?? "")}.` }],
    };
  });
}
