import type { Entry } from "../domain/ledger/entry.ts";
import { rowOf } from "./audit-entry.ts";
import { jsonOutput, visible, withoutCommands } from "./escape.ts";
import type { Block } from "./page.ts";
import { terminal, type Paint } from "./terminal.ts";

export type LogFormat = "table" | "json" | "jsonl" | "csv";

type Batches = AsyncIterable<Entry[]>;

/** Columns are fitted to this many rows at a time, so that a long log needs no more memory than a short one. */
const ROWS_A_TABLE = 1000;
const CSV_COLUMNS = [
  "seq",
  "at",
  "status",
  "flag",
  "operation",
  "change",
  "revision",
  "request_id",
  "parent_request_id",
  "correlation_id",
  "proposer",
  "session",
  "approvers",
  "approved_at",
  "pull_request",
  "merged",
  "reason",
  "findings",
  "hash",
] as const;

/** The log's text, piece by piece. */
export function logText(batches: Batches, format: LogFormat, paint: Paint): AsyncIterable<string> {
  return { table: tables, json, jsonl, csv }[format](batches, paint);
}

async function* tables(batches: Batches, paint: Paint): AsyncGenerator<string> {
  let [rows, gap]: [string[][], string] = [[], ""];
  const table = (): Block => ({
    table: ["Entry", "Time (UTC)", "Status", "Flag", "Change", "Proposer", "Approver", "Request"],
    rows: rows.map((cells) => cells.map((cell) => [cell.length > 100 ? `${cell.slice(0, 99)}…` : cell])),
  });
  for await (const entries of batches) {
    for (const { seq, at, status, flag, change, proposer, approvers, request_id } of entries.map(rowOf))
      rows.push([seq, at.slice(0, 19).replace("T", " "), status, flag, change, proposer, approvers, request_id]);
    if (rows.length < ROWS_A_TABLE) continue;
    yield gap + terminal([table()], paint);
    [rows, gap] = [[], "\n"];
  }
  if (rows.length > 0) yield gap + terminal([table()], paint);
  else if (gap === "") yield "No entry matches.\n";
}

async function* json(batches: Batches): AsyncGenerator<string> {
  let separator = "";
  yield '{"entries":[';
  for await (const entries of batches) {
    yield `${separator}\n${entries.map((entry) => jsonOutput(entry)).join(",\n")}`;
    separator = ",";
  }
  yield "\n]}\n";
}

async function* jsonl(batches: Batches): AsyncGenerator<string> {
  for await (const entries of batches) yield entries.map((entry) => `${jsonOutput(entry)}\n`).join("");
}

async function* csv(batches: Batches): AsyncGenerator<string> {
  yield `${CSV_COLUMNS.join(",")}\r\n`;
  for await (const entries of batches) {
    const lines = entries.map(rowOf).map((row) => `${CSV_COLUMNS.map((name) => csvCell(row[name])).join(",")}\r\n`);
    yield withoutCommands(lines.join(""));
  }
}

/** A spreadsheet runs a cell that starts with one of these, and in some locales a semicolon starts a new cell. */
const FORMULA = /(?<=^|;)(?=[\s"]*[=+\-@＝＋－＠])/g;

function csvCell(text: string): string {
  const inert = visible(text).replace(FORMULA, "'");
  return /[",;]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}
