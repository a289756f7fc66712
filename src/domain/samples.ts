import { evaluate, type FlagSet } from "../runtime/evaluate.ts";
import type { Context } from "../runtime/flag.ts";
import { isRecord } from "../runtime/record.ts";
import { sameJson } from "./canonical-json.ts";
import type { Change } from "./change.ts";
import { controlOf } from "./ledger/publish.ts";
import { dependenciesIn, type LedgerState } from "./ledger/state.ts";
import { SAMPLES_PATH } from "./paths.ts";
import type { Target } from "./served.ts";
import { dependenciesOf, type Snapshot } from "./snapshot.ts";

export const MAX_SAMPLES_BYTES = 8 * 1024 * 1024;
const MAX_FLAGS_COUNTED = 20;

export interface Sample {
  id: string;
  context: Context;
}

export interface SampleCount {
  name: string;
  gain: number;
  lose: number;
  /** They get a variant before and after, but another one. */
  move: number;
}

/** One JSON object a line. Its `id` is the conversation's, and its line number where it has none. */
export function parseSamples(text: string): Sample[] | Error {
  const samples: Sample[] = [];
  for (const [index, line] of text.split("\n").entries()) {
    if (line.trim() === "") continue;
    const context = objectIn(line);
    if (context === undefined)
      return new Error(`${SAMPLES_PATH}:${index + 1} is not a JSON object. Write one context a line.`);
    const { id } = context;
    samples.push({ id: typeof id === "string" || typeof id === "number" ? String(id) : String(index + 1), context });
  }
  return samples;
}

function objectIn(line: string): Context | undefined {
  try {
    const value: unknown = JSON.parse(line);
    return isRecord(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** Runs the evaluator that applications run, before and after, on the flag and those that it changes. */
export function countSamples(change: Change, state: LedgerState, samples: readonly Sample[]): SampleCount[] {
  const { target } = change.request;
  const flags = [target, ...change.touched].filter(({ type }) => type === "flag").slice(0, MAX_FLAGS_COUNTED);
  const direct = [...flags, ...dependenciesOf(target, change.before), ...dependenciesOf(target, change.after)];
  const around = [...direct, ...dependenciesIn(state, direct)].map((each): [Target, Snapshot] => [
    each,
    state.snapshot(each),
  ]);
  const [before, after] = [flagSet([...around, [target, change.before]]), flagSet([...around, [target, change.after]])];
  return flags.map(({ name }) => {
    const count = { name, gain: 0, lose: 0, move: 0 };
    for (const { id, context } of samples) {
      const [was, is] = [evaluate(before, name, id, context), evaluate(after, name, id, context)];
      if (was.on !== is.on) count[is.on ? "gain" : "lose"]++;
      else if (is.on && !sameJson(was.value, is.value)) count.move++;
    }
    return count;
  });
}

function flagSet(snapshots: [Target, Snapshot][]): FlagSet {
  const set: FlagSet & Required<Pick<FlagSet, "controls">> = { flags: {}, segments: {}, controls: {} };
  for (const [{ name, type }, snapshot] of snapshots) {
    if (snapshot.segment) set.segments[name] = snapshot.segment;
    if (type === "flag") delete set.flags[name];
    if (snapshot.flag === undefined || snapshot.archived) continue;
    set.flags[name] = snapshot.flag;
    set.controls[name] = controlOf({ snapshot, changed_at: "" });
  }
  return set;
}
