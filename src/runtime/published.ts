import type { Flag, Segment } from "./flag.ts";

/** Orders published files: by `epoch`, which a recovery raises, then by the ledger entry `seq`. */
export interface ConfigVersion {
  epoch: number;
  seq: number;
}

export type Binding = "frozen" | "dynamic" | "kill_switch";

/** Applies to conversations that got the variant from a config older than `version`. */
export interface Retreat {
  live_conversations: "let_finish" | "safe_point" | "immediate";
  version: ConfigVersion;
  at: string;
  request_id: string;
  reason: string;
}

/** How a flag binds conversations. Published for every provider. */
export interface Control {
  revision: string;
  binding: Binding;
  /** When what the flag serves last changed. */
  changed_at: string;
  /** True while a kill switch is off. */
  killed?: true;
  /** The tools that a kill switch guards. */
  tools?: string[];
  /** The flags that a kill switch guards. */
  guards?: string[];
  /** The newest retreat of each manner. They outlive a reopening, for conversations that were asleep. */
  retreats?: Retreat[];
  /** For an outside provider, which knows nothing of a kill. */
  prerequisites?: string[];
  /** For an outside provider, whose SDK may lag: a retreat has closed the entry, and it has not been seen to reopen. */
  closed?: true;
}

/** One environment's flags. For an outside provider `flags` and `segments` are empty. Archived flags are left out. */
export interface Published {
  format: 1;
  ledger: string;
  project: string;
  environment: string;
  version: ConfigVersion;
  published_at: string;
  flags: Record<string, Flag>;
  segments: Record<string, Segment>;
  controls: Record<string, Control>;
}

/**
 * The file is this object as one line of RFC 8785 canonical JSON, so `config` comes first. `signature.value` is the
 * base64 Ed25519 signature of `PUBLISHED_SIGNATURE_PREFIX` followed by the bytes of `config` as they stand in the file.
 */
export interface PublishedFile {
  config: Published;
  signature: { key_id: string; value: string };
}

export const PUBLISHED_SIGNATURE_PREFIX = "flagwright published flags 1\n";

/** A key signs the entries from `from_seq` through `until_seq`. */
export interface LedgerKey {
  id: string;
  /** The 32 raw Ed25519 bytes, in base64. */
  public_key: string;
  from_seq: number;
  until_seq?: number;
}

/** The content of `policies/ledger-keys.json`. */
export interface LedgerKeys {
  format: 1;
  ledger: string;
  keys: LedgerKey[];
}

export const LEDGER_BRANCH = "flagwright/ledger";

/** Where an environment's published file is on the ledger branch. */
export function publishedPath(project: string, environment: string): string {
  return `published/${project}/${environment}/flags.json`;
}

/** The key that may sign at `seq` under this id, if there is one. */
export function keyAt(keys: readonly LedgerKey[], id: string, seq: number): LedgerKey | undefined {
  return keys.find((key) => key.id === id && key.from_seq <= seq && seq <= (key.until_seq ?? Infinity));
}
