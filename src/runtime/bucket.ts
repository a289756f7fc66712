export const BUCKETS = 100_000;

/** How many buckets a percentage takes. Rounded, because 1.005 × 1000 is not a whole number in floating point. */
export function bucketsIn(percentage: number): number {
  return Math.round(percentage * (BUCKETS / 100));
}

const encoder = new TextEncoder();
const scratch = new Uint8Array(1024);
const scratchView = new DataView(scratch.buffer);

/** The bucket, from 0 to 99,999, of an id for a flag. flagd's `fractional` gives the same. */
export function bucketOf(name: string, id: string): number {
  return Math.floor((hashOf(name + id) * BUCKETS) / 2 ** 32);
}

function hashOf(text: string): number {
  if (text.length * 3 <= scratch.length) return murmur3(scratchView, encoder.encodeInto(text, scratch).written);
  const bytes = encoder.encode(text);
  return murmur3(new DataView(bytes.buffer, bytes.byteOffset), bytes.length);
}

/** MurmurHash3, x86 32-bit, with seed 0. */
function murmur3(bytes: DataView, length: number): number {
  const tailStart = length & ~3;
  let hash = 0;
  for (let at = 0; at < tailStart; at += 4) {
    hash ^= scramble(bytes.getInt32(at, true));
    hash = (Math.imul((hash << 13) | (hash >>> 19), 5) + 0xe6546b64) | 0;
  }
  let tail = 0;
  for (let at = length - 1; at >= tailStart; at--) tail = (tail << 8) | bytes.getUint8(at);
  hash ^= scramble(tail) ^ length;
  hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return (hash ^ (hash >>> 16)) >>> 0;
}

function scramble(block: number): number {
  const mixed = Math.imul(block, 0xcc9e2d51);
  return Math.imul((mixed << 15) | (mixed >>> 17), 0x1b873593);
}
