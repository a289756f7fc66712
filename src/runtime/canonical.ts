import { isRecord } from "./record.ts";

/** RFC 8785 form, without the properties that are `undefined`. The runtime can take no library for it. */
export function canonicalText(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonicalText).join()}]`;
  if (!isRecord(value)) return JSON.stringify(value ?? null);
  let text = "";
  for (const key of Object.keys(value).sort())
    if (value[key] !== undefined) text += `${text && ","}${JSON.stringify(key)}:${canonicalText(value[key])}`;
  return `{${text}}`;
}

export function sameValue(one: unknown, other: unknown): boolean {
  return one === other || canonicalText(one) === canonicalText(other);
}
