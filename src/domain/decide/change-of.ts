import { sameJson } from "../canonical-json.ts";
import type { Change } from "../change.ts";
import { onlyTakesAway } from "../effect.ts";
import type { Request } from "../envelope.ts";
import type { Problem } from "../finding.ts";
import { dependentsOf, type LedgerState } from "../ledger/state.ts";
import { isForward, OPERATIONS } from "../operations/index.ts";
import { isProblem, unknownTarget, type Operation } from "../operations/operation.ts";
import { subjectsOf } from "../policy/rules.ts";
import type { PolicyFile } from "../policy/schema.ts";
import type { Target } from "../served.ts";
import { dependenciesOf, guardedBy, sameServed, servedOf, serving, type Snapshot } from "../snapshot.ts";
import { distinctTargets, sameTarget } from "../target.ts";
import { reachOf } from "./reach.ts";
import { undoFor, type Undo } from "./rollback.ts";
import type { Live } from "./world.ts";

export interface Situation {
  policy: PolicyFile;
  /** Before the proposal. Its changes do not make each other stale. */
  base: LedgerState;
  /** With the proposal's earlier changes made. */
  state: LedgerState;
  /** For an outside provider. */
  live: Live | undefined;
}

/** Works out what a request would do, and what makes it impossible. */
export function changeOf(request: Request, situation: Situation): { change?: Change; problems: Problem[] } {
  const { base, state, live: reading } = situation;
  const { target, envelope } = request;
  const way = isForward(envelope.operation)
    ? { operation: OPERATIONS[envelope.operation] }
    : undoFor(base, request, envelope.parent_request_id ?? "");
  if (isProblem(way)) return { problems: [way] };
  const { operation } = way;
  const undo = "undoes" in way ? way : undefined;
  const known = state.snapshot(target);
  const live = reading === undefined ? known : serving(known, reading.served, reading.revision);
  const stale = isStale(request, way, reading === undefined ? base.snapshot(target) : live);
  const absence = absenceProblem(request, operation, live, situation, { stale, undo });
  if (absence !== undefined) return { problems: [absence] };

  const before = stale ? asSeen(request, operation, live, undo) : live;
  const wanted = operation.set(before, request);
  if (isProblem(wanted) && !stale) return { problems: [wanted] };
  const after = isProblem(wanted) ? before : wanted;
  const change = { request, operation, undoes: undo?.undoes, live, before, after, stale, calls: [], effects: [] };
  if (stale || sameServed(before, after) || reading?.prepare === undefined) {
    return { change: weighed(change, situation), problems: [] };
  }
  const purpose = undo ? "rollback" : operation === OPERATIONS.retreat_variant ? "retreat" : undefined;
  const prepared = reading.prepare({
    served: servedOf(after),
    requestId: request.id,
    kind: after.metadata?.kind,
    purpose,
  });
  if ("refused" in prepared) {
    const problem = { code: "provider-cannot", message: prepared.refused, fix: prepared.fix, at: ["requested"] };
    return { change: weighed(change, situation), problems: [problem] };
  }
  // Policy judges what will really be served, side effects included.
  return {
    change: weighed({ ...change, ...prepared, after: serving(after, prepared.after) }, situation),
    problems: [],
  };
}

export function isStale(
  { expected: { revision, ...seen }, requested }: Pick<Request, "expected" | "requested">,
  { operation, undoes }: Pick<Change, "operation" | "undoes">,
  live: Snapshot,
): boolean {
  // Metadata does not depend on what is served, so its revision may be left null, and its rollback outlives other edits.
  const anyRevision = operation.changes === "metadata" && (revision === null || undoes !== undefined);
  if (revision !== live.revision && !anyRevision) return true;
  const actual: Record<string, unknown> = operation.get(live, { expected: seen, requested });
  return Object.entries(seen).some(([key, value]) => !sameJson(value, actual[key]));
}

/** So that a stale switch-off is still judged as a switch-off, and ends as stale rather than as lacking paperwork. */
function asSeen(request: Request, operation: Operation, live: Snapshot, undo: Undo | undefined): Snapshot {
  const { expected, requested } = request;
  if (expected.revision === null && operation.creates) return { revision: null };
  if (undo !== undefined) return operation.changes === "served" ? serving(live, undo.left) : live;
  const reversible = Object.keys(requested).some((key) => key in expected);
  const seen = reversible
    ? operation.set(live, { expected: requested, requested: { ...requested, ...expected } })
    : live;
  return isProblem(seen) ? live : seen;
}

function absenceProblem(
  { target }: Request,
  operation: Operation,
  live: Snapshot,
  { state }: Situation,
  { stale, undo }: { stale: boolean; undo: Undo | undefined },
): Problem | undefined {
  const at = [target.type, "name"];
  const occupant = state.occupant(target)?.target;
  if (occupant !== undefined && !sameTarget(occupant, target)) {
    const message = `${target.name} differs only by case from ${occupant.name}.`;
    return { code: "name-clash", message, fix: `Write it as ${occupant.name}, or choose another name.`, at };
  }
  if (operation === OPERATIONS.create_flag && (live.archived || (live.revision === null && live.metadata))) {
    const message = `${target.name} was removed, and names are never reused: stored conversations still hold it.`;
    return { code: "name-used", message, fix: "Choose another name.", at };
  }
  if (live.revision === null && !operation.creates) return unknownTarget(target);
  const mayFindArchived = operation === OPERATIONS.archive_flag || operation.changes === "hold" || undo !== undefined;
  if (live.archived && !stale && !mayFindArchived) {
    return { code: "flag-archived", message: `${target.name} is archived.`, fix: "Create a flag with a new name.", at };
  }
  return undefined;
}

type Unweighed = Omit<Change, "touched" | "subjects" | "narrows" | "switchOff">;

/** Adds who else is affected, and whether that leaves it a switch-off. */
function weighed(change: Unweighed, { policy, base, state, live }: Situation): Change {
  const { request, operation, before, after } = change;
  const { target } = request;
  const served = operation.changes === "served";
  const rebound = !sameJson(
    [before.metadata?.binding, before.metadata?.guards],
    [after.metadata?.binding, after.metadata?.guards],
  );
  const guarded =
    served || rebound ? [...guardedBy(target, before.metadata), ...guardedBy(target, after.metadata)] : [];
  const outside = served ? reachOf(change, live) : [];
  const touched = distinctTargets([
    ...guarded,
    ...outside,
    ...dependentsOf(state, served ? [target, ...guarded] : guarded),
  ]).filter((each) => !sameTarget(each, target));
  const subjects = [
    ...subjectsOf(policy, target, [before.metadata, after.metadata]),
    ...touched.flatMap((each) => subjectsOf(policy, each, [state.snapshot(each).metadata])),
  ];
  // A flag that loses its prerequisite serves its fallback.
  const turnsOthersOn = touched.some((each) => state.snapshot(each).flag?.fallback === true);
  const narrows = served && onlyTakesAway(before, after);
  // It cannot stand alone if it names what its own pull request creates.
  const isUnborn = (each: Target) => live === undefined && base.snapshot(each).revision === null;
  const switchOff =
    narrows &&
    !turnsOthersOn &&
    subjects.every(({ kind }) => kind !== "permission") &&
    !dependenciesOf(target, after).some(isUnborn);
  return { ...change, touched, subjects, narrows, switchOff };
}
