import { gitFailure, type Git } from "./git.ts";

/** Where the branches live: in this repository itself, or on a server. */
export interface Transport {
  /** The local ref that holds a branch once it is fetched. */
  refOf(branch: string): string;
  /** Brings branches up to date, and returns those that do not exist. */
  fetch(branches: readonly string[]): Promise<string[]>;
  fetchPullRequests(numbers: readonly number[]): Promise<void>;
  fetchBlobs(ids: readonly string[]): Promise<void>;
  /** Gets more of the default branch's and the pull requests' history. False once there is no more to get. */
  deepen(): Promise<boolean>;
  /** Returns git's complaint if the branch did not move. */
  push(branch: string, commit: string, expected: string | null): Promise<Error | undefined>;
}

export function localTransport(git: Git): Transport {
  return {
    refOf: (branch) => `refs/heads/${branch}`,
    fetch: async () => [],
    fetchPullRequests: async () => {},
    fetchBlobs: async () => {},
    deepen: async () => false,
    async push(branch, commit, expected) {
      const result = await git.attempt([
        "-c",
        "core.filesRefLockTimeout=3000",
        "update-ref",
        `refs/heads/${branch}`,
        commit,
        expected ?? "",
      ]);
      return result.ok ? undefined : gitFailure("update-ref", result);
    },
  };
}
