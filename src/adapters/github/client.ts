import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { retry } from "@octokit/plugin-retry";
import { throttling } from "@octokit/plugin-throttling";
import { Octokit } from "@octokit/rest";
import { CannotTell } from "../../domain/cannot-tell.ts";
import type { Clock } from "../../pipeline/ports/clock.ts";
import { explainFailure, type Purpose } from "./failure.ts";

/** Later versions drop `merge_commit_sha`, which ties a pull request to its commits. */
const API_VERSION = "2022-11-28";
const TIMEOUT_MS = 20_000;
const MAX_RATE_LIMIT_WAIT_SECONDS = 60;
const READ_RETRIES = 2;
/** GitHub allows 80 writes of content a minute. */
const WRITES_PER_MINUTE = 75;

export interface Client {
  /** Retried after a server error, and after a rate limit that ends soon. */
  read<T>(purpose: Purpose, call: (octokit: Octokit) => Promise<T>): Promise<T>;
  /** Sent once and one at a time: a write whose reply is lost may have landed. */
  write<T>(purpose: Purpose, call: (octokit: Octokit) => Promise<T>): Promise<T>;
}

export function createClient({ apiUrl, token, clock }: { apiUrl: string; token: string; clock: Clock }): Client {
  const ignore = (): void => {};
  const common = {
    baseUrl: apiUrl.replace(/\/+$/, ""),
    auth: token,
    userAgent: "flagwright",
    log: { debug: ignore, info: ignore, warn: ignore, error: ignore },
    request: { fetch: (url: string, init: RequestInit) => fetchWhole(apiUrl, url, init) },
  };
  const waitIfShort = (seconds: number, _request: unknown, _octokit: unknown, retries: number): boolean =>
    seconds <= MAX_RATE_LIMIT_WAIT_SECONDS && retries < READ_RETRIES;
  const reader = new (Octokit.plugin(retry, throttling))({
    ...common,
    retry: {
      retries: READ_RETRIES,
      retryAfterBaseValue: 200,
      doNotRetry: [400, 401, 403, 404, 409, 410, 422, 429, 451],
    },
    throttle: { id: randomUUID(), onRateLimit: waitIfShort, onSecondaryRateLimit: waitIfShort },
  });
  // The throttling plugin would put three seconds between any two comments, so writes are paced here instead.
  const writer = new Octokit(common);
  const paced = pacer(clock);

  async function explained<T>(purpose: Purpose, call: () => Promise<T>): Promise<T> {
    try {
      return await call();
    } catch (error) {
      if (error instanceof CannotTell) throw error;
      // No `cause`: Octokit's errors carry the request.
      const message = explainFailure(purpose, error);
      throw new CannotTell(token.trim() === "" ? message : message.replaceAll(token.trim(), "[token]"));
    }
  }

  return {
    read: (purpose, call) => explained(purpose, () => call(reader)),
    write: (purpose, call) => explained(purpose, () => paced(() => call(writer))),
  };
}

async function fetchWhole(apiUrl: string, url: string, init: RequestInit): Promise<Response> {
  // The address of a next page comes from the reply, and the token goes along.
  if (new URL(url).origin !== new URL(apiUrl).origin) throw new Error("a reply pointed to another host");
  const headers = new Headers(init.headers);
  headers.set("x-github-api-version", API_VERSION);
  const response = await fetch(url, { ...init, headers, signal: AbortSignal.timeout(TIMEOUT_MS) });
  // Octokit takes a body that breaks off for an empty list, which would read as "nobody did anything".
  if (response.ok && response.status !== 204) {
    await response
      .clone()
      .json()
      .catch(() => Promise.reject(new Error("the reply was cut short or is not JSON")));
  }
  return response;
}

function pacer(clock: Clock): <T>(write: () => Promise<T>) => Promise<T> {
  const sentAtMs: number[] = [];
  let last: Promise<unknown> = Promise.resolve();
  return (write) => {
    const result = last.then(async () => {
      const oldestMs = sentAtMs.length < WRITES_PER_MINUTE ? undefined : sentAtMs.shift();
      if (oldestMs !== undefined) await sleep(Math.min(60_000, Math.max(0, oldestMs + 60_000 - clock())));
      sentAtMs.push(clock());
      return write();
    });
    last = result.catch(() => undefined);
    return result;
  };
}
