import type { PullRequest } from "../../pipeline/ports/forge.ts";
import { type Connection, personOf, type Replies, timeOf } from "./connection.ts";

export type ListedPull = Replies["pulls"]["list"]["response"]["data"][number];
type WholePull = Replies["pulls"]["get"]["response"]["data"];

export function pullRequestOf(pull: ListedPull | WholePull): PullRequest {
  // Null for a deleted fork, whatever the types say.
  const source: { full_name: string } | null = pull.head.repo;
  return {
    number: pull.number,
    author: personOf(pull.user),
    state: pull.merged_at ? "merged" : pull.state === "open" ? "open" : "closed",
    baseBranch: pull.base.ref,
    headBranch: pull.head.ref,
    head: pull.head.sha,
    headRepository: source?.full_name ?? null,
    updatedAt: timeOf(pull.updated_at),
    url: pull.html_url,
  };
}

export function getPullRequest(github: Connection, number: number): Promise<PullRequest> {
  return github.read({ to: `read pull request ${number}`, needs: "`pull-requests: read`" }, async ({ rest }) => {
    const { data } = await rest.pulls.get({ ...github.repo, pull_number: number });
    return pullRequestOf(data);
  });
}
