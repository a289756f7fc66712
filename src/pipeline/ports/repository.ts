import type { FileContent } from "../../domain/envelope.ts";
import type { Commit } from "./forge.ts";

export interface Tips {
  main: string | null;
  ledger: string | null;
}

export interface TreeFile {
  path: string;
  blob: string;
  /** False for a symbolic link or a submodule. */
  regular: boolean;
}

/** For a deletion, the file as it was. */
export interface FileChange extends TreeFile {
  change: "added" | "modified" | "deleted";
}

export interface CommitObject extends Commit {
  tree: string;
  message: string;
}

export interface NewCommit {
  tree: string;
  parents: string[];
  message: string;
  author: { name: string; email: string };
}

/** All content comes through here. Each call takes a batch, since a batch may be one round trip to the server. */
export interface Repository {
  defaultBranch: string;
  /** The live tips of the default branch and of the ledger. */
  sync(): Promise<Tips>;
  /** The tips as this clone last saw them. */
  lastTips(): Promise<Tips>;
  /** Takes any name for a commit. */
  commit(name: string): Promise<CommitObject | undefined>;
  find(commit: string, paths: readonly string[]): Promise<(TreeFile | undefined)[]>;
  list(commit: string, folder: string): Promise<TreeFile[]>;
  /** `list` in batches, for a folder of any size. */
  listing(commit: string, folder: string): AsyncIterable<TreeFile[]>;
  contents(files: readonly TreeFile[], maxBytes?: number): Promise<FileContent[]>;
  /** Without reading them. */
  totalBytes(files: readonly TreeFile[]): Promise<number>;
  diffs(pairs: readonly { base: string | null; head: string }[]): Promise<FileChange[][]>;
  /** First parents from after `since` up to `tip`, oldest first. Undefined if `since` is no longer in the repository. */
  line(since: string | null, tip: string): Promise<Commit[] | undefined>;
  /** For each file under `folder` that the merged side of a merge commit added, its author's email. */
  authorsBehind(merge: Commit, folder: string): Promise<Map<string, string>>;
  /** Fetches heads as data. Nothing is checked out. */
  fetchPullRequests(numbers: readonly number[]): Promise<void>;
  /** Where `head` left the default branch. */
  forkPoint(head: string, tip: string): Promise<string>;
  branchTip(branch: string): Promise<string | null>;
  /** The tree of `base` with these files written. */
  writeTree(base: string | null, files: ReadonlyMap<string, string>): Promise<string>;
  writeCommit(commit: NewCommit): Promise<string>;
  /** Moves the branch only if it is still at `expected`. False if someone else moved it first. */
  push(branch: string, commit: string, expected: string | null): Promise<boolean>;
}
