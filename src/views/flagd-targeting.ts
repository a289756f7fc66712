import { BUCKETS, bucketsIn } from "../runtime/bucket.ts";
import type { Condition, Flag, Json } from "../runtime/flag.ts";
import { killsOf } from "../runtime/kills.ts";
import type { Published } from "../runtime/published.ts";
import { own } from "../runtime/record.ts";
import { allOf, anyOf, attributeLogic, not } from "./flagd-condition.ts";

export const FALLBACK = "fallback";
export const VARIANT = "variant";

export function variantNameOf(rule: Flag["rules"][number]): string {
  return rule.variant === undefined ? VARIANT : `rule-${rule.id}`;
}

/** flagd copies a segment or prerequisite into each place that uses it, so these bound what one flag expands to. */
const MAX_DEPTH = 16;
const MAX_VALUES = 1_000_000;

type Operation = Record<string, Json>;

interface Expansion {
  logic: Operation;
  depth: number;
  values: number;
}

/** The JsonLogic of a whole environment. A flag refers to evaluators, which refer to nothing. */
export class Targeting {
  readonly evaluators: Record<string, Json> = {};
  readonly #published: Published;
  readonly #expansions = new Map<string, Expansion>();

  constructor(published: Published) {
    this.#published = published;
  }

  /** Gives a variant's name: a string if that is the same for everyone. Undefined if the flag expands too far. */
  of(name: string): Json | undefined {
    const scope = new Scope(0);
    const logic = this.#decision(name, scope);
    return scope.isTooLarge ? undefined : logic;
  }

  #decision(name: string, scope: Scope): Json {
    const flag = own(this.#published.flags, name);
    if (!flag?.enabled || killsOf(this.#published).flags.has(name)) return FALLBACK;
    const barriers = [
      ...this.#tests(flag.exclude, scope),
      ...flag.prerequisites.map((prerequisite) => not(this.#prerequisite(prerequisite, scope))),
    ];
    const slice = (variant: string, percentage: number) =>
      sliceLogic(variant, percentage, scope.level > 0 ? name : undefined);
    const branches = [
      ...(barriers.length > 0 ? [anyOf(barriers), FALLBACK] : []),
      ...(flag.allowlist.length > 0 ? [anyOf(this.#tests(flag.allowlist, scope)), VARIANT] : []),
      ...flag.rules.flatMap((rule) => [
        allOf(this.#tests(rule.when, scope)),
        slice(variantNameOf(rule), rule.percentage),
      ]),
    ];
    const otherwise = slice(VARIANT, flag.percentage);
    return branches.length > 0 ? { if: [...branches, otherwise] } : otherwise;
  }

  #tests(conditions: Condition[], scope: Scope): Json[] {
    return conditions.map((condition) => {
      scope.values += "values" in condition ? condition.values.length : 1;
      if (!("segment" in condition)) return attributeLogic(condition);
      const isMember = this.#segment(condition.segment, scope);
      return condition.op === "in_segment" ? isMember : not(isMember);
    });
  }

  #segment(name: string, scope: Scope): Json {
    const segment = own(this.#published.segments, name);
    if (!segment) return false;
    return this.#use(`flagwright-segment-${name}`, scope, (inner) => ({
      "!!": [(segment.match === "all" ? allOf : anyOf)(this.#tests(segment.conditions, inner))],
    }));
  }

  #prerequisite(name: string, scope: Scope): Json {
    return this.#use(`flagwright-flag-${name}`, scope, (inner) => ({ "!==": [this.#decision(name, inner), FALLBACK] }));
  }

  #use(key: string, scope: Scope, build: (inner: Scope) => Operation): Json {
    const expansion = scope.isTooLarge ? undefined : this.#expand(key, scope.level + 1, build);
    scope.depth = Math.max(scope.depth, 1 + (expansion?.depth ?? Infinity));
    scope.values += 1 + (expansion?.values ?? 0);
    if (!expansion || scope.isTooLarge) return false;
    if (scope.level > 0) return expansion.logic;
    this.evaluators[key] = expansion.logic;
    return { $ref: key };
  }

  #expand(key: string, level: number, build: (inner: Scope) => Operation): Expansion | undefined {
    const known = this.#expansions.get(key);
    if (known) return known;
    const inner = new Scope(level);
    const expansion = { logic: build(inner), depth: inner.depth, values: inner.values };
    if (inner.isTooLarge) return undefined;
    this.#expansions.set(key, expansion);
    return expansion;
  }
}

/** What one flag or evaluator, `level` steps below the flag being written, has expanded to so far. */
class Scope {
  readonly level: number;
  depth = 0;
  values = 0;

  constructor(level: number) {
    this.level = level;
  }

  get isTooLarge(): boolean {
    return this.level + this.depth > MAX_DEPTH || this.values > MAX_VALUES;
  }
}

/** flagd hashes the name of the flag being evaluated, so a prerequisite has to give its own. */
function sliceLogic(variant: string, percentage: number, prerequisite?: string): Json {
  const buckets = bucketsIn(percentage);
  if (buckets <= 0) return FALLBACK;
  if (buckets >= BUCKETS) return variant;
  const weights = [
    [variant, buckets],
    [FALLBACK, BUCKETS - buckets],
  ];
  if (prerequisite === undefined) return { fractional: weights };
  const id = { var: "targetingKey" };
  return { if: [id, { fractional: [{ cat: [prerequisite, id] }, ...weights] }, FALLBACK] };
}
