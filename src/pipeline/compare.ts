import { messageOf } from "../domain/cannot-tell.ts";
import { choose } from "../domain/document/conform.ts";
import { parseJson } from "../domain/document/json.ts";
import { lineBatches } from "../domain/document/lines.ts";
import { counted, place, wholeFile, type Finding, type Problem } from "../domain/finding.ts";
import { canonicalMoment } from "../domain/time.ts";
import { startComparison, type CompareOptions, type ComparisonReport } from "../runtime/comparison/comparison.ts";
import type { Outcome } from "../runtime/conversation/outcome.ts";
import { outcomeParser } from "../runtime/parse/outcome.ts";
import { isRecord } from "../runtime/record.ts";
import { pacer } from "./pacer.ts";
import type { Ports } from "./ports/index.ts";

export interface OutcomesFile {
  name: string;
  chunks(): AsyncIterable<Uint8Array>;
}

export type Compared = { ok: true; report: ComparisonReport } | { ok: false; findings: Finding[] };

const MAX_FINDINGS = 20;
const ONE_A_LINE = "Write one whole outcome on each line, as JSON.stringify(conversationOutcome(conversation)) does.";

/** One bad line refuses the whole comparison, since lines that are lost are rarely lost evenly. */
export async function compareOutcomes(
  ports: Pick<Ports, "clock" | "progress">,
  files: readonly OutcomesFile[],
  options: CompareOptions,
): Promise<Compared> {
  const [comparison, parse, pace] = [startComparison(options), outcomeParser(), pacer(ports)];
  const findings: Finding[] = [];
  let last: Outcome | undefined;
  for (const file of files) {
    for await (const batch of lineBatches(file.name, file.chunks())) {
      if ("findings" in batch) return { ok: false, findings: [...findings, ...batch.findings] };
      let number = batch.first - 1;
      for (const line of batch.lines) {
        number++;
        // This also drops the byte order mark of a file that was appended to another.
        const text = line.trim();
        if (text === "") continue;
        try {
          comparison.add((last = parse(withStandardTimes(JSON.parse(text)))));
        } catch (error) {
          findings.push({ ...findingFor(file.name, text, error), line: number });
          if (isOtherLayout(text, last) || findings.length === MAX_FINDINGS) return { ok: false, findings };
        }
      }
      pace(`Read ${counted(number, "line")} of ${file.name}.`);
    }
  }
  if (findings.length > 0) return { ok: false, findings };
  const report = comparison.report();
  report.flags.sort((one, other) => (one.flag < other.flag ? -1 : 1));
  const problem = nothingToCompare(report, options, last);
  return problem ? { ok: false, findings: place(wholeFile(files[0]?.name ?? ""), [problem]) } : { ok: true, report };
}

/** Databases and other languages also write a space before the time, and an offset as +00 or +0000. */
function withStandardTimes(value: unknown): unknown {
  if (!isRecord(value)) return value;
  if (isOdd(value.decidedAt)) value.decidedAt = canonicalMoment(value.decidedAt) ?? value.decidedAt;
  if (isOdd(value.closedAt)) value.closedAt = canonicalMoment(value.closedAt) ?? value.closedAt;
  return value;
}

function isOdd(time: unknown): time is string {
  return typeof time === "string" && !(time[10] === "T" && (time[time.length - 1] === "Z" || time.at(-3) === ":"));
}

/** In a list, or in objects spread over lines, every line would be at fault. */
function isOtherLayout(text: string, last: Outcome | undefined): boolean {
  return last === undefined && (text.startsWith("[") || text === "{");
}

function findingFor(file: string, text: string, error: unknown): Omit<Finding, "line"> {
  const at = { file, column: 1 };
  if (isOtherLayout(text, undefined)) {
    const [what, filter] = text === "{" ? ["An object is spread over lines", "."] : ["This is a JSON list", "'.[]'"];
    const fix = `Make it JSON Lines, one outcome a line: jq -c ${filter} FILE`;
    return { ...at, code: "not-json-lines", message: `${what}.`, fix };
  }
  if (error instanceof SyntaxError) {
    const parsed = parseJson(file, text);
    const column = parsed.ok ? 1 : (parsed.findings[0]?.column ?? 1);
    return { file, column, code: "invalid-json", message: "The line is not one whole JSON object.", fix: ONE_A_LINE };
  }
  const [, repeated, keep] = /^(.* came before\.) (.*)$/s.exec(messageOf(error)) ?? [];
  if (repeated && keep) return { ...at, code: "repeated-conversation", message: repeated, fix: keep };
  const fix = "Write it as conversationOutcome does. Its schema is flagwright/schemas/outcome.schema.json.";
  return { ...at, code: "invalid-outcome", message: messageOf(error), fix };
}

function nothingToCompare(report: ComparisonReport, { flag }: CompareOptions, last?: Outcome): Problem | undefined {
  if (last === undefined) return { code: "no-outcomes", message: "There is no outcome in it.", fix: ONE_A_LINE };
  if (flag === undefined || report.flags[0]?.absent !== report.conversations) return undefined;
  const known = Object.keys(last.flags).slice(0, 20);
  const fix = known.length === 0 ? "Leave out --flag." : choose(flag, known);
  return { code: "unknown-flag", message: `No outcome has the flag ${flag}.`, fix };
}
