import { setTimeout as sleep } from "node:timers/promises";
import { gitFailure, type Git, type GitResult } from "./git.ts";
import type { Transport } from "./transport.ts";

export interface RemoteOptions {
  defaultBranch: string;
  /** A scratch repository is kept shallow and blobless. A user's own clone is never made so. */
  scratch: boolean;
  /** For a ledger credential apart from the one that reads. */
  push?: { url: string; env: NodeJS.ProcessEnv };
}

const FETCH = ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--no-auto-gc"];
const FETCH_TRIES = 3;
const FIRST_DEPTH = 8;
const UNSHALLOW = 2 ** 31 - 1;

export function remoteTransport(git: Git, { defaultBranch, scratch, push }: RemoteOptions): Transport {
  const refOf = (branch: string) => `refs/remotes/origin/${branch}`;
  const specOf = (branch: string) => `+refs/heads/${branch}:${refOf(branch)}`;
  const pullSpecs = new Set<string>();
  const blobs = new Set<string>();
  const thin = scratch ? ["--filter=blob:none"] : [];
  let depth = FIRST_DEPTH;
  let shallow = scratch;
  let queue: Promise<unknown> = Promise.resolve();

  /** One at a time, since each takes the lock on the list of shallow commits. */
  function fetch(args: string[], input?: string): Promise<GitResult> {
    const run = async (): Promise<GitResult> => {
      for (let tries = 1; ; tries++) {
        const config = input === undefined ? [] : ["-c", "fetch.negotiationAlgorithm=noop"];
        const result = await git.attempt([...config, ...FETCH, ...thin, ...args], { input });
        if (
          result.ok ||
          tries === FETCH_TRIES ||
          /find remote ref|Authentication failed|could not read/.test(result.stderr)
        )
          return result;
        await sleep(200 * tries);
      }
    };
    const result = queue.then(run);
    queue = result.catch(() => {});
    return result;
  }

  async function mustFetch(args: string[], input?: string): Promise<void> {
    const result = await fetch(args, input);
    if (!result.ok) throw gitFailure("fetch", result);
  }

  async function fetchBranches(branches: readonly string[]): Promise<string[]> {
    if (branches.length === 0) return [];
    // Once it has a tip, a plain fetch adds what is new and keeps what was deepened.
    const first = shallow;
    const result = await fetch([...(first ? [`--depth=${depth}`] : []), "origin", ...branches.map(specOf)]);
    if (result.ok) shallow = false;
    if (result.ok) return [];
    const missing = branches.find((branch) =>
      result.stderr.split("\n").some((line) => line.trim().endsWith(`find remote ref refs/heads/${branch}`)),
    );
    if (missing === undefined) throw gitFailure("fetch", result);
    return [missing, ...(await fetchBranches(branches.filter((branch) => branch !== missing)))];
  }

  return {
    refOf,
    fetch: fetchBranches,

    async fetchPullRequests(numbers) {
      const specs = numbers.map((number) => `+refs/pull/${number}/head:refs/flagwright/pull/${number}`);
      for (const spec of specs) pullSpecs.add(spec);
      // Without a depth, a branch that left before the shallow edge would bring all the history behind it.
      if (specs.length > 0) await mustFetch([...(scratch ? [`--depth=${depth}`] : []), "origin", ...specs]);
    },

    async fetchBlobs(ids) {
      const wanted = scratch ? [...new Set(ids)].filter((id) => !blobs.has(id)) : [];
      if (wanted.length > 0) await mustFetch(["--stdin", "origin"], `${wanted.join("\n")}\n`);
      for (const id of wanted) blobs.add(id);
    },

    async deepen() {
      if (depth === UNSHALLOW || (await git.run(["rev-parse", "--is-shallow-repository"])).trim() !== "true")
        return false;
      depth = depth > 4000 ? UNSHALLOW : depth * 8;
      await mustFetch([
        depth === UNSHALLOW ? `--depth=${depth}` : `--deepen=${depth}`,
        "origin",
        specOf(defaultBranch),
        ...pullSpecs,
      ]);
      return true;
    },

    async push(branch, commit, expected) {
      const ref = `refs/heads/${branch}`;
      const args = [
        // Over HTTP git ignores --no-thin, and would first fetch each file that is replaced, to send a delta.
        "-c",
        "pack.window=0",
        "push",
        "--quiet",
        "--no-thin",
        `--force-with-lease=${ref}:${expected ?? ""}`,
        push?.url ?? "origin",
        `${commit}:${ref}`,
      ];
      const result = await git.attempt(args, { env: push?.env });
      return result.ok ? undefined : gitFailure(`push to ${branch}`, result);
    },
  };
}
