import { closeSync, openSync, readSync } from "node:fs";
import { resolve } from "node:path";
import { CannotTell, messageOf } from "../../domain/cannot-tell.ts";
import type { Finding } from "../../domain/finding.ts";
import { compareOutcomes, type Compared } from "../../pipeline/compare.ts";
import type { CompareOptions } from "../../runtime/comparison/comparison.ts";
import { comparisonBlocks } from "../../views/comparison.ts";
import { strong } from "../../views/page.ts";
import { findingBlocks } from "../../views/terminal.ts";
import type { Ending } from "../endings.ts";
import type { Host } from "../wiring.ts";

/** Small enough that its text is collected young. */
const CHUNK_BYTES = 96 * 1024;

/** Nothing else runs meanwhile, and a stream's trips to another thread would cost a tenth of the time. */
function* fileChunks(path: string): Generator<Uint8Array> {
  const [file, buffer] = [openSync(path, "r"), Buffer.alloc(CHUNK_BYTES)];
  try {
    for (let size = readSync(file, buffer); size > 0; size = readSync(file, buffer)) yield buffer.subarray(0, size);
  } finally {
    closeSync(file);
  }
}

/** `-` is standard input. */
export function compareFiles(host: Host, names: readonly string[], options: CompareOptions): Promise<Compared> {
  async function* chunksOf(name: string): AsyncGenerator<Uint8Array> {
    try {
      yield* name === "-" ? process.stdin : fileChunks(resolve(host.cwd, name));
    } catch (error) {
      throw new CannotTell(`${name} could not be read: ${messageOf(error)}`);
    }
  }
  const files = names.map((name) => ({ name: name === "-" ? "(stdin)" : name, chunks: () => chunksOf(name) }));
  return compareOutcomes(host, files, options);
}

export function refusedEnding(findings: Finding[]): Ending {
  const blocks = () => [...findingBlocks(findings), { paragraph: [strong("Nothing was compared.")] }];
  return { exit: 1, json: { ok: false, findings }, blocks };
}

export function comparedEnding(compared: Compared): Ending {
  if (!compared.ok) return refusedEnding(compared.findings);
  return { exit: 0, json: { ok: true, ...compared.report }, blocks: () => comparisonBlocks(compared.report) };
}
