import type { BareRepository } from "./bare-repository.ts";
import { Faults } from "./faults.ts";
import { Settings } from "./settings.ts";

export const WORKFLOW = "github-actions[bot]";
export const MERGE_QUEUE = "github-merge-queue[bot]";

export type Permission = "none" | "read" | "triage" | "write" | "maintain" | "admin";
export type Scopes = Partial<Record<"contents" | "pull-requests" | "issues", "read" | "write">>;

export interface User {
  id: number;
  login: string;
  bot: boolean;
  permission: Permission;
  token: string;
  scopes?: Scopes;
}

export interface Issue {
  number: number;
  author: string;
  title: string;
  body: string;
  state: "open" | "closed";
  createdAt: string;
  updatedAt: string;
  closedAt: string | null;
  events: any[];
}

export interface Pull extends Issue {
  base: string;
  baseCommit: string;
  branch: string;
  head: string;
  /** `owner/name` of the repository that holds the branch. Null once that fork is deleted. */
  source: string | null;
  armedBy?: string;
  merge?: { by: string; at: string; commit: string; commits: string[] };
}

/** Everything the server knows that is not in git. */
export class State {
  url = "";
  faults = new Faults();
  settings = new Settings();
  users = new Map<string, User>();
  teams = new Map<string, { members: string[]; children: string[] }>();
  issues: Issue[] = [];
  pulls: Pull[] = [];
  comments: { id: number; number: number; author: string; body: string; createdAt: string; updatedAt: string }[] = [];
  activity: any[] = [];
  requests: { method: string; path: string; status: number; login?: string; body?: unknown }[] = [];
  git: BareRepository;
  repository: string;
  defaultBranch: string;
  #clock: () => number;
  #lastMs = 0;
  #lastId = 1000;
  #turn: Promise<unknown> = Promise.resolve();

  constructor(git: BareRepository, { repository, defaultBranch, clock }) {
    this.git = git;
    this.repository = repository;
    this.defaultBranch = defaultBranch;
    this.#clock = clock;
  }

  nextId = () => ++this.#lastId;
  nextNumber = () => this.issues.length + this.pulls.length + 1;
  nowMs = () => Math.max(this.#lastMs, Math.floor(this.#clock() / 1000) * 1000);
  now = () => new Date(this.nowMs()).toISOString().replace(".000", "");

  /** The time of a new act. GitHub keeps whole seconds, and a test is quicker than any person. */
  tick() {
    this.#lastMs = Math.max(this.nowMs(), this.#lastMs + (this.faults.sameSecond ? 0 : 1000));
    return this.now();
  }

  /** Lets the time pass that a person takes to decide on something else. */
  pause() {
    if (!this.faults.sameSecond) this.#lastMs = this.nowMs() + 5000;
  }

  /** Runs whatever moves refs one at a time. */
  inTurn<T>(work: () => Promise<T>) {
    const result = this.#turn.then(work);
    this.#turn = result.catch(() => {});
    return result;
  }

  user(login: string, permission: Permission = "write") {
    const known = this.users.get(login.toLowerCase());
    if (known) return known;
    const id = login === "Copilot" ? 198982749 : this.nextId();
    const bot = login === "Copilot" || login.endsWith("[bot]");
    const user: User = { id, login, bot, permission, token: `ghs_${String(id).padStart(36, "t")}` };
    this.users.set(login.toLowerCase(), user);
    return user;
  }

  userWith(authorization = "") {
    const [scheme, value = ""] = authorization.split(" ");
    const secrets = scheme.toLowerCase() === "basic" ? Buffer.from(value, "base64").toString().split(":") : [value];
    return [...this.users.values()].find((user) => secrets.includes(user.token));
  }

  pull(number: number) {
    const pull = this.pulls.find((candidate) => candidate.number === number);
    if (!pull) throw new Error(`There is no pull request ${number}.`);
    return pull;
  }

  newIssue(author: string, title: string, body: string): Issue {
    const at = this.tick();
    const times = { createdAt: at, updatedAt: at, closedAt: null };
    return {
      number: this.nextNumber(),
      author: this.user(author).login,
      title,
      body,
      state: "open",
      ...times,
      events: [],
    };
  }

  addEvent(issue: Issue, event: string, by: string, details = {}, at = this.tick()) {
    const late = this.faults.timelineLags;
    issue.events.push({ id: this.nextId(), event, by: this.user(by).login, at, late, ...details });
    issue.updatedAt = at;
  }

  setState(issue: Issue, state: Issue["state"], by: string, at = this.tick()) {
    if (issue.state === state) return;
    this.addEvent(issue, state === "open" ? "reopened" : "closed", by, {}, at);
    Object.assign(issue, { state, closedAt: state === "open" ? null : at });
  }

  addComment(issue: Issue, author: string, body: string) {
    const at = this.now();
    const comment = { id: this.nextId(), number: issue.number, author, body, createdAt: at, updatedAt: at };
    this.comments.push(comment);
    this.addEvent(issue, "commented", author, { comment }, at);
    return comment;
  }
}

export function canWrite(user: User) {
  return ["write", "maintain", "admin"].includes(user.permission);
}

export function hasScope(user: User, scope: keyof Scopes, level: "read" | "write") {
  return !user.scopes || user.scopes[scope] === "write" || user.scopes[scope] === level;
}
