import { generateKeyPairSync, sign } from "node:crypto";
import canonicalize from "canonicalize";
import type { Config, Control, Flag, Published, Retreat, Segment } from "../../../src/runtime/index.ts";
import { PUBLISHED_SIGNATURE_PREFIX, type LedgerKey } from "../../../src/runtime/published.ts";

export const START = new Date("2027-03-01T00:00:00.000Z");

export function hoursIn(hours: number): { now: Date } {
  return { now: new Date(START.getTime() + hours * 3_600_000) };
}

export function flag(fields: Partial<Flag> = {}): Flag {
  const open = { enabled: true, exclude: [], prerequisites: [], allowlist: [], rules: [] };
  return { ...open, percentage: 100, variant: "new", fallback: "stable", ...fields };
}

interface Extras {
  controls?: Record<string, Partial<Control>>;
  segments?: Record<string, Segment>;
}

/** Made-up published flags at `seq`. Each flag is frozen, at revision `seq`, unless `controls` says otherwise. */
export function configAt(
  seq: number,
  flags: Record<string, Flag>,
  { controls = {}, segments = {} }: Extras = {},
): Config {
  const usual = { revision: String(seq), binding: "frozen", changed_at: START.toISOString() } as const;
  const given = new Map(Object.entries(controls));
  return {
    format: 1,
    ledger: "made-up-ledger",
    project: "support",
    environment: "production",
    version: { epoch: 1, seq },
    published_at: START.toISOString(),
    flags,
    segments,
    controls: Object.fromEntries(
      [...Object.keys(flags), ...given.keys()].map((name) => [name, { ...usual, ...given.get(name) }]),
    ),
  };
}

export function retreatAt(seq: number, manner: Retreat["live_conversations"]): Retreat {
  const version = { epoch: 1, seq };
  return {
    live_conversations: manner,
    version,
    at: START.toISOString(),
    request_id: `retreat-${seq}`,
    reason: "Answers ramble",
  };
}

/** A flag `flow` at 100%, and a kill switch `refunds` that guards it and the tool `issue_refund`. */
export function switchedAt(seq: number, state: "on" | "killed"): Config {
  const guarding = { binding: "kill_switch", tools: ["issue_refund"], guards: ["flow"] } satisfies Partial<Control>;
  const refunds = flag({ enabled: state === "on", variant: true, fallback: false });
  const control: Partial<Control> = state === "killed" ? { ...guarding, killed: true } : guarding;
  return configAt(seq, { flow: flag(), refunds }, { controls: { refunds: control } });
}

export function newSigner(id = "key-1") {
  const { publicKey, privateKey } = generateKeyPairSync("ed25519");
  const raw = publicKey.export({ type: "spki", format: "der" }).subarray(-32);
  const key: LedgerKey = { id, public_key: raw.toString("base64"), from_seq: 0 };
  const fileOf = (config: Published) => {
    const value = sign(null, Buffer.from(PUBLISHED_SIGNATURE_PREFIX + canonicalize(config)), privateKey).toString(
      "base64",
    );
    return `${canonicalize({ config, signature: { key_id: id, value } })}\n`;
  };
  return { key, fileOf, trust: trustIn(key) };
}

export function trustIn(...keys: LedgerKey[]) {
  return { keys: { format: 1, ledger: "made-up-ledger", keys }, project: "support", environment: "production" };
}

/** A seeded generator of numbers from 0 up to 1. */
export function seeded(seed: number): () => number {
  let state = seed;
  return () => {
    state = (state + 0x9e3779b9) | 0;
    let mixed = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
    mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
    return ((mixed ^ (mixed >>> 16)) >>> 0) / 2 ** 32;
  };
}
