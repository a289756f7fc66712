import type { Request } from "./envelope.ts";
import type { ForwardName } from "./operations/index.ts";
import type { Operation } from "./operations/operation.ts";
import type { Call, Kind, Target } from "./served.ts";
import { sameServed, type Snapshot } from "./snapshot.ts";

/** A flag or segment as policy selects it. One whose kind changes, or is raised by policy, is one subject per kind. */
export interface Subject {
  target: Target;
  kind: Kind | undefined;
  tags: string[];
}

/** What a request would do. */
export interface Change {
  request: Request;
  /** For a rollback, its parent's. */
  operation: Operation;
  undoes?: ForwardName;
  /** The state now. */
  live: Snapshot;
  /** The state that the proposer saw, as near as it can be told. It is `live` unless the request is stale. */
  before: Snapshot;
  after: Snapshot;
  stale: boolean;
  /** The other flags and segments that change with it. */
  touched: Target[];
  subjects: Subject[];
  /** It can only take the variant away. */
  narrows: boolean;
  /** It narrows, and no permission flag is involved. */
  switchOff: boolean;
  /** For an outside provider. */
  calls: Call[];
  effects: string[];
  everywhere?: boolean;
}

export function isRollback(request: Request): boolean {
  return request.envelope.parent_request_id !== undefined;
}

export function serves(change: Change): boolean {
  return change.operation.changes === "served";
}

export function widens({ narrows, before, after }: Change): boolean {
  return !narrows && !sameServed(before, after);
}

/** A creation has no rollback to fall due, and in a change of metadata `expires_at` is the flag's own date. */
export function mayBeTemporary(operation: Operation, { revision }: Pick<Snapshot, "revision">): boolean {
  return operation.changes === "served" && revision !== null;
}

/** What a request for this change would have to cite now. */
export function liveSeen({ request, operation, live }: Change): Request["expected"] {
  return { ...operation.get(live, request), revision: live.revision };
}
