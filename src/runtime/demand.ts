/** Throws a TypeError for a caller's mistake. */
export function demand(condition: unknown, message: string): asserts condition {
  if (!condition) throw new TypeError(message);
}
