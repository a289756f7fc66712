import { canonicalJson, sameJson } from "../../domain/canonical-json.ts";
import type { Call, Prepared, Served } from "../../domain/served.ts";
import type { Flag } from "../../runtime/flag.ts";
import { notesOf } from "./unmodelled.ts";

/** The keys of `unmodelled` that describe the modelled rules, and so come and go with them. */
const FOLLOWS_THE_RULES = ["order", "settings", "notes"];

export interface Plan {
  calls: Call[];
  /** What was wanted, adjusted by whatever `effects` describes. */
  intended: Served;
  /** What the service will hold after `calls`, put through the same mapping as a read. */
  after: Served;
  effects: string[];
  everywhere?: boolean;
}

class Refusal extends Error {
  readonly fix: string;

  constructor(reason: string, fix: string) {
    super(reason);
    this.fix = fix;
  }
}

/** Leaves the planning from any depth of a translation. `prepared` turns it into a value. */
export function refuse(reason: string, fix: string): never {
  throw new Refusal(reason, fix);
}

/** Runs a planner and holds it to its word: a plan that would read back as anything but what was intended is refused. */
export function prepared(service: string, planner: () => Plan): Prepared {
  try {
    const { calls, intended, after, effects, everywhere } = planner();
    const differing = differences(intended, after);
    if (differing.length > 0) {
      refuse(
        `${service} cannot hold this as requested: ${differing.join(", ")} would read back differently.`,
        `Request something simpler, or make this change in ${service} itself.`,
      );
    }
    return { calls, after, effects: [...effects, ...followingEffects(intended, after)], everywhere };
  } catch (error) {
    if (error instanceof Refusal) return { refused: error.message, fix: error.fix };
    throw error;
  }
}

/** The parts in which two states differ by more than `followingEffects` can describe. */
export function differences(intended: Served, after: Served): string[] {
  const partsOf = ({ flag, segment, archived, unmodelled = {} }: Served): Record<string, unknown> => ({
    ...(flag && withoutRedundantVariants(flag)),
    segment,
    archived,
    unmodelled: Object.fromEntries(Object.entries(unmodelled).filter(([key]) => !FOLLOWS_THE_RULES.includes(key))),
  });
  const [one, other] = [partsOf(intended), partsOf(after)];
  return Object.keys({ ...one, ...other }).filter((key) => !sameJson(one[key], other[key]));
}

function withoutRedundantVariants(flag: Flag): Flag {
  const rules = flag.rules.map(({ variant, ...rule }) =>
    variant === undefined || sameJson(variant, flag.variant) ? rule : { ...rule, variant },
  );
  return { ...flag, rules };
}

function followingEffects(intended: Served, after: Served): string[] {
  const [was, is] = [notesOf(intended), notesOf(after)];
  const changed = ["order", "settings"].filter((key) => !sameJson(intended.unmodelled?.[key], after.unmodelled?.[key]));
  return [
    ...(sameJson(intended.flag, after.flag) ? [] : ["A rule that names the flag's own variant reads back without it."]),
    ...changed.map((key) => {
      const value = after.unmodelled?.[key];
      return value === undefined
        ? `The unmodelled "${key}" of the rules no longer applies.`
        : `The unmodelled "${key}" of the rules becomes ${canonicalJson(value)}.`;
    }),
    ...is.filter((note) => !was.includes(note)),
    ...was.filter((note) => !is.includes(note)).map((note) => `No longer so: ${note}`),
  ];
}
