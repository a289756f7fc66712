import { createHash } from "node:crypto";
import { canonicalize } from "json-canonicalize";

/** Deeper than any envelope or entry that passes its own limit, and far from overflowing the stack. */
const MAX_DEPTH = 200;
const LONE_SURROGATE = /\p{Surrogate}/u;

/**
 * RFC 8785 canonical JSON. Throws on what has no such form: a lone surrogate, or nesting past the limit. Properties
 * that are `undefined` are left out.
 */
export function canonicalJson(value: unknown): string {
  return holdsToJsonKey(value, 0) ? aroundToJsonKeys(value) : canonicalize(value);
}

export function sha256(text: string | Uint8Array): string {
  return createHash("sha256").update(text).digest("hex");
}

export function digestOf(value: unknown): string {
  return `sha256:${sha256(canonicalJson(value))}`;
}

export function sameJson(one: unknown, other: unknown): boolean {
  return one === other || canonicalJson(one ?? null) === canonicalJson(other ?? null);
}

export function hasLoneSurrogate(text: string): boolean {
  return LONE_SURROGATE.test(text);
}

function holdsToJsonKey(value: unknown, depth: number): boolean {
  if (typeof value === "string" && hasLoneSurrogate(value)) throw new RangeError("A string has a lone surrogate.");
  if (typeof value !== "object" || value === null) return false;
  if (depth > MAX_DEPTH) throw new RangeError(`JSON is nested more than ${MAX_DEPTH} deep.`);
  let found = false;
  for (const [key, child] of Object.entries(value)) {
    holdsToJsonKey(key, depth);
    found = holdsToJsonKey(child, depth + 1) || key === "toJSON" || found;
  }
  return found;
}

// json-canonicalize takes a key named `toJSON` for the method, and leaves that object unsorted.
function aroundToJsonKeys(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonicalJson).join(",")}]`;
  const members = Object.entries(value ?? {})
    .filter(([, child]) => child !== undefined)
    .sort(([one], [other]) => (one < other ? -1 : 1))
    .map(([key, child]) => `${JSON.stringify(key)}:${canonicalJson(child)}`);
  return `{${members.join(",")}}`;
}
