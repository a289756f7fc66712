import { type Act, type Acts, sameId } from "../../domain/act.ts";
import type { PullRequest } from "../../pipeline/ports/forge.ts";
import type { Connection } from "./connection.ts";
import { lastPushOf } from "./last-push.ts";
import type { Review, Timeline } from "./timeline.ts";

const COPILOT_LOGINS = ["Copilot", "copilot-swe-agent[bot]"];
const VERDICTS = ["approved", "changes_requested", "dismissed"];
/** A new base changes what a pull request adds, just as a push does. */
const CONTENT_CHANGES = ["base_ref_changed", "automatic_base_change_succeeded", "head_ref_force_pushed"];

/** The merge, if there was one, and the standing approvals, with the last push when any of them needs it. */
export async function actsOf(
  github: Connection,
  pull: PullRequest,
  timeline: Timeline,
  merge?: { act: Act; at: string },
): Promise<Acts> {
  const upToMerge = ({ at }: { at: string }): boolean => merge === undefined || at <= merge.at;
  const events = timeline.events.filter(upToMerge);
  const approvals = standingApprovals(pull, { events, reviews: timeline.reviews.filter(upToMerge) });
  const merges = merge ? [merge.act] : [];
  if (approvals.length === 0 && merges.every(({ kind }) => kind === "merge")) return { acts: merges };

  const pushedAt = await lastPushOf(github, pull, merge?.at);
  if (pushedAt === undefined) return { acts: [...merges, ...approvals.map(asAct)] };
  const lastPushAt = events
    .filter(({ name }) => CONTENT_CHANGES.includes(name))
    .reduce((latest, { at }) => (at > latest ? at : latest), pushedAt);

  // A review's commit proves nothing when it equals the head, since GitHub can move it. But one that differs, on a
  // review sent after the push, shows that the reviewer had an old page open.
  const informed = approvals.filter(({ at, commit }) => at < lastPushAt || commit === pull.head);
  return { acts: [...merges, ...informed.map(asAct)], lastPushAt };
}

function standingApprovals(pull: PullRequest, { events, reviews }: Timeline): Review[] {
  // GitHub takes a review from whoever set Copilot to work, but does not count it.
  const byCopilot = pull.author.bot && COPILOT_LOGINS.some((login) => sameId(login, pull.author.id));
  const requester = byCopilot ? events.find(({ name }) => name === "copilot_work_started")?.by.id : undefined;

  const verdicts = reviews.filter(({ verdict }) => VERDICTS.includes(verdict));
  // A review has its place in the timeline from when it was begun, not from when it was sent.
  const inOrder = verdicts.toSorted((one, other) => Date.parse(one.at) - Date.parse(other.at));
  const latest = new Map(inOrder.map((review) => [review.by.id, review]));
  return [...latest.values()].filter(({ verdict, by }) => verdict === "approved" && by.id !== requester);
}

function asAct({ by, at }: Review): Act {
  return { kind: "review", by, at };
}
