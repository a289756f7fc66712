import type { Directory } from "../domain/approval/directory.ts";
import { admit, ownersFor } from "../domain/decide/admission.ts";
import { indexIdOf } from "../domain/decide/identity.ts";
import { finalOutcome } from "../domain/decide/rollback.ts";
import type { Proposal, World } from "../domain/decide/world.ts";
import type { Request } from "../domain/envelope.ts";
import { environmentOf, isOutside, type Policy } from "../domain/policy/policy.ts";
import type { Target } from "../domain/served.ts";
import { dependenciesOf, guardedBy, namedIn } from "../domain/snapshot.ts";
import { distinctTargets, samePlace, targetKey } from "../domain/target.ts";
import { usesInCommit } from "./code-search.ts";
import type { Ledger } from "./ledger/ledger.ts";
import { emptyDirectory, learnPeople } from "./people.ts";
import type { Ports } from "./ports/index.ts";
import { lastObserved, readFor, readMany, type Readings } from "./readings.ts";
import { requestsIn } from "./submissions.ts";
import type { View } from "./survey.ts";

export interface Gathering {
  policy: Policy;
  proposals: readonly Proposal[];
  /** Kept across a run's batches. */
  directory?: Directory;
  claims?: ReadonlyMap<string, string>;
}

export interface GatheredWorld extends World {
  live: Readings;
}

/** Reads all that `decide` needs for these proposals, and no more. */
export async function gatherWorld(ports: Ports, view: View, gathering: Gathering): Promise<GatheredWorld> {
  const { policy, proposals, directory = emptyDirectory(), claims = new Map() } = gathering;
  const { ledger } = view;
  const learn = async (targetsOf: (request: Request) => Target[]) => {
    for (const proposal of proposals.filter(({ preview, via }) => !preview && via !== "push")) {
      const owners = requestsIn(proposal.submissions).flatMap((request) =>
        targetsOf(request).flatMap((target) => ownersFor(proposal, target, request.id)),
      );
      await learnPeople(ports, directory, { policy, proposal, owners: [...new Set(owners)] });
    }
  };
  await Promise.all([loadFor(ledger, proposals), learn(({ target }) => [target])]);

  const setting = { state: ledger.state, policy, directory, now: ports.clock() };
  const outside = proposals.flatMap((proposal) => admittedOutside(proposal, setting));
  const preview = proposals.every((proposal) => proposal.preview);
  const live = await readOutside(ports, setting, outside, { preview });
  const reachOf = (target: Target) => {
    const reading = live.get(targetKey(target));
    return reading === undefined || reading instanceof Error
      ? []
      : [...reading.dependents, ...reading.siblings, ...dependenciesOf(target, reading.served)];
  };
  if (outside.length > 0) {
    await ledger.loadAround(
      [],
      outside.flatMap(({ target }) => reachOf(target)),
    );
    await readTwins(ports, setting, outside, { live, preview });
    await learn(({ target }) => reachOf(target).filter((each) => !samePlace(each, target)));
  }

  const open = proposals
    .filter(({ stage }) => stage !== "closed")
    .flatMap(({ submissions }) => requestsIn(submissions));
  const archived = open
    .filter(({ envelope }) => envelope.operation === "archive_flag")
    .map(({ target }) => target.name);
  const codeUses = await usesInCommit(ports.repository, view.main, policy, archived);
  return { ...setting, live, codeUses, claims, now: ports.clock() };
}

async function loadFor(ledger: Ledger, proposals: readonly Proposal[]): Promise<void> {
  const submissions = proposals.flatMap((proposal) => proposal.submissions);
  const requests = requestsIn(submissions);
  const parents = requests.flatMap(({ envelope }) => envelope.parent_request_id ?? []);
  await Promise.all([
    ledger.loadRequests([...submissions.map(indexIdOf), ...parents]),
    ledger.loadAround(
      requests.flatMap(({ target, requested, expected }) => [
        target,
        ...guardedBy(target, requested),
        ...guardedBy(target, expected),
      ]),
      requests.flatMap(({ target, requested, expected }) => [
        ...namedIn(target, requested),
        ...namedIn(target, expected),
      ]),
    ),
  ]);
  const restored = parents.flatMap((id) => {
    const { target, before, observed } = finalOutcome(ledger.state, id) ?? {};
    return target && before && observed ? [...dependenciesOf(target, before), ...dependenciesOf(target, observed)] : [];
  });
  await ledger.loadAround([], restored);
}

/** A request that fails policy never reaches the provider, and nor does one that has its result. */
function admittedOutside(proposal: Proposal, setting: Parameters<typeof admit>[3]): Request[] {
  if (proposal.stage === "closed" || proposal.untraced !== undefined) return [];
  return proposal.submissions.flatMap((submission) => {
    const [request] = requestsIn([submission]);
    if (
      request === undefined ||
      submission.gone ||
      !isOutside(setting.policy, request.target) ||
      setting.state.request(request.id)?.owner
    )
      return [];
    const { problems, unknown } = admit(proposal, submission, request, setting);
    return problems.length === 0 && (unknown === undefined || proposal.preview) ? [request] : [];
  });
}

/** On the proposer's machine there may be no credential, and then the ledger's last reading stands in. */
async function readOutside(
  ports: Ports,
  { policy, state }: Pick<World, "policy" | "state">,
  requests: Request[],
  { preview }: { preview: boolean },
): Promise<Readings> {
  const lacks = ({ target }: Request) => (preview ? ports.providers.missingCredential(policy, target) : undefined);
  const readings = await readFor(
    ports,
    { policy, state },
    requests.filter((request) => lacks(request) === undefined),
  );
  for (const request of requests) {
    const variable = lacks(request);
    if (variable !== undefined) readings.set(targetKey(request.target), lastObserved(state, request, variable));
  }
  return readings;
}

/** An archive reaches every environment, so the same flag in each live one is read too, and added to `live`. */
async function readTwins(
  ports: Ports,
  { policy }: Pick<World, "policy">,
  requests: Request[],
  { live, preview }: { live: Readings; preview: boolean },
): Promise<void> {
  const twins = requests
    .filter(({ envelope }) => envelope.operation === "archive_flag")
    .map(({ target }) => live.get(targetKey(target)))
    .flatMap((reading) => (reading === undefined || reading instanceof Error ? [] : reading.siblings))
    .filter((twin) => environmentOf(policy, twin)?.live && !live.has(targetKey(twin)))
    .filter((twin) => !preview || ports.providers.missingCredential(policy, twin) === undefined);
  for (const [key, reading] of await readMany(ports, policy, distinctTargets(twins))) live.set(key, reading);
}
