import type { Call, Guarantee, Prepared, Reading, Receipt, Served, Target, Wanted } from "../../domain/served.ts";

/** A reading, with the steps that depend on exactly what was read. */
export interface Observation extends Reading {
  /** Plans the calls that turn this reading into `wanted`, changing nothing else. Pure. */
  prepare(wanted: Wanted): Prepared;
  /** Taking this as the read-back after `calls` were sent to `before`, says how another write raced them, if one did. */
  raced(before: Served & Pick<Reading, "revision">, calls: Call[]): Promise<string | undefined>;
}

export interface Probe {
  name: string;
  result: "ok" | "failed" | "could_not_check";
  detail: string;
}

/**
 * An outside flag service, bound to one project and environment. Everything but `write` and `probe` uses only the read
 * credential, retries, follows pages, respects rate limits, and throws `CannotTell` when it gets no answer.
 */
export interface Provider {
  guarantee: Guarantee;
  /**
   * A target that does not exist reads as `{ revision: null, served: {} }`. `prerequisites` names the flags that
   * `prepare` may be asked to add as such, which it has to know about and cannot look up.
   */
  read(target: Target, options?: { prerequisites?: string[] }): Promise<Observation>;
  /** Every flag that is not archived and that `wanted` accepts, by name, with the revision that `read` would give. */
  readFlags(wanted: (name: string) => boolean): Promise<Map<string, Reading>>;
  /** Throws `CannotTell`, without a request, if `write` has no credential. */
  assertWritable(): void;
  /**
   * Sends each call at most once, in order. It stops at the first that is not accepted, or when `obstacle`, asked between
   * calls, gives a reason. Never throws.
   */
  write(calls: Call[], obstacle?: () => string | undefined): Promise<Receipt>;
  /** Checks the address, the credentials and, where a dry run can, the conditional write. Changes nothing. */
  probe(): Promise<Probe[]>;
}

export type Access = "read" | "write";

/** What an adapter is built from. `project` and `environment` are the policy's names, `remote` the service's. */
export interface ProviderSettings {
  url: string;
  project: string;
  environment: string;
  remote: { project: string; environments: Record<string, string> };
  /** `variable` names where the token is expected, for messages. */
  credentials: Record<Access, { token: string | undefined; variable: string }>;
}
