import { setTimeout as sleep } from "node:timers/promises";
import type { Static, TSchema } from "typebox";
import { CannotTell } from "../../domain/cannot-tell.ts";
import { describeFailure, exchange, jsonOf, succeeded } from "./exchange.ts";
import type { Reply, Service, ServiceRequest } from "./exchange.ts";
import { fits, misfitOf } from "./shape.ts";

const FAILURE_WAITS_MS = [100, 300, 900];
const MAX_RATE_LIMITED_TRIES = 8;
const MIN_RATE_WAIT_MS = 100;
const MAX_RATE_WAIT_MS = 65_000;

interface FindOptions {
  /** The statuses that mean there is no such thing. */
  absent?: number[];
  headers?: Record<string, string>;
}

/** Reads with the read credential. Each method throws `CannotTell` unless it gets an answer of the expected shape. */
export interface Reader {
  get<Schema extends TSchema>(path: string, schema: Schema): Promise<Static<Schema>>;
  find<Schema extends TSchema>(
    path: string,
    schema: Schema,
    options?: FindOptions,
  ): Promise<Static<Schema> | undefined>;
}

export function createReader(service: Service): Reader {
  // Shared, so that one 429 holds back the reads that run beside it.
  let resumeAt = 0;

  async function patiently(request: ServiceRequest): Promise<Reply> {
    const waitsMs = [...FAILURE_WAITS_MS];
    for (let limited = 0; ;) {
      if (resumeAt > Date.now()) await sleep(resumeAt - Date.now());
      const reply = await exchange(service, "read", request);
      if (reply.status === 429) {
        if (++limited === MAX_RATE_LIMITED_TRIES) return reply;
        resumeAt = Math.max(resumeAt, Date.now() + rateWaitMs(reply.headers, limited));
        continue;
      }
      const waitMs = reply.status === null || reply.status >= 500 ? waitsMs.shift() : undefined;
      if (waitMs === undefined) return reply;
      await sleep(waitMs);
    }
  }

  function parsed<Schema extends TSchema>(path: string, schema: Schema, reply: Reply): Static<Schema> {
    const what = `Could not read ${path.replace(/\?.*/, "")}`;
    if (!succeeded(reply)) throw new CannotTell(`${what}: ${describeFailure(service, "read", reply)}`);
    const json = jsonOf(reply);
    if (fits(schema, json)) return json;
    throw new CannotTell(
      `${what}: the reply is not what ${service.name} sends (${misfitOf(schema, json)}). Check the address in the policy.`,
    );
  }

  return {
    get: async (path, schema) => parsed(path, schema, await patiently({ method: "GET", path })),
    async find(path, schema, { absent = [404], headers } = {}) {
      const reply = await patiently({ method: "GET", path, headers });
      return reply.status !== null && absent.includes(reply.status) ? undefined : parsed(path, schema, reply);
    },
  };
}

function rateWaitMs(headers: Headers, tries: number): number {
  const afterSeconds = Number(headers.get("retry-after") ?? Number.NaN);
  // LaunchDarkly's is in epoch milliseconds, which ky's own retries would misread.
  const resetAt = Number(headers.get("x-ratelimit-reset") ?? Number.NaN);
  const askedMs = [afterSeconds * 1000, resetAt - Date.now()].find(Number.isFinite) ?? 1000;
  return Math.min(Math.max(askedMs, MIN_RATE_WAIT_MS * 2 ** (tries - 1)), MAX_RATE_WAIT_MS);
}
