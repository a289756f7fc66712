/** A GitHub login, or with plain git an email address. Compared without regard to case. */
export interface Person {
  id: string;
  bot: boolean;
}

/** Something a person did that may count as an approval. `at` is the server's time of the person's own act. */
export interface Act {
  kind: "merge" | "auto_merge" | "merge_queue" | "review";
  by: Person;
  at: string;
}

export interface Acts {
  /** The merge, if there was one, and each person's standing approving review. */
  acts: Act[];
  /** The server's time of the last push. Absent when no act but a direct merge needs it, or when it is not known. */
  lastPushAt?: string;
}

/** Stands for the author in a check on the proposer's machine, which then passes what any proposer may ask. */
export const UNKNOWN_AUTHOR = "(unknown)";

/** Where only the name can tell a bot. */
export function personNamed(id = UNKNOWN_AUTHOR): Person {
  return { id, bot: id.includes("[bot]") };
}

export function sameId(one: string, other: string): boolean {
  return one.toLowerCase() === other.toLowerCase();
}
