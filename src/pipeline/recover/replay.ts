import { decide } from "../../domain/decide/decide.ts";
import { withVerdict, type Decision } from "../../domain/decide/decision.ts";
import { isRecorded } from "../../domain/decide/identity.ts";
import { bodyFor } from "../../domain/decide/record.ts";
import { sightingOf } from "../../domain/decide/sighting.ts";
import type { Request } from "../../domain/envelope.ts";
import { append, reduce } from "../../domain/ledger/reduce.ts";
import { resultOf, succeeded, type Result } from "../../domain/ledger/result.ts";
import type { LedgerState } from "../../domain/ledger/state.ts";
import { isOutside, type Policy } from "../../domain/policy/policy.ts";
import { bindingOf } from "../../domain/snapshot.ts";
import { targetKey } from "../../domain/target.ts";
import { isoTime } from "../../domain/time.ts";
import { maySwitchOff } from "../../domain/urgency.ts";
import { claimsIn, readBacklog, trace, withFates } from "../apply/backlog.ts";
import type { Ports } from "../ports/index.ts";
import { readMany } from "../readings.ts";
import { requestsIn } from "../submissions.ts";
import { policyOf, type View } from "../survey.ts";
import { gatherWorld } from "../world.ts";

export interface Replay {
  results: Result[];
  /** The envelopes that may have switched something off, and that the recovered ledger does not hold as applied. */
  doubts: string[];
}

/**
 * Decides, into `draft`, what was merged after the copy was made. Built-in flags are so rebuilt in the recovery's own
 * commit, and no application is handed their older state. Nothing is sent to an outside provider.
 */
export async function replay(ports: Ports, view: View, draft: LedgerState): Promise<Replay> {
  const policy = policyOf(view);
  const backlog = await readBacklog(ports, view);
  const traced = await trace(ports, backlog, backlog.arrivals);
  const untraced = backlog.arrivals.map((arrival) => arrival.traced).find((each) => each instanceof Error);
  if (untraced !== undefined) throw untraced;
  const proposals = await Promise.all(
    traced.map(async (each) => ({ ...each, submissions: await withFates(ports, view.main, each.submissions) })),
  );
  const gathered = await gatherWorld(ports, view, { policy, proposals, claims: await claimsIn(ports, backlog) });
  const world = { ...gathered, state: draft };
  const found: Replay = { results: [], doubts: [] };
  const record = (decisions: Decision[]) => {
    for (const decision of decisions.filter(({ proposal, submission }) => !isRecorded(draft, proposal, submission))) {
      const body = bodyFor(unknowable(decision, policy), world);
      const entry = body && append(draft, body, isoTime(world.now));
      if (entry?.type === "outcome") found.results.push(resultOf(entry));
      const stands = entry?.type === "repeat" || (entry?.type === "outcome" && succeeded(entry));
      if (!stands && requestsIn([decision.submission]).some(maySwitchOff)) found.doubts.push(decision.submission.path);
    }
  };
  const urgent = Map.groupBy(
    proposals.flatMap((proposal) =>
      requestsIn(proposal.submissions)
        .filter(maySwitchOff)
        .map((request) => ({ proposal, request })),
    ),
    ({ request }) => stateCitedBy(request),
  );
  for (const proposal of proposals) {
    // As in `apply`, a switch-off goes ahead of whatever else was proposed from the same state.
    const rivals = requestsIn(proposal.submissions).flatMap((request) => urgent.get(stateCitedBy(request)) ?? []);
    for (const rival of new Set(rivals.map((each) => each.proposal))) {
      const { decisions } = decide(world, [rival], { record: "nothing" });
      record(
        decisions.filter(
          ({ verdict, change }) =>
            verdict === "write" && change?.switchOff && !isOutside(policy, change.request.target),
        ),
      );
    }
    const plan = decide(world, [proposal], { record: "nothing" });
    for (const sighting of plan.state.entries) reduce(draft, sighting);
    // The provider is still at the revision that was approved, so no write has reached it. That one is for `apply`.
    if (!plan.decisions.some(({ verdict, change }) => verdict === "write" && change?.calls.length))
      record(plan.decisions);
  }
  return found;
}

function stateCitedBy({ target, expected }: Request): string {
  return `${targetKey(target)} ${expected.revision}`;
}

/** `stale` says that nothing was written, but what moved an outside flag may have been this very request. */
function unknowable(decision: Decision, policy: Policy): Decision {
  const { change, verdict } = decision;
  if (verdict === "pending" || !change?.stale || !isOutside(policy, change.request.target)) return decision;
  return withVerdict({ ...decision, findings: [] }, "needs_review", {
    code: "result-lost",
    message: "The flag has moved, and whether this request moved it was lost with the ledger. It is not sent again.",
    fix: "Look at the current state, and propose with a new id if more is needed.",
  });
}

/** An outside kill switch reaches applications through the ledger, so an old reading must not be published anew. */
export async function rereadKillSwitches(ports: Ports, view: View, draft: LedgerState): Promise<string[]> {
  const policy = policyOf(view);
  const records = (await view.ledger.records()).filter(
    ({ target, snapshot }) => isOutside(policy, target) && bindingOf(snapshot.metadata) === "kill_switch",
  );
  const targets = records.map(({ target }) => target);
  await view.ledger.loadAround(targets);
  const readings = await readMany(ports, policy, targets);
  return records.flatMap(({ target, provider }) => {
    const reading = readings.get(targetKey(target));
    if (reading === undefined || reading instanceof Error) return `${targetKey(target)} (${reading?.message})`;
    const sighting = sightingOf(draft, target, provider, reading);
    if (sighting !== undefined) append(draft, sighting, isoTime(ports.clock()));
    return [];
  });
}
