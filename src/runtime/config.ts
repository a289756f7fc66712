import { demand } from "./demand.ts";
import type { Switches } from "./kills.ts";
import type { ConfigVersion, Published } from "./published.ts";
import { isRecord } from "./record.ts";

/** One environment's published flags, with this process's `forceOff` list. Never change one: make a copy. */
export type Config = Published & Pick<Switches, "forceOff">;

/**
 * Reads the text of a published file that you trust, and throws a TypeError if it is another kind of file. The loader
 * also checks the signature and every field.
 */
export function parseConfig(text: string): Config {
  const file = parseJson(text);
  const config = isRecord(file) && file.config;
  demand(isPublished(config), "Expected what `flagwright export` prints, in format 1.");
  return config;
}

function isPublished(config: unknown): config is Published {
  return (
    isRecord(config) &&
    config.format === 1 &&
    [config.version, config.flags, config.segments, config.controls].every(isRecord)
  );
}

/** Undefined if the text is not JSON. Trimming also drops a byte order mark. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text.trim());
  } catch {
    return undefined;
  }
}

export function isOlder(one: ConfigVersion, other: ConfigVersion): boolean {
  return (one.epoch - other.epoch || one.seq - other.seq) < 0;
}
