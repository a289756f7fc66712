import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { gitFailure, type Git } from "./git.ts";

export interface GitObject {
  id: string;
  type: string;
  /** Undefined if it is larger than was asked for. */
  content: Buffer | undefined;
}

interface Wanted {
  maxBytes: number;
  resolve: (object: GitObject | undefined) => void;
  reject: (error: Error) => void;
}

const NEWLINE = 10;

/** One `git cat-file --batch` for a whole run, since starting git costs more than reading a hundred objects. */
export class ObjectReader {
  readonly #git: Git;
  #child: ChildProcessWithoutNullStreams | undefined;
  #queue: Wanted[] = [];
  #next = 0;
  #header = "";
  #body: { id: string; type: string; left: number; chunks: Buffer[] | undefined } | undefined;

  constructor(git: Git) {
    this.#git = git;
  }

  /** `names` are ids or revisions. A missing object is undefined. */
  read(names: readonly string[], maxBytes = Infinity): Promise<(GitObject | undefined)[]> {
    const objects = names.map(
      () => new Promise<GitObject | undefined>((resolve, reject) => this.#queue.push({ maxBytes, resolve, reject })),
    );
    if (names.length > 0)
      (this.#child ??= this.#start()).stdin.write(`${names.map((name) => name.replaceAll("\n", " ")).join("\n")}\n`);
    return Promise.all(objects);
  }

  close(): void {
    this.#child?.stdin.end();
  }

  #start(): ChildProcessWithoutNullStreams {
    const child = this.#git.spawn(["cat-file", "--batch"]);
    let stderr = "";
    const stop = () => {
      if (this.#child !== child) return;
      for (const { reject } of this.#queue.slice(this.#next)) reject(gitFailure("cat-file", { stderr }));
      [this.#child, this.#queue, this.#next, this.#header, this.#body] = [undefined, [], 0, "", undefined];
    };
    child.stdout.on("data", (chunk: Buffer) => this.#consume(chunk));
    child.stderr.on("data", (chunk: Buffer) => (stderr = (stderr + chunk.toString()).slice(-2000)));
    child.on("error", stop).on("close", stop);
    return child;
  }

  #consume(chunk: Buffer): void {
    for (let at = 0; at < chunk.length;) {
      const body = this.#body;
      if (body !== undefined) {
        const end = Math.min(chunk.length, at + body.left);
        body.chunks?.push(chunk.subarray(at, end));
        body.left -= end - at;
        at = end;
        if (body.left === 0)
          this.#deliver({
            id: body.id,
            type: body.type,
            content: body.chunks && Buffer.concat(body.chunks).subarray(0, -1),
          });
        continue;
      }
      const end = chunk.indexOf(NEWLINE, at);
      this.#header += chunk.toString("utf8", at, end < 0 ? chunk.length : end);
      if (end < 0) return;
      at = end + 1;
      const [, id, type = "", size] = /^([0-9a-f]+) (\w+) (\d+)$/.exec(this.#header) ?? [];
      this.#header = "";
      const wanted = Number(size) <= (this.#queue[this.#next]?.maxBytes ?? 0);
      if (id === undefined) this.#deliver(undefined);
      else this.#body = { id, type, left: Number(size) + 1, chunks: wanted ? [] : undefined };
    }
  }

  #deliver(object: GitObject | undefined): void {
    this.#body = undefined;
    this.#queue[this.#next++]?.resolve(object);
    if (this.#next === this.#queue.length) [this.#queue, this.#next] = [[], 0];
  }
}
