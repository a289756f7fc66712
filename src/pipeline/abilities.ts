import { personNamed } from "../domain/act.ts";
import { bareName } from "../domain/approval/directory.ts";
import { CannotTell } from "../domain/cannot-tell.ts";
import { listed } from "../domain/finding.ts";
import { OPERATION_NAMES, type OperationName } from "../domain/operations/index.ts";
import { all, type Policy } from "../domain/policy/policy.ts";
import { covers, everyProposer, grantsOf, proposersFor, revokedAs } from "../domain/policy/scope.ts";
import type { Ports } from "./ports/index.ts";
import { lastPolicyOf, survey } from "./survey.ts";

export interface Abilities {
  /** Undefined if the policy lists no identity, so that whoever proposes must be a code owner. */
  identity: string | undefined;
  /** The flag patterns on which each operation may be proposed. */
  grants: Map<OperationName, string[]>;
}

/** What the policy lets an identity propose. Without one, it must list a single agent. */
export async function abilitiesOf(ports: Ports, given: string | undefined): Promise<Abilities> {
  const policy = await lastPolicyOf(ports, await survey(ports));
  const identity = given ?? soleIdentity(policy);
  const listedAs = identity === undefined ? everyProposer(policy) : proposersFor(policy, identity, { isOwner: false });
  // Whether a person owns a flag is told for each proposal.
  const proposers =
    listedAs.length > 0 || identity === undefined
      ? listedAs
      : proposersFor(policy, identity, { isOwner: !personNamed(identity).bot });
  const names = proposers.map(({ name }) => name);
  if (revokedAs(policy, "proposers", [identity, ...names]) !== undefined) return { identity, grants: new Map() };
  const grants = OPERATION_NAMES.map((operation): [OperationName, string[]] => {
    const allowed = names.filter((name) => !isAlwaysDenied(policy, name, operation));
    return [operation, [...new Set(allowed.flatMap((name) => grantsOf(policy, name, operation)))]];
  });
  return { identity, grants: new Map(grants.filter(([, patterns]) => patterns.length > 0)) };
}

function soleIdentity({ proposers, source }: Policy): string | undefined {
  const agents = Object.values(proposers ?? {}).flatMap(({ identities }) => identities?.[0] ?? []);
  if (agents.length <= 1) return agents[0] && bareName(agents[0]);
  throw new CannotTell(
    `${source.file} has several proposers. Say which this is, with --as or FLAGWRIGHT_PROPOSER: ${listed(agents.slice(0, 10), "or")}.`,
  );
}

function isAlwaysDenied(policy: Policy, proposer: string, operation: OperationName): boolean {
  return all(policy.rules).some(({ deny, when: { operation: operations, proposer: names, ...narrower } = {} }) => {
    const selects = all(operations ?? operation).some((each) => covers(each, operation));
    return deny && selects && all(names ?? proposer).includes(proposer) && Object.keys(narrower).length === 0;
  });
}
