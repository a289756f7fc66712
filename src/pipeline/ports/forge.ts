import type { Acts, Person } from "../../domain/act.ts";

export interface Commit {
  id: string;
  parents: string[];
  author: string;
  committer: string;
  committedAt: string;
}

/** How a run of commits reached the default branch. */
export interface Landing extends Acts {
  /** `push` also covers a pull request that was merged only indirectly. It has no acts. */
  via: "pull_request" | "merge_commit" | "push";
  pullRequest?: number;
  /** The default branch just before the first of the commits. Null if there was none. */
  base: string | null;
  /** The last of the commits. */
  head: string;
  /** The pull request's author, or the pusher. */
  author: Person;
  /** With plain git each file has its own author. */
  authors?: ReadonlyMap<string, Person>;
}

export interface PullRequest {
  number: number;
  author: Person;
  state: "open" | "closed" | "merged";
  baseBranch: string;
  headBranch: string;
  head: string;
  /** `owner/name` of the repository that holds the head. Null if that fork is gone. */
  headRepository: string | null;
  updatedAt: string;
  url: string;
}

export interface Card {
  body: string;
  /** The commit that the card describes. */
  head: string;
  /** When the state on the card was read. */
  readAt: string;
}

export interface PullRequests {
  get(number: number): Promise<PullRequest>;
  /** The standing approving reviews of an open pull request. */
  actsOn(pullRequest: PullRequest): Promise<Acts>;
  /** Those aimed at the default branch and updated at or after `time`, in any state, oldest first. */
  updatedSince(time: string): Promise<PullRequest[]>;
  /** The open ones aimed at the default branch, most recently updated first. */
  listOpen(limit: number): Promise<PullRequest[]>;
  /** Every one, in any state, whose head is this branch of the repository itself, newest first. */
  fromBranch(branch: string): Promise<PullRequest[]>;
  /** Who last closed it. */
  closureOf(number: number): Promise<Person>;
  open(request: { branch: string; title: string; body: string }): Promise<PullRequest>;
  close(number: number): Promise<void>;
  /**
   * Creates our one card or edits it in place. It leaves the comment alone if the head has moved or the card there was
   * read later. With `create: false` it only edits a card that is already there.
   */
  putCard(number: number, card: Card, options: { create: boolean }): Promise<void>;
  comment(number: number, body: string): Promise<void>;
  /** The bodies of our newest comments in the whole repository, newest first. */
  recentComments(limit: number): Promise<string[]>;
}

export interface Issues {
  /** Keeps our one open issue on `topic` equal to `content`, or closes it when there is none. Returns its URL. */
  keep(topic: string, content: { title: string; body: string } | undefined): Promise<string | undefined>;
}

/** Who did what, and when. Every method throws `CannotTell` when it gets no sure answer. */
export interface Forge {
  /**
   * `line` is the default branch's first-parent history up to its tip, oldest first, and holds `commit`. It starts
   * right after a commit that was once the tip, or where the ledger began.
   */
  landingOf(commit: string, line: readonly Commit[]): Promise<Landing>;
  /** The logins in `org/slug`, child teams included. */
  teamMembers(team: string): Promise<string[]>;
  /** Whether this is a person, not a bot, with write access. */
  canApprove(id: string): Promise<boolean>;
  /** Absent with plain git. */
  pullRequests?: PullRequests;
  issues?: Issues;
}
