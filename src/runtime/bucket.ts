export const BUCKETS = 100_000;

/** How many buckets a percentage takes. Rounded, because 1.005 × 1000 is not a whole number in floating point. */
export function bucketsIn(percentage: number): number {
  return Math.round(percentage * (BUCKETS / 100));
}

/** A name's share of the hash: the state after its whole blocks, and its last four bytes. */
export interface Prefix {
  hash: number;
  last: number;
  length: number;
}

// Encoding costs more than hashing, so a name's prefix can be kept, and the last id stays encoded.
const encoder = new TextEncoder();
let buffer = new Uint8Array(256);
let view = new DataView(buffer.buffer);
let loaded: string | undefined;
let loadedLength = 0;

/** The bucket, from 0 to 99,999, by MurmurHash3 x86-32 with seed 0. flagd's `fractional` gives the same. */
export function bucketOf(name: string, id: string): number {
  return bucketAfter(prefixOf(name), id);
}

export function bucketAfter(prefix: Prefix, id: string): number {
  const end = 4 + load(id);
  const length = prefix.length + end - 4;
  view.setInt32(0, prefix.last, true);
  let hash = absorb(prefix.hash, 4 - (prefix.length & 3), end);
  hash ^= scramble(view.getInt32(end - (length & 3), true)) ^ length;
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return (((hash ^ (hash >>> 16)) >>> 0) * (BUCKETS / 2 ** 32)) | 0;
}

export function prefixOf(name: string): Prefix {
  const length = load(name);
  return { hash: absorb(0, 4, length + 4), last: view.getInt32(length, true), length };
}

/** Writes UTF-8 between two empty blocks: room for the end of a name, and zeros to fill the last block. */
function load(text: string): number {
  if (text !== loaded) {
    const padded = `\0\0\0\0${(loaded = text)}\0\0\0\0`;
    if (buffer.length < padded.length * 3) view = new DataView((buffer = new Uint8Array(padded.length * 3)).buffer);
    loadedLength = encoder.encodeInto(padded, buffer).written - 8;
  }
  return loadedLength;
}

function absorb(hash: number, from: number, to: number): number {
  for (let at = from; at + 4 <= to; at += 4) {
    hash ^= scramble(view.getInt32(at, true));
    hash = (Math.imul((hash << 13) | (hash >>> 19), 5) + 0xe6546b64) | 0;
  }
  return hash;
}

function scramble(block: number): number {
  const mixed = Math.imul(block, 0xcc9e2d51);
  return Math.imul((mixed << 15) | (mixed >>> 17), 0x1b873593);
}
