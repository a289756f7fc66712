import { createHash } from "node:crypto";
import type { Finding } from "../finding.ts";
import { NO_HASH } from "./entry.ts";
import { segmentPath } from "./layout.ts";

const NEWLINE = 10;
const HASH_KEY = '"hash":"';
const MEMBER_LENGTH = HASH_KEY.length + 64 + '",'.length;

/**
 * Checks the stored bytes, segment by segment, without parsing them. A line is canonical JSON, so cutting its `hash`
 * member out leaves exactly what was hashed.
 */
export class ChainVerifier {
  seq = 0;
  hash = NO_HASH;
  /** The first break. Nothing after it can be placed. */
  broken: Omit<Finding, "fix"> | undefined;
  readonly #visit: (hash: string, line: string) => void;

  /** `visit` gets each sound line, with one character for each byte. */
  constructor(visit: (hash: string, line: string) => void) {
    this.#visit = visit;
  }

  segment(file: string, content: Uint8Array): void {
    const bytes = Buffer.from(content.buffer, content.byteOffset, content.length);
    for (let [start, line] = [0, 1]; start < bytes.length && this.broken === undefined; line++) {
      const newline = bytes.indexOf(NEWLINE, start);
      const end = newline < 0 ? bytes.length : newline;
      // A line at a time, since a segment's text would be large enough to outlive the quick collections.
      const own = bytes.toString("latin1", start, end);
      const hash = hashOf(own, bytes, start);
      const message = this.#flaw(own, hash, file);
      if (message === undefined && hash !== undefined) {
        [this.seq, this.hash] = [this.seq + 1, hash];
        this.#visit(hash, own);
      } else {
        this.broken = { code: "chain-broken", message: message ?? "", file, line, column: 1 };
      }
      start = end + 1;
    }
  }

  #flaw(line: string, hash: string | undefined, file: string): string | undefined {
    const seq = this.seq + 1;
    if (hash === undefined) return `Entry ${seq} does not match its hash: it was edited.`;
    if (!line.includes(`"seq":${seq},`)) return `Entry ${seq} is not in its place: it was removed or moved.`;
    if (!line.includes(`"prev_hash":"${this.hash}"`))
      return `Entry ${seq} does not follow entry ${this.seq}: one of them was replaced.`;
    return file === segmentPath(seq) ? undefined : `Entry ${seq} belongs in ${segmentPath(seq)}.`;
  }
}

/** An envelope may have a key named `hash` too, but only the entry's own is the hash of the rest. */
function hashOf(line: string, bytes: Buffer, offset: number): string | undefined {
  for (let [at, tries] = [line.indexOf(HASH_KEY), 0]; at >= 0; at = line.indexOf(HASH_KEY, at + 1)) {
    // After a few misses, parsing is cheaper than hashing the line again for each.
    if (++tries === 4) at = line.indexOf(`${HASH_KEY}${parsedHash(line)}"`);
    const hash = createHash("sha256")
      .update(bytes.subarray(offset, offset + at))
      .update(bytes.subarray(offset + at + MEMBER_LENGTH, offset + line.length))
      .digest("hex");
    if (at >= 0 && line.startsWith(`${HASH_KEY}${hash}",`, at)) return hash;
    if (tries === 4) break;
  }
  return undefined;
}

function parsedHash(line: string): string {
  try {
    const entry: unknown = JSON.parse(line);
    return typeof entry === "object" && entry !== null && "hash" in entry ? String(entry.hash) : "";
  } catch {
    return "";
  }
}
