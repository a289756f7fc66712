import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { CannotTell, NoForkPoint } from "../../domain/cannot-tell.ts";
import type { FileContent } from "../../domain/envelope.ts";
import type { Clock } from "../../pipeline/ports/clock.ts";
import type { Commit } from "../../pipeline/ports/forge.ts";
import type {
  CommitObject,
  FileChange,
  NewCommit,
  Repository,
  Tips,
  TreeFile,
} from "../../pipeline/ports/repository.ts";
import { LEDGER_BRANCH } from "../../runtime/published.ts";
import type { Git } from "./git.ts";
import { listing } from "./listing.ts";
import { ObjectReader } from "./objects.ts";
import { parseCommit, parseDiffs, parseListing } from "./output.ts";
import type { Transport } from "./transport.ts";
import { TreeWalker } from "./trees.ts";

const PUSH_TRIES = 3;

export class GitRepository implements Repository {
  readonly defaultBranch: string;
  readonly #git: Git;
  readonly #transport: Transport;
  readonly #clock: Clock;
  readonly #objects: ObjectReader;
  readonly #trees: TreeWalker;

  constructor(
    git: Git,
    { transport, defaultBranch, clock }: { transport: Transport; defaultBranch: string; clock: Clock },
  ) {
    this.defaultBranch = defaultBranch;
    this.#git = git;
    this.#transport = transport;
    this.#clock = clock;
    this.#objects = new ObjectReader(git);
    this.#trees = new TreeWalker(this.#objects);
  }

  close(): void {
    this.#objects.close();
  }

  async sync(): Promise<Tips> {
    const missing = await this.#transport.fetch([LEDGER_BRANCH, this.defaultBranch]);
    const { main, ledger } = await this.lastTips();
    return {
      main: missing.includes(this.defaultBranch) ? null : main,
      ledger: missing.includes(LEDGER_BRANCH) ? null : ledger,
    };
  }

  async lastTips(): Promise<Tips> {
    // The ledger first, so that its cursors are never ahead of the default branch that was read.
    const [ledger, main] = await this.#objects.read(
      [LEDGER_BRANCH, this.defaultBranch].map((branch) => this.#transport.refOf(branch)),
    );
    return { main: main?.id ?? null, ledger: ledger?.id ?? null };
  }

