import type { Static, TProperties, TSchema } from "typebox";
import type { Flag } from "../../runtime/flag.ts";
import type { Problem } from "../finding.ts";
import type { Part } from "../part.ts";
import type { Target } from "../served.ts";
import type { Snapshot } from "../snapshot.ts";
import { targetKey } from "../target.ts";

export interface PartSchema extends TSchema {
  properties: TProperties;
}

export interface Asked<Requested = Part> {
  expected: Part;
  requested: Requested;
}

/** A schema, and a get and a set on one part of a flag. Freshness, diff, risk and rollback derive from these. */
export interface Operation<Requested extends Part = Part> {
  /** One sentence, for help texts and agents' tools. */
  summary: string;
  subject: "flag" | "segment";
  changes: "served" | "metadata" | "hold";
  /** Whether the target may be absent beforehand. */
  creates?: true;
  /** Why it cannot be rolled back, and what to do instead. */
  irreversible?: string;
  /** Beside `revision`. */
  expected: PartSchema;
  requested: PartSchema;
  /** What an omitted field of `requested` means. */
  defaults?(requested: Requested): Part;
  /** What is wrong with the request whatever the state. */
  malformed?(asked: Asked<Requested>): Problem[];
  /** The part that the request concerns, in the shape of `expected`. */
  get(snapshot: Snapshot, asked: Asked<Requested>): Part;
  /** Takes canonical parts, and leaves the revision alone. */
  set(snapshot: Snapshot, asked: Asked<Requested>): Snapshot | Problem;
}

/** Types an operation's functions from its schema. */
export function operation<Schema extends PartSchema>(
  definition: Operation<Static<Schema> & Part> & { requested: Schema },
): Operation {
  return definition;
}

export function isProblem(result: object): result is Problem {
  return "code" in result;
}

export function withFlag(snapshot: Snapshot, change: Partial<Flag>): Snapshot {
  return snapshot.flag === undefined ? snapshot : { ...snapshot, flag: { ...snapshot.flag, ...change } };
}

export function unknownTarget(target: Target): Problem {
  const fix = "See the names with flagwright list, or create it with create_flag.";
  return {
    code: `unknown-${target.type}`,
    message: `There is no ${targetKey(target)}.`,
    fix,
    at: [target.type, "name"],
  };
}

export function unknownRule(snapshot: Snapshot, id: string | undefined): Problem {
  const ids = snapshot.flag?.rules.map((rule) => rule.id) ?? [];
  return {
    code: "unknown-rule",
    message: `The flag has no rule ${id}.`,
    fix: ids.length === 0 ? "Add it with replace_targeting_rule." : `Its rules are ${ids.join(", ")}.`,
    at: ["requested"],
  };
}
