import { spawn } from "node:child_process";
import { appendFile, mkdtemp } from "node:fs/promises";
import { devNull, tmpdir } from "node:os";
import { join } from "node:path";

/** Content by path. Null deletes the file, and `mode` makes a link ("120000") or an executable. */
export type Files = Record<string, string | Uint8Array | { mode: string; content: string } | null>;

export const NO_COMMIT = "0".repeat(40);

const CONFIG = `[core]
fsync = none
[uploadpack]
allowFilter = true
allowAnySHA1InWant = true
[receive]
hideRefs = refs/pull
autogc = false
`;

export class BareRepository {
  path: string;

  constructor(path: string) {
    this.path = path;
  }

  static async create(defaultBranch: string) {
    const repository = new BareRepository(await mkdtemp(join(tmpdir(), "flagwright-github-")));
    await repository.git(["init", "--bare", "--template=", `--initial-branch=${defaultBranch}`]);
    await appendFile(join(repository.path, "config"), CONFIG);
    return repository;
  }

  run(args: string[], input?: Uint8Array | string, env = {}) {
    return new Promise<Buffer>((resolve, reject) => {
      const isolated = { GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: "1", GIT_DIR: this.path };
      const child = spawn("git", args, { env: { PATH: process.env.PATH, ...isolated, ...env } });
      const output: Buffer[] = [];
      let errors = "";
      child.stdout.on("data", (chunk) => output.push(chunk));
      child.stderr.on("data", (chunk) => (errors += chunk));
      child.on("error", reject);
      child.on("close", (code) =>
        code === 0 ? resolve(Buffer.concat(output)) : reject(new Error(`git ${args.join(" ")}: ${errors}`)),
      );
      // Git may exit before it reads its input; the exit code tells the story.
      child.stdin.on("error", () => {});
      child.stdin.end(input);
    });
  }

  async git(args: string[], input?: Uint8Array | string) {
    return (await this.run(args, input)).toString().trimEnd();
  }

  async lines(args: string[]) {
    return (await this.git(args)).split("\n").filter(Boolean);
  }

  async branches() {
    const lines = await this.lines(["for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads"]);
    return new Map(lines.map((line) => line.split(" ") as [string, string]));
  }

  async tip(branch: string): Promise<string | undefined> {
    return (await this.branches()).get(branch);
  }

  async setRef(ref: string, commit: string) {
    await this.git(commit === NO_COMMIT ? ["update-ref", "-d", ref] : ["update-ref", ref, commit]);
  }

  async contains(commit: string, ancestor: string) {
    return (await this.git(["rev-list", "-1", ancestor, `^${commit}`])) === "";
  }

  /** What `git diff` finds, as edits for `commit`. */
  async editsIn(...range: string[]) {
    const fields = (await this.git(["diff", "--raw", "-z", "--no-abbrev", "--no-renames", ...range])).split("\0");
    const edits = new Map<string, Buffer>();
    for (let index = 0; index + 1 < fields.length; index += 2) {
      const [, mode, , blob, status] = fields[index].split(" ");
      const path = fields[index + 1];
      edits.set(path, Buffer.from(status === "D" ? `D ${quoted(path)}\n` : `M ${mode} ${blob} ${quoted(path)}\n`));
    }
    return edits;
  }

  /** Writes a commit without moving any ref. */
  commit({ parents, edits, message, author, committer = author, atMs }: NewCommit) {
    const identity = (login) => `${login} <${login}@users.noreply.github.com> ${Math.floor(atMs / 1000)} +0000`;
    const stream = Buffer.concat([
      Buffer.from(`commit refs/scratch\nmark :1\nauthor ${identity(author)}\ncommitter ${identity(committer)}\n`),
      data(message),
      ...parents.map((parent, index) => Buffer.from(`${index === 0 ? "from" : "merge"} ${parent}\n`)),
      ...edits.values(),
      Buffer.from("\nget-mark :1\nreset refs/scratch\n\n"),
    ]);
    return this.git(["fast-import", "--quiet"], stream);
  }
}

interface NewCommit {
  parents: string[];
  edits: Map<string, Buffer>;
  message: string;
  author: string;
  committer?: string;
  atMs: number;
}

export function editsFor(files: Files) {
  return new Map(
    Object.entries(files).map(([path, file]) => {
      if (file === null) return [path, Buffer.from(`D ${quoted(path)}\n`)];
      const { mode, content } =
        typeof file === "string" || file instanceof Uint8Array ? { mode: "100644", content: file } : file;
      return [path, Buffer.concat([Buffer.from(`M ${mode} inline ${quoted(path)}\n`), data(content)])];
    }),
  );
}

function data(content: string | Uint8Array) {
  const bytes = Buffer.from(content);
  return Buffer.concat([Buffer.from(`data ${bytes.length}\n`), bytes, Buffer.from("\n")]);
}

function quoted(path: string) {
  return `"${path.replaceAll(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
}
