import type { Request } from "./envelope.ts";

/** A guess from the envelope alone, which only picks what to look at first. `decide` has the last word. */
export function maySwitchOff({ expected, requested }: Request): boolean {
  const { rule, allowlist, exclude, prerequisites, live_conversations } = requested;
  return (
    requested.value === false ||
    (requested.percentage ?? Infinity) < (expected.percentage ?? 0) ||
    live_conversations !== undefined ||
    (expected.revision !== null && [rule, allowlist, exclude, prerequisites].some((part) => part !== undefined))
  );
}
