import { listed, type Finding } from "../domain/finding.ts";
import { code, rich, strong, type Block, type Rich } from "./page.ts";
import { findingBlocks } from "./terminal.ts";

export interface Check {
  name: "signature" | "chain" | "completeness" | "tail";
  result: "ok" | "failed" | "not_checked";
  detail: string;
}

export interface VerifyReport {
  ok: boolean;
  entries: number;
  head: string;
  checks: Check[];
  findings: Finding[];
}

export function verifyBlocks(report: VerifyReport): Block[] {
  const rows = report.checks.map(({ name, result, detail }) => [[name], [result.replace("_", " ")], [detail]]);
  return [
    { table: ["Check", "Result", "Detail"], rows },
    ...findingBlocks(report.findings),
    { paragraph: verdictOf(report) },
  ];
}

function verdictOf({ ok, checks, findings, head }: VerifyReport): Rich {
  const unchecked = checks.filter(({ result }) => result === "not_checked").map(({ name }) => name);
  const caveat = unchecked.length === 0 ? "" : ` Not checked: ${listed(unchecked, "and")}.`;
  if (ok) return rich`${strong("The ledger verifies.")}${caveat} Its head is ${code(head)}.`;
  const behind = findings.every((finding) => finding.code === "not-applied");
  return [strong(behind ? "The ledger is intact, but behind the default branch." : "The ledger does not verify.")];
}
