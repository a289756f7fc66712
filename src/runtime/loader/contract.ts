import type { Config } from "../config.ts";
import type { ConfigVersion } from "../published.ts";
import * as is from "../parse/shape.ts";
import type { Source } from "./source.ts";
import type { Trust } from "./verify.ts";

export interface LoaderOptions extends Trust {
  source: Source;
  /** The pause between reads. 30 seconds by default; with 0, only `refresh` reads. */
  refreshMs?: number;
  /** The longest that one read may take. 10 seconds by default. */
  timeoutMs?: number;
  /** Flags, kill switches or tools to treat as killed, whatever is published. */
  forceOff?: readonly string[];
  /** A text saved by `onUpdate`. With it, a restart survives an outage and cannot go back past that version. */
  saved?: string;
  /** Gets the text of each newer file. */
  onUpdate?: (text: string, config: Config) => unknown;
  /** Gets each failure. By default it is written to the console. */
  onError?: (error: Error) => unknown;
}

export interface LoaderStatus {
  version: ConfigVersion;
  /** Since the source last confirmed this config. Null if it never has, and the config is the saved one. */
  ageMs: number | null;
  refreshMs: number;
  /** Why the last read failed. Null if it did not. */
  failure: string | null;
}

export interface Loader {
  /** The newest good config. Read it afresh for each step and tool call. */
  readonly config: Config;
  /** Reads now. It never rejects: see `failure`. */
  refresh(): Promise<LoaderStatus>;
  status(): LoaderStatus;
  /** Replaces the `forceOff` list, at once and with no request. */
  setForceOff(names: readonly string[]): void;
  close(): void;
}

export const names = is.listOf(is.text);
const MAX_TIMER_MS = 2 ** 31 - 1;
const duration = is.optional(
  is.expecting("from 0 to 2147483647", (ms) => typeof ms === "number" && ms >= 0 && ms <= MAX_TIMER_MS),
);
export const optionsShape = is.fields({
  project: is.text,
  environment: is.text,
  refreshMs: duration,
  timeoutMs: duration,
  forceOff: is.optional(names),
});
