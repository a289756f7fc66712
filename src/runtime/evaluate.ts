import { bucketAfter, bucketsIn, prefixOf, type Prefix } from "./bucket.ts";
import { passes } from "./condition.ts";
import type { Condition, Context, Flag, Json, Rule, Segment } from "./flag.ts";
import { killsOf, type Switches } from "./kills.ts";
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
  return evaluatorFor(config, id, context)(name);
}

/**
 * Decides any number of flags for one id, and works out each segment and prerequisite only once. `held` says whether
 * a flag is on, as a prerequisite, where the conversation has already settled that.
 */
export function evaluatorFor(config: FlagSet, id: string, context: Context, held?: [string, boolean][]) {
  const killed = killsOf(config).flags;
  // A copy inherits only what every object does, such as `constructor`, and no condition takes that for a value.
  const attributes = { ...context };
  const memberships = new Map<string, boolean>();
  const prerequisites = new Map(held);

  function decide(name: string, flag = own(config.flags, name), prefix?: Prefix): Decision {
    if (!flag) return { value: null, on: false, reason: "unknown_flag" };
    const barred = barrier(name, flag);
    if (barred) return { value: flag.fallback, on: false, reason: barred };
    if (flag.allowlist.some(holds)) return { value: flag.variant, on: true, reason: "allowlist" };
    const rule = flag.rules.find(matches);
    const { percentage } = rule ?? flag;
    const on =
      percentage >= 100 || (percentage > 0 && bucketAfter(prefix ?? prefixOf(name), id) < bucketsIn(percentage));
    const value = on ? (rule?.variant === undefined ? flag.variant : rule.variant) : flag.fallback;
    const reason = on ? "in_slice" : "out_of_slice";
    return { value, on, reason, percentage, rule: rule?.id };
  }

  function barrier(name: string, flag: Flag): Reason | undefined {
    if (killed.size > 0 && killed.has(name)) return "killed";
    if (!flag.enabled) return "off";
    if (flag.exclude.some(holds)) return "excluded";
    return flag.prerequisites.every(isMet) ? undefined : "prerequisite";
  }

  function matches(rule: Rule): boolean {
    return rule.when.every(holds);
  }

  function holds(condition: Condition): boolean {
    if ("attribute" in condition) return passes(condition, attributes[condition.attribute]);
    return settle(memberships, condition.segment, isMember) === (condition.op === "in_segment");
  }

  function isMember(name: string): boolean {
    const segment = own(config.segments, name);
    return segment?.conditions[segment.match === "all" ? "every" : "some"](holds) ?? false;
  }

  function isMet(prerequisite: string): boolean {
    return settle(prerequisites, prerequisite, (name) => decide(name).on);
  }

  return decide;
}

// The pipeline refuses cycles. In a config from elsewhere, one meets the provisional `false` and ends.
function settle(answers: Map<string, boolean>, name: string, find: (name: string) => boolean): boolean {
  let answer = answers.get(name);
  if (answer === undefined) answers.set(name, false).set(name, (answer = find(name)));
  return answer;
}
