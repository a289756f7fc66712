import type { Finding } from "../finding.ts";
import { decoded, unreadable, type Parsed } from "./text.ts";

const MAX_LINE_BYTES = 4 * 1024 * 1024;
const NEWLINE = 10;

/** A text file of any length, as batches of whole lines. It ends at the first batch that cannot be read. */
export async function* lineBatches(
  file: string,
  chunks: AsyncIterable<Uint8Array>,
): AsyncGenerator<{ first: number; lines: string[] } | { findings: Finding[] }, void, void> {
  let first = 1;
  for await (const bytes of wholeLines(chunks)) {
    const read = bytes === "too-long" ? tooLong(file, first) : decoded(file, bytes);
    if (!read.ok) return yield read;
    const lines = linesOf(read.value);
    yield { first, lines };
    first += lines.length;
  }
}

async function* wholeLines(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array | "too-long", void, void> {
  let rest: Uint8Array = new Uint8Array();
  for await (const chunk of chunks) {
    const end = chunk.lastIndexOf(NEWLINE) + 1;
    if (end > 0) yield Buffer.concat([rest, chunk.subarray(0, end)]);
    // A copy, since the reader may fill the same chunk again.
    rest = Buffer.concat(end > 0 ? [chunk.subarray(end)] : [rest, chunk]);
    if (rest.length > MAX_LINE_BYTES) return yield "too-long";
  }
  if (rest.length > 0) yield rest;
}

function linesOf(text: string): string[] {
  const lines = text.split(text.includes("\r") ? /\r*\n|\r/ : "\n");
  if (lines.at(-1) === "") lines.pop();
  return lines;
}

function tooLong(file: string, line: number): Parsed<never> {
  const problem = { code: "too-large", message: "The line is longer than 4 MiB.", fix: "Write one record a line." };
  return unreadable(file, problem, { line, column: 1 });
}
