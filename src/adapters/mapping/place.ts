import { canonicalSet } from "../../domain/canonical-flag.ts";
import { canonicalJson, sha256 } from "../../domain/canonical-json.ts";
import type { Reading, Target } from "../../domain/served.ts";
import type { ProviderSettings } from "../../pipeline/ports/provider.ts";

const DIGEST_LENGTH = 12;

/** The project and environment that an adapter is bound to, in the service's names. */
export interface Place {
  project: string;
  environment: string;
  /** Every environment that the policy knows. */
  environments: string[];
  /** Flags, given in the service's names, as targets in the policy's. */
  targets(flags: { name: string; environment: string; project?: string }[]): Target[];
}

export function placeOf({ project, environment, remote }: ProviderSettings): Place {
  const remoteNames = new Map([[environment, environment], ...Object.entries(remote.environments)]);
  const policyNames = new Map([...remoteNames].map(([ours, theirs]) => [theirs, ours]));
  return {
    project: remote.project,
    environment: remoteNames.get(environment) ?? environment,
    environments: [...policyNames.keys()],
    targets: (flags) =>
      canonicalSet(
        flags.map(({ name, environment: where, project: owner = remote.project }): Target => {
          if (owner !== remote.project) return { project: owner, environment: where, name, type: "flag" };
          return { project, environment: policyNames.get(where) ?? where, name, type: "flag" };
        }),
      ),
  };
}

/** The service's count of edits, which people can follow, and a digest of all else that must move a revision. */
export function revisionOf(edits: number, rest: unknown): string {
  return `${edits}-${sha256(canonicalJson(rest)).slice(0, DIGEST_LENGTH)}`;
}

export function editsIn(revision: string | null): number {
  return revision === null ? 0 : Number.parseInt(revision, 10);
}

/** `on` is the service's names for the environments in which the flag is on. */
export function siblingsOf(place: Place, name: string, on: string[]): Pick<Reading, "siblings" | "alsoOn"> {
  const others = (environments: string[]) =>
    place.targets(
      environments.filter((each) => each !== place.environment).map((environment) => ({ name, environment })),
    );
  return {
    siblings: others([...place.environments, ...on]),
    alsoOn: others(on).map(({ environment }) => environment),
  };
}

export function environmentsOf(targets: Target[]): string {
  return [...new Set(targets.map(({ environment }) => environment))].join(", ");
}
