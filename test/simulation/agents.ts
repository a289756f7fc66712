import type { MemoryWorld } from "../support/memory/world.ts";
import {
  BY_HAND,
  FREE_PLAN,
  isOutside,
  keyIn,
  OUTSIDE,
  PRODUCTION,
  RELEASE,
  SEGMENT,
  SERVED,
  STAGING,
} from "./cast.ts";
import { partOf } from "./oracle/flags.ts";
import type { Random } from "./random.ts";

const TARGETS = {
  [`${PRODUCTION}/alpha`]: 5,
  [`${PRODUCTION}/beta`]: 3,
  [`${PRODUCTION}/gate`]: 2,
  [`${PRODUCTION}/pay`]: 2,
  [`${PRODUCTION}/fresh`]: 1,
  [SEGMENT]: 1,
  [`${STAGING}/alpha`]: 3,
  [BY_HAND]: 8,
  [`${OUTSIDE}/pay`]: 3,
  [`${OUTSIDE}/fresh`]: 1,
};

/** Writes envelopes as agents do: from the state that they can see, and now and then with a slip. */
export class Agents {
  readonly written: any[] = [];
  readonly #world: MemoryWorld;
  readonly #random: Random;

  constructor(world: MemoryWorld, random: Random) {
    this.#world = world;
    this.#random = random;
  }

  envelope(operation: string, key: string, expected: object, requested: object) {
    const [project, environment, ...rest] = key.split("/");
    const envelope = {
      request_id: `r${this.written.length + 1}`,
      operation,
      [key === SEGMENT ? "segment" : "flag"]: { project, environment, name: rest.at(-1) },
      expected,
      requested,
      reason: "A made-up reason",
      impact: "A made-up impact",
      agent: { session: this.#random.pick(["run-1", "run-1", "run-1", "run-2"]) },
    };
    this.written.push(envelope);
    return envelope as any;
  }

  /** `near` makes the same flag likely. */
  next(near?: any) {
    const random = this.#random;
    const key = near && random.chance(0.2) ? keyIn(near) : random.weighted(TARGETS);
    const envelope = (random.chance(0.15) && this.#rollback()) || this.#change(key);
    const slip = random.weighted({ none: 40, impact: 1, agent: 1, unknownKey: 1, reusedId: 1, misread: 1 });
    if (slip === "impact" || slip === "agent") delete envelope[slip];
    if (slip === "unknownKey") envelope.urgent = true;
    if (slip === "reusedId") envelope.request_id = random.pick(this.written).request_id;
    if (slip === "misread" && "value" in envelope.expected) envelope.expected.value = !envelope.expected.value;
    return envelope;
  }

  #change(key: string) {
    const random = this.#random;
    const record = this.#world.ledgerFile(`state/${key}.json`);
    const { revision = null, served = record?.snapshot } = isOutside(key)
      ? this.#world.provider.peek(key)
      : (record?.snapshot ?? {});
    const seen = { ...served, metadata: record?.snapshot.metadata };
    const ask = (operation: string, requested: object, at = revision) =>
      this.envelope(operation, key, { ...partOf(operation, seen), revision: at }, requested);
    if (key === SEGMENT)
      return ask("edit_segment", { conditions: [{ ...FREE_PLAN, values: [random.pick(["free", "pro", "team"])] }] });
    if (revision === null)
      return ask("create_flag", { ...RELEASE, ...SERVED, percentage: random.pick([0, 20, 20, 100]) });
    const operation = random.weighted({
      set_boolean_flag: 8,
      set_rollout_percentage: 8,
      set_flag_value: 2,
      replace_targeting_rule: 2,
      set_flag_metadata: 3,
      retreat_variant: 1,
      archive_flag: key.startsWith(STAGING) ? 5 : key === `${PRODUCTION}/alpha` ? 0.5 : 0,
      acknowledge_state: record?.hold ? 12 : 0.5,
    });
    const requests = {
      set_boolean_flag: () => ({ value: seen.flag.enabled === random.chance(0.1) }),
      set_rollout_percentage: () => ({ percentage: random.pick([0, 10, 20, 40, 70, 71, 100]) }),
      set_flag_value: () => ({ variant: random.pick(["a", "b", "c"]) }),
      replace_targeting_rule: () => ({ exclude: seen.flag.exclude.length > 0 ? [] : [FREE_PLAN] }),
      set_flag_metadata: () => ({ description: random.pick(["One", "Two", "Three"]) }),
      retreat_variant: () => ({ live_conversations: random.pick(["let_finish", "safe_point", "immediate"]) }),
      archive_flag: () => ({}),
      acknowledge_state: () => ({}),
    };
    return ask(
      operation,
      requests[operation](),
      operation === "set_flag_metadata" && random.chance(0.5) ? null : revision,
    );
  }

  #rollback() {
    const undoable = /^(set_|replace_|archive_)/;
    const applied = this.#world
      .entries()
      .filter(({ status, operation }) => status === "applied" && undoable.test(operation));
    if (applied.length === 0) return undefined;
    const { request_id, operation, envelope, before, observed } = this.#random.pick(applied.slice(-2));
    const expected = { ...partOf(operation, observed), revision: observed.revision };
    const name =
      operation === "set_boolean_flag" && this.#random.chance(0.5) ? "rollback_boolean_flag" : "rollback_change";
    return Object.assign(this.envelope(name, keyIn(envelope), expected, partOf(operation, before)), {
      parent_request_id: request_id,
    });
  }
}
