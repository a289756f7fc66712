import { bucketOf, bucketsIn } from "./bucket.ts";
import { passes } from "./condition.ts";
import type { Condition, Context, Flag, Json, Rule, Segment } from "./flag.ts";
import { killsOf, type Kills, type Switches } from "./kills.ts";
import { own } from "./record.ts";

export const REASONS = [
  "unknown_flag",
  "killed",
  "off",
  "excluded",
  "prerequisite",
  "allowlist",
  "in_slice",
  "out_of_slice",
] as const;
export type Reason = (typeof REASONS)[number];

export interface Decision {
  value: Json;
  /** It got a variant, not the fallback. */
  on: boolean;
  reason: Reason;
  /** The rule that matched, if one did. */
  rule?: string;
  /** The size of the slice, where the bucket decided. */
  percentage?: number;
}

/** Kill switches count when `controls` is given; a config that has them must not change once it has been evaluated. */
export interface FlagSet extends Switches {
  flags: Record<string, Flag>;
  segments: Record<string, Segment>;
}

/** What one flag serves to one id. An unknown flag gives `null`. */
export function evaluate(config: FlagSet, name: string, id: string, context: Context): Decision {
  return new Evaluation(config, id, context).decide(name);
}

/** Decides any number of flags for one id, and works out each segment and prerequisite only once. */
export class Evaluation {
  readonly #config: FlagSet;
  readonly #kills: Kills;
  readonly #id: string;
  readonly #context: Context;
  readonly #memberships = new Map<string, boolean>();
  readonly #prerequisites: Map<string, boolean>;

  /** `held` says whether a flag is on, as a prerequisite, where the conversation has already settled that. */
  constructor(config: FlagSet, id: string, context: Context, held?: Iterable<[string, boolean]>) {
    this.#prerequisites = new Map(held);
    this.#config = config;
    this.#kills = killsOf(config);
    this.#id = id;
    this.#context = context;
  }

  decide(name: string, flag = own(this.#config.flags, name)): Decision {
    if (!flag) return { value: null, on: false, reason: "unknown_flag" };
    const barred = this.#barred(name, flag);
    if (barred) return { value: flag.fallback, on: false, reason: barred };
    if (this.#any(flag.allowlist)) return { value: flag.variant, on: true, reason: "allowlist" };
    for (const rule of flag.rules) if (this.#all(rule.when)) return this.#slice(name, flag, rule);
    return this.#slice(name, flag);
  }

  #barred(name: string, flag: Flag): Reason | undefined {
    if (this.#kills.flags.size > 0 && this.#kills.flags.has(name)) return "killed";
    if (!flag.enabled) return "off";
    if (this.#any(flag.exclude)) return "excluded";
    for (const prerequisite of flag.prerequisites) if (!this.#isOn(prerequisite)) return "prerequisite";
    return undefined;
  }

  #slice(name: string, flag: Flag, rule?: Rule): Decision {
    const { percentage } = rule ?? flag;
    const on = percentage >= 100 || (percentage > 0 && bucketOf(name, this.#id) < bucketsIn(percentage));
    const value = on ? (rule?.variant === undefined ? flag.variant : rule.variant) : flag.fallback;
    const reason = on ? "in_slice" : "out_of_slice";
    return rule ? { value, on, reason, percentage, rule: rule.id } : { value, on, reason, percentage };
  }

  #any(conditions: Condition[]): boolean {
    for (const condition of conditions) if (this.#holds(condition)) return true;
    return false;
  }

  #all(conditions: Condition[]): boolean {
    for (const condition of conditions) if (!this.#holds(condition)) return false;
    return true;
  }

  #holds(condition: Condition): boolean {
    if ("segment" in condition) return this.#isMember(condition.segment) === (condition.op === "in_segment");
    return passes(condition, own(this.#context, condition.attribute));
  }

  #isMember(name: string): boolean {
    return (
      this.#memberships.get(name) ??
      settle(this.#memberships, name, () => {
        const segment = own(this.#config.segments, name);
        if (!segment) return false;
        return segment.match === "all" ? this.#all(segment.conditions) : this.#any(segment.conditions);
      })
    );
  }

  #isOn(name: string): boolean {
    return this.#prerequisites.get(name) ?? settle(this.#prerequisites, name, () => this.decide(name).on);
  }
}

// The pipeline refuses cycles. In a config from elsewhere, one meets the provisional `false` and ends.
function settle(answers: Map<string, boolean>, name: string, find: () => boolean): boolean {
  answers.set(name, false);
  const answer = find();
  answers.set(name, answer);
  return answer;
}
