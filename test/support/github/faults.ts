export interface Failure {
  /** Matched against "METHOD /path?query", without /api/v3. Every REST request if absent. */
  on?: RegExp;
  /** A status, a dropped connection, a 200 whose JSON is cut short, or a rate limit. */
  answer: number | "hang_up" | "cut_short" | "rate_limit" | "secondary_rate_limit";
  /** How many requests fail. All of them if absent. */
  times?: number;
  /** The request takes effect first, so only its reply is lost. */
  afterEffect?: boolean;
  /** How long a rate limit asks the client to wait. An hour if absent. */
  waitSeconds?: number;
  message?: string;
}

/** Switches that a test may flip at any time. */
export class Faults {
  /** The commit-to-pull-request look-up answers with an empty list. */
  commitLookupLags = false;
  /** Pushes and merges made while this is on stay out of the activity log until it is off again. */
  activityLags = false;
  /** Events made while this is on stay out of timelines until it is off again. */
  timelineLags = false;
  /** Activity filtered by a branch that no longer exists is empty. */
  deletedBranchHasNoActivity = false;
  /** Forks answer 404, as private ones do to a workflow's token. */
  forksHidden = false;
  /** A push moves the `commit_id` of earlier reviews to the new head. */
  reviewCommitMoves = false;
  /** Acts may share a second. Otherwise each gets a later one than the last, even if the clock stands still. */
  sameSecond = false;
  /** The most items on a page, whatever the client asks for. */
  pageSize = 100;
  /** Longer comments and issues get 422. */
  maxBodyLength = 65_536;
  /** Full names of refs to which a push over HTTP is declined, as by a ruleset. */
  refusedRefs: string[] = [];
  /** Git over HTTP answers 503. */
  gitDown = false;
  /** Runs once, after the next pusher has seen the refs and before its push lands: the place to stage a race. */
  beforeNextPush?: () => unknown;
  /** REST requests to fail. The first match counts. */
  failures: Failure[] = [];
}
