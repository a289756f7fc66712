import { cached } from "../../runtime/record.ts";
import { sha256 } from "../canonical-json.ts";
import type { Target } from "../served.ts";
import { placeKey, targetKey, type Place } from "../target.ts";

export const HEAD_PATH = "ledger.json";
export const AUDIT_FOLDER = "audit";
export const STATE_FOLDER = "state";
/** An append rewrites one segment, and an entry's segment follows from its `seq`. */
const SEGMENT_ENTRIES = 256;

export function segmentStart(seq: number): number {
  return seq - ((seq - 1) % SEGMENT_ENTRIES);
}

export function segmentPath(seq: number): string {
  return `${AUDIT_FOLDER}/${String(segmentStart(seq)).padStart(12, "0")}.jsonl`;
}

/** In lower case, so that names which differ only by case meet in one file and the second is refused. */
export const recordPath = cached((target: Target) => `${STATE_FOLDER}/${targetKey(target).toLowerCase()}.json`);

export function flowsPath(place: Place): string {
  return `index/flows/${placeKey(place).toLowerCase()}.json`;
}

/** 4,096 buckets keep each one small at a million requests. */
export function requestsPath(requestId: string): string {
  const hash = sha256(requestId);
  return `index/requests/${hash.slice(0, 2)}/${hash.charAt(2)}.json`;
}

export function flagdPath(place: Place): string {
  return `published/${placeKey(place)}/flagd.json`;
}
