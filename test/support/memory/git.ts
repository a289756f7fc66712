import { createHash } from "node:crypto";
import type {
  CommitObject,
  FileChange,
  NewCommit,
  Repository,
  TreeFile,
} from "../../../src/pipeline/ports/repository.ts";

export const LEDGER = "flagwright/ledger";
export type Files = Record<string, string | null>;

/** A repository in memory. Every commit and tree has a serial number for an id, so a history replays exactly. */
export class MemoryGit implements Repository {
  defaultBranch = "main";
  readonly branches = new Map<string, string>();
  readonly commits = new Map<string, CommitObject>();
  readonly #trees = new Map<string, Map<string, string>>();
  readonly #blobs = new Map<string, Buffer>();
  readonly #clock: () => number;

  constructor(clock: () => number) {
    this.#clock = clock;
  }

  tip(branch = "main") {
    return this.branches.get(branch)!;
  }

  /** Blob ids by path. */
  filesAt(commit: string | null | undefined): Map<string, string> {
    return commit ? this.#trees.get(this.commits.get(commit)!.tree)! : new Map();
  }

  text(commit: string, path: string) {
    return this.#blobs.get(this.filesAt(commit).get(path)!)?.toString();
  }

  /** Commits `files` over the first parent's, and moves no branch. Null deletes a file. */
  commitFiles(parents: string[], files: Files, by = "admin") {
    return this.#commit({
      tree: this.#tree(parents[0], Object.entries(files)),
      parents,
      message: "Change",
      author: { name: by, email: by },
    });
  }

  ancestors(commit: string | null) {
    const found = new Set(commit === null ? [] : [commit]);
    for (const id of found) for (const parent of this.commits.get(id)!.parents) found.add(parent);
    return found;
  }

  firstParents(tip: string, stop = new Set<string>()) {
    const line: CommitObject[] = [];
    for (let id = tip; id !== undefined && !stop.has(id); id = line.at(-1)!.parents[0]!)
      line.push(this.commits.get(id)!);
    return line.reverse();
  }

  async sync() {
    return this.lastTips();
  }

  async lastTips() {
    return { main: this.branches.get("main") ?? null, ledger: this.branches.get(LEDGER) ?? null };
  }

  async branchTip(branch: string) {
    return this.branches.get(branch) ?? null;
  }

  async commit(name: string) {
    return this.commits.get(this.branches.get(name) ?? name);
  }

  async find(commit: string, paths: readonly string[]) {
    const files = this.filesAt(commit);
    return paths.map((path) => (files.has(path) ? { path, blob: files.get(path)!, regular: true } : undefined));
  }

  async list(commit: string, folder: string) {
    const paths = [...this.filesAt(commit).keys()].filter((path) => path.startsWith(folder));
    return (await this.find(commit, paths.sort())) as TreeFile[];
  }

  async *listing(commit: string, folder: string) {
    yield await this.list(commit, folder);
  }

  async totalBytes(files: readonly TreeFile[]) {
    return (await this.contents(files)).reduce((total, content) => total + content.length, 0);
  }

  async contents(files: readonly TreeFile[], maxBytes = Infinity) {
    return files
      .map(({ blob }) => this.#blobs.get(blob)!)
      .map((bytes) => (bytes.length > maxBytes ? "too-large" : bytes));
  }

  async diffs(pairs: readonly { base: string | null; head: string }[]) {
    return pairs.map(({ base, head }) => this.diff(base, head));
  }

  diff(base: string | null, head: string): FileChange[] {
    const [was, is] = [this.filesAt(base), this.filesAt(head)];
    return [...new Set([...was.keys(), ...is.keys()])]
      .filter((path) => was.get(path) !== is.get(path))
      .sort()
      .map((path) => ({
        path,
        blob: (is.get(path) ?? was.get(path))!,
        regular: true,
        change: !was.has(path) ? "added" : is.has(path) ? "modified" : "deleted",
      }));
  }

  async line(since: string | null, tip: string) {
    return this.firstParents(tip, this.ancestors(since));
  }

  async authorsBehind(): Promise<never> {
    throw new Error("Only plain git's forge asks for this, and that is tested on real repositories.");
  }

  async fetchPullRequests() {}

  async forkPoint(head: string, tip: string) {
    const shared = this.ancestors(tip);
    return [...this.ancestors(head)].find((id) => shared.has(id))!;
  }

  async writeTree(base: string | null, files: ReadonlyMap<string, string>) {
    return this.#tree(base, files);
  }

  async writeCommit(commit: NewCommit) {
    return this.#commit(commit);
  }

  async push(branch: string, commit: string, expected: string | null) {
    if ((this.branches.get(branch) ?? null) !== expected) return false;
    this.branches.set(branch, commit);
    return true;
  }

  #tree(base: string | null | undefined, changes: Iterable<[string, string | null]>) {
    const files = new Map(this.filesAt(base));
    for (const [path, text] of changes) {
      const blob = createHash("sha1")
        .update(text ?? "")
        .digest("hex");
      this.#blobs.set(blob, Buffer.from(text ?? ""));
      if (text === null) files.delete(path);
      else files.set(path, blob);
    }
    const id = String(this.#trees.size + 1).padEnd(40, "e");
    this.#trees.set(id, files);
    return id;
  }

  #commit({ author: { email }, ...rest }: NewCommit) {
    const id = String(this.commits.size + 1).padEnd(40, "c");
    this.commits.set(id, {
      id,
      ...rest,
      author: email,
      committer: email,
      committedAt: new Date(this.#clock()).toISOString(),
    });
    return id;
  }
}