  async branchTip(branch: string): Promise<string | null> {
    const missing = await this.#transport.fetch([branch]);
    return missing.length > 0 ? null : ((await this.commit(this.#transport.refOf(branch)))?.id ?? null);
  }

  async commit(name: string): Promise<CommitObject | undefined> {
    const [object] = await this.#objects.read([name]);
    return object?.type === "commit" ? parseCommit(object.id, String(object.content)) : undefined;
  }

  find(commit: string, paths: readonly string[]): Promise<(TreeFile | undefined)[]> {
    return this.#trees.find(commit, paths);
  }

  async list(commit: string, folder: string): Promise<TreeFile[]> {
    return parseListing(
      await this.#git.run(["ls-tree", "-r", "-z", "--full-tree", commit, ...(folder === "" ? [] : ["--", folder])]),
    );
  }

  listing(commit: string, folder: string): AsyncIterable<TreeFile[]> {
    return listing(this.#git, commit, folder);
  }

  async contents(files: readonly TreeFile[], maxBytes?: number): Promise<FileContent[]> {
    const ids = files.filter(({ regular }) => regular).map(({ blob }) => blob);
    await this.#transport.fetchBlobs(ids);
    const objects = (await this.#objects.read(ids, maxBytes)).values();
    return files.map(({ regular, path }) => {
      if (!regular) return "not-a-file";
      const object = objects.next().value;
      if (object === undefined) throw new CannotTell(`git does not have the content of ${path}.`);
      return object.content ?? "too-large";
    });
  }

  async totalBytes(files: readonly TreeFile[]): Promise<number> {
    const ids = files.filter(({ regular }) => regular).map(({ blob }) => blob);
    await this.#transport.fetchBlobs(ids);
    const sizes = await this.#git.run(["cat-file", "--batch-check=%(objectsize)", "--buffer"], {
      input: ids.join("\n"),
    });
    return sizes.split("\n").reduce((total, size) => total + (Number(size) || 0), 0);
  }

  async diffs(pairs: readonly { base: string | null; head: string }[]): Promise<FileChange[][]> {
    const based = pairs.filter(({ base }) => base !== null);
    const input = based.map(({ base, head }) => `${head} ${base}\n`).join("");
    const args = ["diff-tree", "--stdin", "--always", "-r", "-z", "--raw", "--no-renames", "--no-abbrev"];
    const diffs = based.length === 0 ? [] : parseDiffs(await this.#git.run(args, { input }));
    if (diffs.length !== based.length)
      throw new CannotTell("git could not compare every commit. The clone may be shallow.");
    const next = diffs.values();
    const whole = async (head: string) =>
      (await this.list(head, "")).map((file): FileChange => ({ ...file, change: "added" }));
    return Promise.all(pairs.map(async ({ base, head }) => (base === null ? whole(head) : (next.next().value ?? []))));
  }

  async line(since: string | null, tip: string): Promise<Commit[] | undefined> {
    if (since === tip) return [];
    for (;;) {
      const listed = await this.#git.attempt([
        "rev-list",
        "--first-parent",
        "--reverse",
        "--parents",
        // Otherwise a blobless clone that lacks `since` fetches it, and all the history behind it.
        "--missing=allow-any",
        tip,
        ...(since === null ? [] : [`^${since}`]),
      ]);
      const rows = listed.stdout
        .split("\n")
        .slice(0, -1)
        .map((row) => row.split(" "));
      const commits = (await Promise.all(rows.map(([id = ""]) => this.commit(id)))).filter(
        (commit) => commit !== undefined,
      );
      // git hides the parents of a commit at the edge of a shallow clone.
      const cut = commits.some(({ parents }, index) => parents.length + 1 !== rows[index]?.length);
      if (listed.ok && !cut) return commits;
      if (await this.#transport.deepen()) continue;
      if (cut)
        throw new CannotTell("The clone is shallow, so what was merged cannot be told. Run git fetch --unshallow.");
      return undefined;
    }
  }

  async authorsBehind({ parents: [base, ...merged] }: Commit, folder: string): Promise<Map<string, string>> {
    const format = [
      "--format=%x01%ae",
      "--name-only",
      "--no-renames",
      "--no-show-signature",
      "--no-mailmap",
      "--full-history",
      "--diff-filter=AM",
      "-z",
    ];
    const log = await this.#git.run(["log", ...format, ...merged, `^${base}`, "--", `:/${folder}`]);
    // Newest first, so the commit that added a file has the last word.
    const pairs = log.split("\u0001").flatMap((commit) => {
      const [author = "", ...paths] = commit.split("\0");
      return paths.map((path): [string, string] => [path.replace(/^\n/, ""), author]);
    });
    return new Map(pairs);
  }

  fetchPullRequests(numbers: readonly number[]): Promise<void> {
    return this.#transport.fetchPullRequests(numbers);
  }

  async forkPoint(head: string, tip: string): Promise<string> {
    do {
      const { ok, stdout } = await this.#git.attempt(["merge-base", tip, head]);
      if (ok) return stdout.trim();
    } while (await this.#transport.deepen());
    throw new NoForkPoint(
      `${head.slice(0, 12)} could not be fetched, or shares no history with ${this.defaultBranch}.`,
    );
  }

  /** Through fast-import, which needs no index or work tree, and reads only the trees on the way to each file. */
  async writeTree(base: string | null, files: ReadonlyMap<string, string>): Promise<string> {
    const ref = `refs/flagwright/draft/${randomUUID()}`;
    const stream = [
      `commit ${ref}\nmark :1\ncommitter Flagwright <> 0 +0000\ndata 0\n${base === null ? "" : `from ${base}\n`}`,
      // In order, since fast-import's cost per file grows with how unsorted a large folder is.
      ...[...files]
        .sort(([one], [other]) => (one < other ? -1 : 1))
        .map(([path, text]) => `M 100644 inline ${path}\ndata ${Buffer.byteLength(text)}\n${text}\n`),
      // The reset leaves no ref behind.
      `\nls :1 ""\nreset ${ref}\n\ndone\n`,
    ];
    const output = await this.#git.run(
      ["-c", "core.ignoreCase=false", "-c", "pack.compression=1", "fast-import", "--quiet", "--done", "--depth=0"],
      { input: stream.join("") },
    );
    return output.split(/\s/)[2] ?? "";
  }

  async writeCommit({ tree, parents, message, author }: NewCommit): Promise<string> {
    const signature = `${author.name.replace(/[<>\n]/g, "")} <${author.email.replace(/[<>\n]/g, "")}> ${Math.floor(this.#clock() / 1000)} +0000`;
    const header = [
      `tree ${tree}`,
      ...parents.map((parent) => `parent ${parent}`),
      `author ${signature}`,
      `committer ${signature}`,
    ];
    return (
      await this.#git.run(["hash-object", "-t", "commit", "-w", "--stdin"], {
        input: `${header.join("\n")}\n\n${message}`,
      })
    ).trim();
  }

  async push(branch: string, commit: string, expected: string | null): Promise<boolean> {
    for (let tries = 1; ; tries++) {
      const failure = await this.#transport.push(branch, commit, expected);
      if (failure === undefined) return true;
      // A lost race, a refusal and a lost reply all look alike, and only the branch itself tells them apart.
      const tip = await this.branchTip(branch);
      if (tip === commit) return true;
      if (tip !== expected)
        return tip !== null && (await this.#git.attempt(["merge-base", "--is-ancestor", commit, tip])).ok;
      // The server may have been busy, or holding the branch for another push. The same commit cannot land twice.
      if (tries === PUSH_TRIES) throw failure;
      await sleep(200 * tries);
    }
  }
}
