import { sameJson } from "../canonical-json.ts";
import { canonicalPart } from "../canonical-part.ts";
import type { Envelope } from "../envelope-schema.ts";
import type { Request } from "../envelope.ts";
import type { Problem } from "../finding.ts";
import type { Link, Outcome } from "../ledger/entry.ts";
import type { LedgerState } from "../ledger/state.ts";
import { isForward, OPERATIONS, whyIrreversible, type ForwardName } from "../operations/index.ts";
import { isProblem, type Operation } from "../operations/operation.ts";
import type { Part } from "../part.ts";
import type { Target } from "../served.ts";
import { serving, type Snapshot } from "../snapshot.ts";
import { sameTarget, targetKey } from "../target.ts";

/** The one way to undo an applied change. */
export interface Undo {
  undoes: ForwardName;
  target: Target;
  /** What the parent wrote, at the revision that it made. */
  expected: Envelope["expected"];
  /** What the parent replaced. */
  requested: Part;
  /** The whole state that the parent left. */
  left: Snapshot;
  operation: Operation;
}

export function finalOutcome(state: LedgerState, id: string): (Outcome & Link) | undefined {
  const seq = state.request(id)?.owner?.seq;
  const entry = seq === undefined ? undefined : state.entry(seq);
  return entry?.type === "outcome" ? entry : undefined;
}

export function undoOf(state: LedgerState, parentId: string): Undo | Problem {
  const refuse = (code: string, message: string, fix: string) => ({ code, message, fix, at: ["parent_request_id"] });
  const parent = finalOutcome(state, parentId);
  if (parent === undefined) {
    return refuse(
      "unknown-parent",
      `The ledger has no result for ${parentId}.`,
      "Find its id with flagwright audit log.",
    );
  }
  const { operation: name, target, before, observed } = parent;
  if (parent.status !== "applied" || !name || !target || !before || !observed) {
    const message = `${parentId} ended as ${parent.status}, and only an applied change can be rolled back.`;
    return refuse("parent-not-applied", message, "Propose the state that you want as a change of its own.");
  }
  const irreversible = whyIrreversible(name, before);
  if (irreversible !== undefined || !isForward(name)) {
    return refuse("irreversible", `This ${name} cannot be rolled back.`, irreversible ?? "");
  }
  const forward = OPERATIONS[name];
  // An applied envelope passed its schema.
  const { expected, requested = {} } = parent.envelope as Envelope;
  const asked = { expected: canonicalPart(expected), requested: canonicalPart(requested) };
  const restore: Operation["set"] =
    forward.changes === "served" ? (snapshot) => serving(snapshot, before) : (...given) => forward.set(...given);
  return {
    undoes: name,
    target,
    expected: { ...forward.get(observed, asked), revision: observed.revision },
    requested: forward.get(before, asked),
    left: observed,
    operation: { ...forward, get: (snapshot) => forward.get(snapshot, asked), set: restore },
  };
}

/** A rollback may ask for nothing but the undoing of its parent. */
export function undoFor(state: LedgerState, request: Request, parentId: string): Undo | Problem {
  const undo = undoOf(state, parentId);
  if (isProblem(undo)) return undo;
  const mismatch = (key: string, message: string): Problem => ({
    code: "rollback-mismatch",
    message,
    fix: `Write it with flagwright rollback ${parentId}.`,
    at: [key],
  });
  if (!sameTarget(undo.target, request.target)) {
    return mismatch(request.target.type, `${parentId} changed ${targetKey(undo.target)}.`);
  }
  if (request.envelope.operation === "rollback_boolean_flag" && undo.undoes !== "set_boolean_flag") {
    return mismatch("operation", `${parentId} was a ${undo.undoes}, which rollback_change undoes.`);
  }
  const plain = (part: Part) => ({ ...part, position: undefined });
  if (!sameJson(plain(undo.expected), plain(request.expected))) {
    return mismatch("expected", `expected is not what ${parentId} wrote, at revision ${undo.expected.revision}.`);
  }
  const moved = request.requested.position !== undefined && request.requested.position !== undo.requested.position;
  return sameJson(plain(undo.requested), plain(request.requested)) && !moved
    ? undo
    : mismatch("requested", `requested is not what ${parentId} replaced.`);
}
