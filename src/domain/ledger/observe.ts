import type { Target } from "../served.ts";
import { ABSENT, dependenciesOf, sameServed, type Snapshot } from "../snapshot.ts";
import { sameTarget } from "../target.ts";
import type { Observed } from "./entry.ts";
import { dependentsOf, type LedgerState, type TargetRecord } from "./state.ts";

export const BUILTIN = "builtin";

export function nextRevision(snapshot: Snapshot): string {
  return String(Number(snapshot.revision ?? 0) + 1);
}

/** Stores a reading, unless a later one is there. */
export function observe(state: LedgerState, target: Target, provider: string, observed: Observed): TargetRecord {
  const { read_at, ...snapshot } = observed;
  const known = state.record(target);
  if (known !== undefined && provider !== BUILTIN && Date.parse(read_at) < Date.parse(known.read_at)) return known;
  const before = known?.snapshot ?? ABSENT;
  const changed_at = known !== undefined && sameServed(before, snapshot) ? known.changed_at : read_at;
  const record = { ...known, target, provider, snapshot, read_at, changed_at };
  state.setRecord(record);
  if (provider === BUILTIN && before.revision !== snapshot.revision) relink(state, target, before, snapshot);
  if (isOpenFlow(before) !== isOpenFlow(snapshot)) {
    const others = state.flows(target).filter((name) => name !== target.name);
    state.setFlows(target, isOpenFlow(snapshot) ? [...others, target.name].sort() : others);
  }
  return record;
}

export function isOpenFlow(snapshot: Snapshot): boolean {
  return snapshot.metadata?.flow === true && snapshot.archived === undefined && snapshot.flag !== undefined;
}

/** Keeps the reverse links, and moves the revision of all that depends on the target. */
function relink(state: LedgerState, target: Target, before: Snapshot, after: Snapshot): void {
  const update = (each: Target, change: (record: TargetRecord) => Partial<TargetRecord>) => {
    const record = state.record(each);
    if (record !== undefined) state.setRecord({ ...record, ...change(record) });
  };
  const others = ({ dependents = [] }: TargetRecord) => dependents.filter((each) => !sameTarget(each, target));
  for (const each of dependenciesOf(target, before)) update(each, (record) => ({ dependents: others(record) }));
  for (const each of dependenciesOf(target, after))
    update(each, (record) => ({ dependents: [...others(record), target] }));
  for (const each of dependentsOf(state, [target])) {
    update(each, ({ snapshot }) => ({ snapshot: { ...snapshot, revision: nextRevision(snapshot) } }));
  }
}
