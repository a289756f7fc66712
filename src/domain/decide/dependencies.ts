import { widens, type Change } from "../change.ts";
import { firstOf, listed, type Problem } from "../finding.ts";
import { isOpenFlow } from "../ledger/observe.ts";
import { dependenciesIn, dependentsOf, type LedgerState, type TargetRecord } from "../ledger/state.ts";
import { acknowledgeCommand } from "../operations/acknowledge-state.ts";
import type { Target } from "../served.ts";
import { dependenciesOf, guardedBy } from "../snapshot.ts";
import { distinctTargets, sameTarget, targetKey } from "../target.ts";
import type { Live } from "./world.ts";

const MAX_CHAIN = 20;

/** All that the target would depend on after the change. It holds the target itself if there is a cycle. */
function dependenciesAfter({ request: { target }, after }: Change, state: LedgerState): Target[] {
  const direct = dependenciesOf(target, after);
  return [...direct, ...dependenciesIn(state, direct)];
}

export function dependencyProblems(change: Change, state: LedgerState, live: Live | undefined): Problem[] {
  const { request, before, after } = change;
  const { target } = request;
  const at = ["requested"];
  const dependents = live?.dependents ?? dependentsOf(state, [target]);
  if (after.archived) {
    if (dependents.length === 0 || before.archived) return [];
    const names = listed(firstOf(dependents.map(targetKey), 10), "and");
    return [
      {
        code: "has-dependents",
        message: `${names} still ${dependents.length === 1 ? "depends" : "depend"} on it.`,
        fix: "Remove that prerequisite first.",
        at: ["operation"],
      },
    ];
  }
  const isNew = (old: Target[]) => (each: Target) => !old.some((other) => sameTarget(other, each));
  const added = dependenciesOf(target, after).filter(isNew(dependenciesOf(target, before)));
  const guarded = guardedBy(target, after.metadata).filter(isNew(guardedBy(target, before.metadata)));
  // An outside provider answers for its own segments and prerequisites.
  const problems: Problem[] = (live === undefined ? [...added, ...guarded] : [])
    .filter(
      (each) => !sameTarget(each, target) && (state.snapshot(each).revision === null || state.snapshot(each).archived),
    )
    .map((each) => ({
      code: `unknown-${each.type}`,
      message: `There is no ${targetKey(each)}.`,
      fix: "Create it first.",
      at,
    }));
  if (added.length === 0 && isOpenFlow(before) === isOpenFlow(after)) return problems;

  const below = dependenciesAfter(change, state);
  if (below.some((each) => sameTarget(each, target))) {
    const message = `${target.name} would depend on itself, through ${listed(
      added.map(({ name }) => name),
      "or",
    )}.`;
    return [...problems, { code: "dependency-cycle", message, fix: "Remove one link of the circle.", at }];
  }
  const up = depthOf([target], (each) => state.record(each)?.dependents ?? []);
  if (up + depthOf(added, (each) => dependenciesOf(each, state.snapshot(each))) > MAX_CHAIN) {
    const message = `This makes a chain of more than ${MAX_CHAIN} prerequisites and segments.`;
    problems.push({ code: "chain-too-long", message, fix: "Name the audience directly.", at });
  }
  const flows = (targets: Target[]) => targets.filter((each) => isOpenFlow(state.snapshot(each)));
  const [nested, other] = [
    ...flows(dependents).slice(0, 1),
    ...(isOpenFlow(after) ? [target] : []),
    ...flows(below).slice(0, 1),
  ];
  if (nested !== undefined && other !== undefined) {
    const message = `The flow flag ${nested.name} would depend on the flow flag ${other.name}.`;
    problems.push({ code: "nested-flows", message, fix: "Make them one flag with two stages.", at });
  }
  return problems;
}

function depthOf(level: Target[], next: (target: Target) => Target[], depth = 0): number {
  if (level.length === 0 || depth > MAX_CHAIN) return depth;
  return depthOf(distinctTargets(level.flatMap(next)), next, depth + 1);
}

/** The hold that stops this change: on the target itself, or on something that it would widen on top of. */
export function holdOn(change: Change, state: LedgerState): Problem | undefined {
  const { request, operation, switchOff } = change;
  if (switchOff || operation.changes === "hold" || request.envelope.operation === "retreat_variant") return undefined;
  const below = widens(change) ? dependenciesAfter(change, state) : [];
  const held = [request.target, ...below].map((each) => state.record(each)).find((record) => record?.hold);
  return held && onHold(held);
}

function onHold({ target, hold }: TargetRecord): Problem {
  return {
    code: "on-hold",
    message: `${targetKey(target)} is on hold, because ${hold?.request_id} ended as ${hold?.status} (entry ${hold?.seq}).`,
    fix: `Have a person inspect it, then: ${acknowledgeCommand(targetKey(target), "…")}`,
  };
}
