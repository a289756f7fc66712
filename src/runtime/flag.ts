export type Scalar = string | number | boolean;
export type Json = Scalar | null | Json[] | { [key: string]: Json };

/** What the application knows about a conversation. Conditions read its top-level keys. */
export type Context = Readonly<Record<string, unknown>>;

/**
 * A test on one attribute, or on membership of a segment. No value is coerced: an attribute that is missing or of
 * another type fails every test, so it passes `not_in`, which is exactly the opposite of `in`.
 */
export type Condition =
  | { attribute: string; op: "in" | "not_in"; values: Scalar[] }
  | { attribute: string; op: "starts_with" | "ends_with"; values: string[] }
  | { attribute: string; op: "lt" | "lte" | "gt" | "gte"; value: number }
  | { attribute: string; op: "version_eq" | "version_lt" | "version_lte" | "version_gt" | "version_gte"; value: string }
  | { attribute: string; op: "before" | "after"; value: string }
  | { op: "in_segment" | "not_in_segment"; segment: string };

/** A named audience. Its conditions may name other segments, without cycles. */
export interface Segment {
  match: "all" | "any";
  conditions: Condition[];
}

export interface Rule {
  id: string;
  /** All must hold. An empty list matches everyone. */
  when: Condition[];
  percentage: number;
  /** Served in place of the flag's own variant. */
  variant?: Json;
}

/** A flag in one environment. The fields are in the order of evaluation. */
export interface Flag {
  /** Off serves `fallback`. */
  enabled: boolean;
  /** Any match serves `fallback`, outside the experiment. */
  exclude: Condition[];
  /** Flags that must each serve a variant, not their fallback, to this conversation. */
  prerequisites: string[];
  /** Any match serves `variant`, outside the sample. */
  allowlist: Condition[];
  /** The first match decides. */
  rules: Rule[];
  /** The slice of everyone else. */
  percentage: number;
  variant: Json;
  fallback: Json;
}
