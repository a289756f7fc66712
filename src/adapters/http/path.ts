import { CannotTell } from "../../domain/cannot-tell.ts";

/** A template tag that encodes each value, so that a name cannot reach another route. */
export function route(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw({ raw: parts }, ...values.map(encoded));
}

function encoded(value: string | number): string {
  if (value === "." || value === "..") throw new CannotTell(`"${value}" cannot be a name in a provider's address.`);
  return encodeURIComponent(value);
}
