import type { Finding, Position, Source } from "../finding.ts";
import { TOP } from "../finding.ts";

export type Parsed<T> = { ok: true; value: T; source: Source } | { ok: false; findings: Finding[] };

export function unreadable(file: string, problem: Omit<Finding, "file" | keyof Position>, at = TOP): Parsed<never> {
  return { ok: false, findings: [{ ...problem, file, line: at.line, column: at.column }] };
}

/** Parses a file's bytes as UTF-8, without its byte order mark. */
export function fromText<T>(file: string, bytes: Uint8Array, parse: (text: string) => Parsed<T>): Parsed<T> {
  let text: string;
  try {
    text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    return unreadable(file, { code: "not-utf8", message: "The file is not UTF-8 text.", fix: "Save it as UTF-8." });
  }
  return parse(text);
}
