import type { Finding, Position, Source } from "../finding.ts";
import { TOP, wholeFile } from "../finding.ts";

export type Parsed<T> = { ok: true; value: T; source: Source } | { ok: false; findings: Finding[] };

export function unreadable(file: string, problem: Omit<Finding, "file" | keyof Position>, at = TOP): Parsed<never> {
  return { ok: false, findings: [{ ...problem, file, line: at.line, column: at.column }] };
}

const STRICT_UTF8 = new TextDecoder("utf-8", { fatal: true });

/** Bytes as UTF-8, without a byte order mark. */
export function decoded(file: string, bytes: Uint8Array): Parsed<string> {
  try {
    return { ok: true, value: STRICT_UTF8.decode(bytes), source: wholeFile(file) };
  } catch {
    return unreadable(file, { code: "not-utf8", message: "The file is not UTF-8 text.", fix: "Save it as UTF-8." });
  }
}

/** Parses a whole file's bytes. */
export function fromText<T>(file: string, bytes: Uint8Array, parse: (text: string) => Parsed<T>): Parsed<T> {
  const read = decoded(file, bytes);
  if (!read.ok) return read;
  const text = read.value;
  if (text.trim() === "") return unreadable(file, EMPTY);
  const parsed = parse(text);
  return parsed.ok ? parsed : (pasteFault(file, text, parsed.findings[0]) ?? parsed);
}

const EMPTY = { code: "empty-file", message: "The file is empty.", fix: "Write its content, or delete it." };

/** What text picks up on its way from a chat or a web page. A parser reports only the symptom. */
const PASTE_FAULTS = [
  { sign: /^\s*```/, message: "This line is a Markdown code fence.", fix: "Remove it, and the one that closes it." },
  { sign: /(^|[:,-])\s*\u00a0/, message: "This line has a no-break space.", fix: "Type an ordinary space there." },
];

function pasteFault(file: string, text: string, first: Finding | undefined): Parsed<never> | undefined {
  if (first?.code !== "invalid-json" && first?.code !== "invalid-yaml") return undefined;
  const line = text.split("\n")[first.line - 1] ?? "";
  const fault = PASTE_FAULTS.find(({ sign }) => sign.test(line));
  return fault && unreadable(file, { code: first.code, message: fault.message, fix: fault.fix }, first);
}
