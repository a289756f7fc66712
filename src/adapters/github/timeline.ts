import type { Person } from "../../domain/act.ts";
import { type Connection, PAGE_SIZE, personOf, type Replies, timeOf } from "./connection.ts";

type Item = Replies["issues"]["listEventsForTimeline"]["response"]["data"][number];

export interface Event {
  name: string;
  by: Person;
  at: string;
}

export interface Review {
  by: Person;
  at: string;
  /** In lower case. */
  verdict: string;
  commit: string | null;
}

/** What people did to a pull request, oldest first, with the server's times. */
export interface Timeline {
  events: Event[];
  reviews: Review[];
}

export function readTimeline(github: Connection, number: number): Promise<Timeline> {
  const purpose = { to: `read the timeline of pull request ${number}`, needs: "`pull-requests: read`" };
  return github.read(purpose, async (octokit) => {
    const query = { ...github.repo, issue_number: number, per_page: PAGE_SIZE };
    const items = await octokit.paginate(octokit.rest.issues.listEventsForTimeline, query);
    const dismissed = new Set(
      items.flatMap((item) => ("dismissed_review" in item ? [item.dismissed_review.review_id] : [])),
    );
    return { events: items.flatMap(eventIn), reviews: items.flatMap((item) => reviewIn(item, dismissed)) };
  });
}

function eventIn(item: Item): Event[] {
  if (!("created_at" in item) || !item.event) return [];
  return [{ name: item.event, by: personOf(item.actor), at: timeOf(item.created_at) }];
}

function reviewIn(item: Item, dismissed: ReadonlySet<number>): Review[] {
  // A review that is still a draft has no time.
  if (item.event !== "reviewed" || !("submitted_at" in item) || !item.submitted_at) return [];
  const verdict = dismissed.has(item.id) ? "dismissed" : item.state.toLowerCase();
  return [{ by: personOf(item.user), at: timeOf(item.submitted_at), verdict, commit: item.commit_id }];
}
