import type { Act } from "../../../src/domain/act.ts";
import type { Forge, Landing, PullRequest } from "../../../src/pipeline/ports/forge.ts";
import type { Files, MemoryGit } from "./git.ts";

export interface Pull extends PullRequest {
  commits: Files[];
  acts: Act[];
  lastPushAt: string;
  closure?: PullRequest["author"];
}

const person = (id: string) => ({ id, bot: id.endsWith("[bot]") });

/** Pull requests over a `MemoryGit`: what people can do, and `port`, which is what the pipeline sees. */
export class MemoryForge {
  readonly pulls: Pull[] = [];
  /** Every move of the default branch, oldest first. */
  readonly landings: (Landing & { at: string; commits: string[] })[] = [];
  readonly comments: { number: number; body: string }[] = [];
  readonly cards = new Map<number, string>();
  teams: Record<string, string[]> = {};
  /** Those without write access. */
  readers = ["guest"];
  readonly #git: MemoryGit;
  readonly #stamp: () => string;

  /** `stamp` gives the server's time of an act. */
  constructor(git: MemoryGit, stamp: () => string) {
    this.#git = git;
    this.#stamp = stamp;
  }

  pull(number: number) {
    return this.pulls[number - 1]!;
  }

  open(by: string, files: Files) {
    const number = this.pulls.length + 1;
    const place = { baseBranch: "main", headBranch: `change-${number}`, headRepository: "acme/flags" };
    const url = `https://example.com/pull/${number}`;
    const unpushed = { head: this.#git.tip(), commits: [], acts: [], lastPushAt: "", updatedAt: "" };
    this.pulls.push({ number, author: person(by), state: "open", url, ...place, ...unpushed });
    this.pushTo(number, files);
    return number;
  }

  pushTo(number: number, files: Files) {
    const pull = this.pull(number);
    pull.commits.push(files);
    pull.head = this.#git.commitFiles([pull.head], files, pull.author.id);
    pull.lastPushAt = pull.updatedAt = this.#stamp();
  }

  /** An approving review, or arming auto-merge or the queue. */
  act(number: number, by: string, kind: Act["kind"] = "review") {
    const pull = this.pull(number);
    pull.updatedAt = this.#stamp();
    pull.acts.push({ kind, by: person(by), at: pull.updatedAt });
  }

  /** With no `by`, it is the server that merges, after an earlier `act`. */
  merge(number: number, by: string | undefined, method: "merge" | "squash" | "rebase" = "merge") {
    const pull = this.pull(number);
    if (by !== undefined) this.act(number, by, "merge");
    Object.assign(pull, { state: "merged", updatedAt: this.#stamp() });
    const { author, acts, lastPushAt } = pull;
    const steps = method === "rebase" ? pull.commits : [Object.assign({}, ...pull.commits)];
    const landing = { via: "pull_request", pullRequest: number, author, acts, lastPushAt } as const;
    this.#land(steps, method === "merge" ? [pull.head] : [], landing);
  }

  close(number: number, by: string) {
    Object.assign(this.pull(number), { state: "closed", updatedAt: this.#stamp(), closure: person(by) });
  }

  reopen(number: number) {
    Object.assign(this.pull(number), { state: "open", updatedAt: this.#stamp() });
  }

  push(by: string, files: Files) {
    this.#land([files], [], { via: "push", author: person(by), acts: [] });
  }

  #land(steps: Files[], merged: string[], landing: Omit<Landing, "base" | "head">) {
    const git = this.#git;
    const base = git.tip() ?? null;
    const commits = steps.map((files) => {
      git.branches.set("main", git.commitFiles([git.tip(), ...merged].filter(Boolean), files));
      return git.tip();
    });
    this.landings.push({ ...landing, base, head: git.tip(), at: this.#stamp(), commits });
  }

  #byUpdate() {
    return this.pulls
      .map((pull) => ({ ...pull }))
      .sort((one, other) => Date.parse(one.updatedAt) - Date.parse(other.updatedAt));
  }

  readonly port = {
    landingOf: async (commit: string) => this.landings.find(({ commits }) => commits.includes(commit))!,
    teamMembers: async (team: string) => this.teams[team] ?? [],
    canApprove: async (id: string) => !this.readers.includes(id),
    pullRequests: {
      get: async (number: number) => ({ ...this.pull(number) }),
      actsOn: async ({ number }: PullRequest) => {
        const { acts, lastPushAt } = this.pull(number);
        return { acts: acts.filter(({ kind }) => kind === "review"), lastPushAt };
      },
      updatedSince: async (time: string) =>
        this.#byUpdate().filter(({ updatedAt }) => Date.parse(updatedAt) >= Date.parse(time)),
      listOpen: async (limit: number) =>
        this.#byUpdate()
          .reverse()
          .filter(({ state }) => state === "open")
          .slice(0, limit),
      closureOf: async (number: number) => this.pull(number).closure!,
      putCard: async (number: number, { body }: { body: string }, { create }: { create: boolean }) => {
        if (create || this.cards.has(number)) this.cards.set(number, body);
      },
      comment: async (number: number, body: string) => void this.comments.push({ number, body }),
      recentComments: async (limit: number) =>
        this.comments
          .map(({ body }) => body)
          .reverse()
          .slice(0, limit),
    },
  } as unknown as Forge;
}
