import { sameId } from "../act.ts";
import { bareName } from "../approval/directory.ts";
import { choose } from "../document/conform.ts";
import type { Request } from "../envelope.ts";
import type { Problem } from "../finding.ts";
import type { OperationName } from "../operations/index.ts";
import type { Target } from "../served.ts";
import { targetKey } from "../target.ts";
import { all, environmentOf, matchesTarget, type Policy } from "./policy.ts";
import type { Revoked } from "./revoke.ts";
import type { PolicyFile } from "./schema.ts";

/** The built-in proposer, which may propose only the rollback of a temporary change that is due. */
export const SCHEDULER = "scheduler";
export const SCHEDULER_IDS = { github: "github-actions[bot]", git: "scheduler@flagwright.invalid" };
/** With plain git, the agent where nobody names one. */
export const LOCAL_AGENT = "agent@flagwright.invalid";

export interface Proposer {
  name: string;
  /** Matched as a code owner, so a person and not an agent. */
  asOwner: boolean;
}

/** The proposers that list this identity, then those open to code owners if it is one. */
export function proposersFor(policy: PolicyFile, id: string, { isOwner }: { isOwner: boolean }): Proposer[] {
  const proposers = Object.entries(policy.proposers ?? {});
  const named = proposers.filter(([, { identities }]) => all(identities).some((each) => sameId(bareName(each), id)));
  const owners = isOwner ? proposers.filter(([, { code_owners }]) => code_owners === true) : [];
  return [...named.map(([name]) => ({ name, asOwner: false })), ...owners.map(([name]) => ({ name, asOwner: true }))];
}

export function everyProposer(policy: PolicyFile): Proposer[] {
  return Object.entries(policy.proposers ?? {})
    .map(([name, { identities }]) => ({ name, asOwner: identities === undefined }))
    .sort((one, other) => Number(one.asOwner) - Number(other.asOwner));
}

export function admitsOwners(policy: PolicyFile): boolean {
  return Object.values(policy.proposers ?? {}).some(({ code_owners }) => code_owners === true);
}

export function grantsOf(policy: PolicyFile, proposer: string, operation: OperationName): string[] {
  return all(policy.proposers?.[proposer]?.allow)
    .filter(({ operations }) => all(operations).some((each) => covers(each, operation)))
    .flatMap(({ flags }) => all(flags));
}

export function covers(listed: OperationName | "*", operation: OperationName): boolean {
  return (
    listed === "*" || listed === operation || (listed === "rollback_change" && operation === "rollback_boolean_flag")
  );
}

export function allows(policy: PolicyFile, proposer: string, operation: OperationName, target: Target): boolean {
  return grantsOf(policy, proposer, operation).some((pattern) => matchesTarget(pattern, target));
}

export function unknownPlace(policy: PolicyFile, target: Target): Problem | undefined {
  if (environmentOf(policy, target) !== undefined) return undefined;
  const project = Object.hasOwn(policy.projects, target.project) ? policy.projects[target.project] : undefined;
  const key = project === undefined ? "project" : "environment";
  return {
    code: `unknown-${key}`,
    message: `The policy has no ${key} ${target[key]}${project === undefined ? "" : ` in ${target.project}`}.`,
    fix: choose(target[key], Object.keys(project?.environments ?? policy.projects)),
    at: [target.type, key],
  };
}

export function outOfScope(policy: Policy, author: string, proposers: Proposer[], request: Request): Problem {
  const [first] = proposers;
  if (first === undefined) {
    const fix = `A code owner can add it under proposers in ${policy.source.file}, in a pull request of its own.`;
    return { code: "unknown-proposer", message: `${author} is not a proposer in the policy.`, fix };
  }
  const { operation } = request.envelope;
  const granted = proposers.flatMap(({ name }) => grantsOf(policy, name, operation));
  const where = `${policy.source.file}:${policy.source.locate(["proposers", first.name, "allow"]).line}`;
  return {
    code: "not-allowed",
    message: `${first.name} may not propose ${operation} on ${targetKey(request.target)} (${where}).`,
    fix: granted.length === 0 ? "Ask a code owner to make this change." : `It may do so on ${granted.join(", ")}.`,
    at: granted.length === 0 ? ["operation"] : [request.target.type, "name"],
  };
}

/** The first of `values` that the policy revokes. */
export function revokedAs(policy: PolicyFile, key: keyof Revoked, values: (string | undefined)[]): string | undefined {
  return values.find(
    (value) => value && all(policy.revoked?.[key]).some((each) => bareName(each) === bareName(value.trim())),
  );
}

export function revocations(policy: PolicyFile, names: string[], { id, envelope }: Request): Problem[] {
  const session = envelope.agent?.session;
  const found = [
    { what: "proposer", value: revokedAs(policy, "proposers", names), at: [] },
    { what: "session", value: revokedAs(policy, "sessions", [session]), at: ["agent", "session"] },
    { what: "request", value: revokedAs(policy, "requests", [id]), at: ["request_id"] },
  ];
  return found
    .filter(({ value }) => value !== undefined)
    .map(({ what, value, at }) => ({
      code: "revoked",
      message: `The ${what} ${value} is revoked.`,
      fix: "Stop, and tell the person who runs this agent.",
      at,
    }));
}
