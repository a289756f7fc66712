import { CannotTell } from "../../domain/cannot-tell.ts";
import type { Commit } from "../../pipeline/ports/forge.ts";
import type { Activity } from "./activity.ts";

/** A move of the default branch, and the commits that it added to the first-parent line, oldest first. */
export interface Move {
  activity: Activity;
  commits: readonly Commit[];
}

export function isMerge({ activity_type }: Activity): boolean {
  return activity_type === "pr_merge" || activity_type === "merge_queue_merge";
}

/** Finds the move that brought `commit`. It reads the log no further back than that move's predecessor. */
export async function moveOf(commit: string, line: readonly Commit[], log: AsyncIterable<Activity>): Promise<Move> {
  const places = placesOn(line);
  const place = places.get(commit) ?? Infinity;
  // A push can start from a commit that is no longer on the line: it was forced, or made the old tip a second parent.
  // Such a push brought whatever no earlier move did.
  let rewrite: { activity: Activity; end: number } | undefined;
  let floor = -1;

  for await (const activity of log) {
    const end = places.get(activity.after);
    if (end === undefined) continue;
    if (end < place) {
      floor = end;
      break;
    }
    const before = places.get(activity.before) ?? (isMerge(activity) ? -1 : undefined);
    if (before !== undefined && before < place) return { activity, commits: line.slice(before + 1, end + 1) };
    rewrite = before === undefined ? { activity, end } : undefined;
  }

  if (rewrite) return { activity: rewrite.activity, commits: line.slice(floor + 1, rewrite.end + 1) };
  throw new CannotTell(`GitHub's activity log does not show yet how commit ${commit} arrived. Run it again later.`);
}

const knownPlaces = new WeakMap<readonly Commit[], Map<string, number>>();

/** Each commit's index. The commit just before the line is at -1. */
function placesOn(line: readonly Commit[]): Map<string, number> {
  const known = knownPlaces.get(line);
  if (known) return known;
  const places = new Map(line.map(({ id }, index) => [id, index]));
  const base = line[0]?.parents[0];
  if (base !== undefined) places.set(base, -1);
  knownPlaces.set(line, places);
  return places;
}
