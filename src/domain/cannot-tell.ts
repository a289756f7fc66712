/**
 * Something needed could not be read or done. It is neither a pass nor a refusal. The message names the cause and the
 * fix, is shown to people, and never holds a credential.
 */
export class CannotTell extends Error {
  override name = "CannotTell";
}

/** A head that has been replaced, or shares no history with the default branch. Asking again does not help. */
export class NoForkPoint extends CannotTell {}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
