import { inherited, movesOf } from "../effect.ts";
import { MAX_STEP_WINDOW_MS } from "../policy/load.ts";
import { SCHEDULER } from "../policy/scope.ts";
import type { Target } from "../served.ts";
import { ABSENT, type Snapshot } from "../snapshot.ts";
import { deadlineMs } from "../time.ts";
import type { Link, Outcome } from "./entry.ts";
import { observe } from "./observe.ts";
import type { LedgerState, TargetRecord } from "./state.ts";

/** What an outcome does to its target's record. */
export function conclude(state: LedgerState, entry: Outcome & Link): void {
  const { target, provider, status, observed, request_id } = entry;
  if (target === undefined || request_id === null) return;
  if (status === "denied" && entry.proposer.name === SCHEDULER) return keepTemporary(state, target, entry);
  if (provider === undefined || !entry.final) return;
  const attempted = entry.attempt_seq !== undefined;
  if (!attempted && status !== "applied") return;
  const record = observed === null ? state.record(target) : observe(state, target, provider.type, observed);
  if (record === undefined) return;
  if (status === "applied") state.setRecord({ ...record, ...afterApplied(record, entry, state.head.epoch) });
  if (status === "unverified" || status === "diverged") {
    // Whatever the provider now serves, live conversations must still get the retreat.
    const retreats = retreatsAfter(record, entry, state.head.epoch);
    const temporary = entry.due
      ? [...(record.temporary ?? []), { request_id, due: entry.due, revision: null }]
      : record.temporary;
    state.setRecord({ ...record, retreats, temporary, hold: { seq: entry.seq, status, request_id } });
  }
}

/** Closing the scheduler's rollback is the decision to keep the change. */
function keepTemporary(state: LedgerState, target: Target, entry: Outcome): void {
  const record = state.record(target);
  if (record !== undefined) state.setRecord({ ...record, temporary: withoutParent(record.temporary, entry) });
}

function withoutParent<Item extends { request_id: string }>(items: Item[] | undefined, entry: Outcome): Item[] {
  return (items ?? []).filter(({ request_id }) => request_id !== entry.parent_request_id);
}

function retreatsAfter({ retreats }: TargetRecord, entry: Outcome & Link, epoch: number): TargetRecord["retreats"] {
  const { retreat, request_id, seq, at } = entry;
  if (retreat === undefined || request_id === null) return retreats;
  const others = (retreats ?? []).filter((each) => each.live_conversations !== retreat.live_conversations);
  return [...others, { ...retreat, request_id, at, version: { epoch, seq } }];
}

function afterApplied(record: TargetRecord, entry: Outcome & Link, epoch: number): Partial<TargetRecord> {
  const { before = ABSENT, at, due } = entry;
  const after = entry.observed ?? record.snapshot;
  const request_id = entry.request_id ?? "";
  const orNone = <Item>(items: Item[] | undefined) => (items?.length ? items : undefined);
  if (entry.operation === "acknowledge_state") {
    // Lifting a hold is no decision to keep an unconfirmed change for good.
    const standing = record.temporary?.filter(({ revision }) =>
      revision === null ? record.hold !== undefined : revision === after.revision,
    );
    return { hold: undefined, drift: undefined, temporary: orNone(standing) };
  }
  const recent = inherited(withoutParent(record.steps, entry), before, after).filter(
    (step) => Date.parse(at) - Date.parse(step.at) < MAX_STEP_WINDOW_MS,
  );
  const moves = entry.parent_request_id === undefined ? movesOf(before, after) : [];
  const temporary = [
    ...withoutParent(record.temporary, entry),
    ...(due ? [{ request_id, due, revision: after.revision }] : []),
  ];
  return {
    steps: orNone([...recent, ...moves.map((move) => ({ ...move, at, request_id }))]),
    temporary: after.archived ? undefined : orNone(temporary),
    extensions: (record.extensions ?? 0) + Number(isExtension(before, after)) || undefined,
    retreats: orNone(withoutParent(retreatsAfter(record, entry, epoch), entry)),
    ...(entry.attempt_seq !== undefined && { drift: undefined }),
  };
}

/** Removing the date is the longest extension of all. */
export function isExtension(before: Snapshot, after: Snapshot): boolean {
  const [was, is] = [before.metadata?.expires_at, after.metadata?.expires_at];
  return was !== undefined && (is === undefined || deadlineMs(is) > deadlineMs(was));
}
