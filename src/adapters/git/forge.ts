import { personNamed } from "../../domain/act.ts";
import { CannotTell } from "../../domain/cannot-tell.ts";
import type { Forge } from "../../pipeline/ports/forge.ts";
import type { Repository } from "../../pipeline/ports/repository.ts";

/** No server: a merge commit is the merge, and its committer is the approver. */
export function plainGitForge(repository: Repository): Forge {
  return {
    async landingOf(id, line) {
      const commit = line.find((each) => each.id === id);
      if (commit === undefined) throw new CannotTell(`${id} is not on ${repository.defaultBranch}.`);
      const landing = { base: commit.parents[0] ?? null, head: id };
      if (commit.parents.length < 2) return { ...landing, via: "push", author: personNamed(commit.author), acts: [] };
      const authors = await repository.authorsBehind(commit, "changes");
      const merger = personNamed(commit.committer);
      return {
        ...landing,
        via: "merge_commit",
        // A file that no merged commit added was put in by whoever merged.
        author: merger,
        authors: new Map([...authors].map(([path, email]) => [path, personNamed(email)])),
        acts: [{ kind: "merge", by: merger, at: commit.committedAt }],
      };
    },
    teamMembers: (team) =>
      Promise.reject(new CannotTell(`Plain git has no teams. List the emails of ${team} under teams in the policy.`)),
    canApprove: async () => true,
  };
}
