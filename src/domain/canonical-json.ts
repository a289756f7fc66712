import { hash } from "node:crypto";
import { canonicalText } from "../runtime/canonical.ts";

/** Deeper than any envelope or entry that passes its own limit, and far from overflowing the stack. */
const MAX_DEPTH = 200;
const LONE_SURROGATE = /\p{Surrogate}/u;

/**
 * RFC 8785 canonical JSON. Throws on what has no such form: a lone surrogate, or nesting past the limit. Properties
 * that are `undefined` are left out.
 */
export function canonicalJson(value: unknown): string {
  assertCanonical(value, 0);
  return canonicalText(value);
}

export function sha256(text: string | Uint8Array): string {
  return hash("sha256", text);
}

export function digestOf(value: unknown): string {
  return `sha256:${sha256(canonicalJson(value))}`;
}

/** Whether two values have the same canonical JSON. Most share most of their parts, so this writes none of it. */
export function sameJson(one: unknown, other: unknown): boolean {
  if (!isContainer(one) || !isContainer(other)) return (one ?? null) === (other ?? null);
  if (one === other) return true;
  if (Array.isArray(one) || Array.isArray(other)) {
    const alike = Array.isArray(one) && Array.isArray(other) && one.length === other.length;
    return alike && one.every((item, index) => sameJson(item, other[index]));
  }
  let unmatched = 0;
  for (const key of Object.keys(one)) {
    if (one[key] === undefined) continue;
    if (!Object.hasOwn(other, key) || other[key] === undefined || !sameJson(one[key], other[key])) return false;
    unmatched--;
  }
  for (const key of Object.keys(other)) if (other[key] !== undefined) unmatched++;
  return unmatched === 0;
}

function isContainer(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}

export function hasLoneSurrogate(text: string): boolean {
  return LONE_SURROGATE.test(text);
}

/** A copy in which each lone surrogate is U+FFFD. They are the only surrogates that `JSON.stringify` escapes. */
export function wellFormed<Value>(value: Value): Value {
  const text = JSON.stringify(value).replace(/\\(?:ud[89a-f]..|.)/g, (escape) =>
    escape.length > 2 ? "\uFFFD" : escape,
  );
  return JSON.parse(text) as Value;
}

function assertCanonical(value: unknown, depth: number): void {
  if (typeof value === "string" && hasLoneSurrogate(value)) throw new RangeError("A string has a lone surrogate.");
  if (!isContainer(value)) return;
  if (depth > MAX_DEPTH) throw new RangeError(`JSON is nested more than ${MAX_DEPTH} deep.`);
  for (const key of Object.keys(value)) {
    assertCanonical(key, depth);
    assertCanonical(value[key], depth + 1);
  }
}
