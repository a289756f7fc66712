import { isOutside } from "../cast.ts";
import { dependsOn, sameServed, type State } from "./flags.ts";

interface Known {
  /** For an outside flag, only the metadata is kept here. */
  state: State;
  changedAt: number;
  steps: { id: string; from: number; at: number }[];
  retreats: Map<string, string>;
  hold: boolean;
  drifted: boolean;
}

/** What the flags must be after the entries so far, worked out from the envelopes alone. */
export class Model {
  readonly targets = new Map<string, Known>();
  readonly applied = new Map<string, { operation: string; before: State; after: State }>();
  /** By request id: the text of the envelope that owns it, and the entry of its result. */
  readonly owners = new Map<string, { text: string; seq?: number }>();

  of(key: string): Known {
    if (!this.targets.has(key))
      this.targets.set(key, {
        state: { revision: null },
        changedAt: 0,
        steps: [],
        retreats: new Map(),
        hold: false,
        drifted: false,
      });
    return this.targets.get(key)!;
  }

  apply(key: string, envelope: any, { before, after }: { before: State; after: State }, now: number) {
    const { request_id: id, parent_request_id: parent, operation } = envelope;
    const known = this.of(key);
    const [from, to] = [before.flag?.percentage ?? 0, after.flag?.percentage ?? 0];
    this.applied.set(id, { operation, before, after });
    known.steps = [
      ...known.steps.filter((step) => step.id !== parent),
      ...(from === to || parent ? [] : [{ id, from, at: now }]),
    ];
    if (operation === "acknowledge_state") known.hold = known.drifted = false;
    this.retreat(key, envelope);
    if (!sameServed(before, after)) known.changedAt = now;
    known.state = after;
    if (isOutside(key) || (sameServed(before, after) && operation !== "retreat_variant")) return;
    for (const [other, each] of this.targets) {
      if (other === key || dependsOn(other, each.state).includes(key))
        each.state = { ...each.state, revision: String(Number(each.state.revision) + 1) };
    }
  }

  retreat(key: string, { request_id, requested }: any) {
    if (requested.live_conversations) this.of(key).retreats.set(requested.live_conversations, request_id);
  }
}
