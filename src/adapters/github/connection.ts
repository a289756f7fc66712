import type { RestEndpointMethodTypes } from "@octokit/rest";
import { type Person, sameId } from "../../domain/act.ts";
import type { Clock } from "../../pipeline/ports/clock.ts";
import type { Client } from "./client.ts";

export type Replies = RestEndpointMethodTypes;

/** One repository on GitHub, as one identity sees it. */
export interface Connection extends Client {
  repo: { owner: string; repo: string };
  defaultBranch: string;
  /** Our own login. */
  self: string;
  clock: Clock;
}

export type Account = { login: string; type: string } | null | undefined;

export const PAGE_SIZE = 100;

/** A deleted account comes as null. It counts as a bot, so that it approves nothing. */
export function personOf(account: Account): Person {
  return account ? { id: account.login, bot: account.type !== "User" } : { id: "ghost", bot: true };
}

export function isOurs({ self }: Connection, { user }: { user: Account }): boolean {
  return sameId(personOf(user).id, self);
}

/** GitHub leaves out the milliseconds. With them, its times and ours sort alike as text. */
export function timeOf(timestamp: string): string {
  return new Date(timestamp).toISOString();
}

export function splitName(fullName: string): Connection["repo"] {
  const [owner = "", repo = ""] = fullName.split("/");
  return { owner, repo };
}

export function isOwnRepository({ repo }: Connection, fullName: string | null): boolean {
  return fullName !== null && sameId(fullName, `${repo.owner}/${repo.repo}`);
}
