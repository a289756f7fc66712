import { sha256, canonicalJson } from "./canonical-json.ts";
import { canonicalPart } from "./canonical-part.ts";
import type { Undo } from "./decide/rollback.ts";
import type { Envelope } from "./envelope-schema.ts";
import type { Problem } from "./finding.ts";
import { OPERATIONS, type ForwardName } from "./operations/index.ts";
import { unknownRule, unknownTarget } from "./operations/operation.ts";
import type { Part } from "./part.ts";
import type { Target } from "./served.ts";
import type { Snapshot } from "./snapshot.ts";

/** What a proposer says in their own words. */
export interface Claims {
  reason?: string;
  impact?: string;
  correlationId?: string;
  session?: string;
  task?: string;
  rollbackWhen?: string;
  rollbackAt?: string;
}

export interface Wish {
  target: Target;
  operation: ForwardName;
  requested: Part;
  /** The rule to remove, where `requested.rule` is null. */
  ruleId?: string;
  /** What the proposer saw. Whatever it leaves out is filled in from the current state. */
  expected?: Partial<Envelope["expected"]>;
}

function subjectOf({ type, ...address }: Target): Pick<Envelope, "flag" | "segment"> {
  return { [type]: { project: address.project, environment: address.environment, name: address.name } };
}

function stated({ reason, impact, session, task }: Claims): Pick<Envelope, "reason" | "impact" | "agent"> {
  return { reason, impact, agent: session === undefined && task === undefined ? undefined : { session, task } };
}

/** Why no envelope can be drafted for it. A draft would be refused for a field that the proposer never wrote. */
export function misfitOf(
  { target, operation: name, requested, ruleId, expected }: Wish,
  current: Snapshot,
): Problem | undefined {
  const { subject, changes, creates } = OPERATIONS[name];
  if (subject !== target.type && changes !== "hold") {
    const fix =
      subject === "flag"
        ? "A segment can only be edited. One that no flag uses has no effect."
        : "Name it as project/environment/_segments/name.";
    return { code: "invalid-value", message: `${name} is for a ${subject}, and this is a ${target.type}.`, fix };
  }
  if (current.revision === null) return creates ? undefined : unknownTarget(target);
  const rule = ruleId ?? requested.rule_id;
  const fresh = (expected?.revision ?? current.revision) === current.revision;
  return fresh && rule !== undefined && !current.flag?.rules.some(({ id }) => id === rule)
    ? unknownRule(current, rule)
    : undefined;
}

/** An envelope that cites `current`, with the rollback plan that leads back to it. */
export function draftEnvelope(id: string, wish: Wish, current: Snapshot, claims: Claims): Envelope {
  const operation = OPERATIONS[wish.operation];
  const requested = canonicalPart(wish.requested);
  const named =
    wish.ruleId === undefined
      ? {}
      : { rule: current.flag?.rules.find((rule) => rule.id === wish.ruleId) ?? { id: wish.ruleId, percentage: 0 } };
  const seen = { ...operation.get(current, { expected: named, requested }), ...named };
  const creating = wish.operation === "create_flag";
  // A rule that the proposer cites has its own place, or none.
  const placed = wish.expected?.rule === undefined ? seen : { ...seen, position: undefined };
  const expected = { ...placed, revision: creating ? null : current.revision, ...wish.expected };
  // In a plan `expires_at` is when the rollback falls due, so a flag's own date is left out.
  const { revision: _revision, expires_at: _date, ...replaced } = expected;
  const plan = { expires_at: claims.rollbackAt, condition: claims.rollbackWhen };
  const { agent, ...words } = stated(claims);
  return {
    request_id: id,
    correlation_id: claims.correlationId,
    operation: wish.operation,
    ...subjectOf(wish.target),
    expected,
    requested,
    ...words,
    rollback:
      operation.changes === "served"
        ? { ...(creating ? { enabled: false } : replaced), ...plan }
        : plan.condition === undefined
          ? undefined
          : { ...replaced, condition: plan.condition },
    agent,
  };
}

export function draftRollback(id: string, parentId: string, undo: Undo, claims: Claims): Envelope {
  return {
    request_id: id,
    correlation_id: claims.correlationId,
    operation: undo.undoes === "set_boolean_flag" ? "rollback_boolean_flag" : "rollback_change",
    parent_request_id: parentId,
    ...subjectOf(undo.target),
    expected: undo.expected,
    requested: undo.requested,
    ...stated(claims),
  };
}

export function envelopeText(envelope: Envelope): string {
  return `${JSON.stringify(envelope, undefined, 2)}\n`;
}

/** The same for the same change from the same state, whatever its id, words and order. */
export function fingerprintOf(envelopes: readonly Envelope[]): string {
  const meant = envelopes.map(({ operation, flag, segment, expected, requested, parent_request_id, rollback }) =>
    // A change that is to be undone at some time is not the permanent one.
    canonicalJson({
      operation,
      flag,
      segment,
      expected,
      requested,
      parent_request_id,
      temporary: !!rollback?.expires_at,
    }),
  );
  return sha256(meant.sort().join()).slice(0, 12);
}
