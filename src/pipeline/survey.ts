import { CannotTell } from "../domain/cannot-tell.ts";
import type { Parsed } from "../domain/document/text.ts";
import type { Finding } from "../domain/finding.ts";
import { parseKeys } from "../domain/ledger/keys.ts";
import { KEYS_PATH } from "../domain/paths.ts";
import type { Policy } from "../domain/policy/policy.ts";
import type { LedgerKeys } from "../runtime/published.ts";
import { policyAt, readFirst } from "./files.ts";
import { openLedger, type Ledger } from "./ledger/ledger.ts";
import type { Ports } from "./ports/index.ts";
import type { Repository, Tips } from "./ports/repository.ts";

/** The default branch and the ledger, as they were at one moment. */
export interface View {
  main: string;
  policy: Parsed<Policy>;
  ledger: Ledger;
  readAtMs: number;
}

export async function survey(ports: Pick<Ports, "repository" | "clock" | "progress">, given?: Tips): Promise<View> {
  const { repository } = ports;
  const readAtMs = ports.clock();
  const tips = given ?? (await repository.sync());
  const [policy, ledger] = await Promise.all([
    policyAtTip(repository, tips.main),
    keysAt(repository, tips.main).then((keys) => openLedger(repository, tips.ledger, keys)),
  ]);
  if (ledger.at.foreign.length > 0)
    ports.progress(`The ledger branch has unsigned commits, which are ignored. Run flagwright audit verify.`);
  return { main: tips.main ?? "", policy, ledger, readAtMs };
}

const lastPolicies = new WeakMap<Repository, { main: string | null; policy: Parsed<Policy> }>();

/** A run looks again after each push, and mostly finds the default branch where it was. */
async function policyAtTip(repository: Repository, main: string | null): Promise<Parsed<Policy>> {
  const last = lastPolicies.get(repository);
  const policy = last?.main === main ? last.policy : await policyAt(repository, main);
  lastPolicies.set(repository, { main, policy });
  return policy;
}

export async function keysAt(repository: Repository, main: string | null): Promise<LedgerKeys> {
  const file = await readFirst(repository, main, [KEYS_PATH], 1024 * 1024);
  if (!(file?.content instanceof Uint8Array)) {
    throw new CannotTell(
      `${repository.defaultBranch} has no ${KEYS_PATH}. Run flagwright init, and commit what it writes there.`,
    );
  }
  const keys = parseKeys(file.content);
  if (!keys.ok) throw new CannotTell(described(keys.findings));
  return keys.value;
}

export function described(findings: Finding[]): string {
  return findings.map(({ file, line, message, fix }) => `${file}:${line}: ${message} ${fix}`).join(" ");
}

export function unloadable(findings: Finding[]): CannotTell {
  return new CannotTell(`The policy on the default branch does not load. ${described(findings)}`);
}

export function policyOf({ policy }: View): Policy {
  if (!policy.ok) throw unloadable(policy.findings);
  return policy.value;
}

/**
 * The policy at the tip or, for switch-offs while that does not load, the last one that did. The cursors move only while
 * the policy loads, so it is no older than their floor.
 */
export async function lastPolicyOf({ repository }: Pick<Ports, "repository">, view: View): Promise<Policy> {
  if (view.policy.ok) return view.policy.value;
  const { floor } = view.ledger.state.head.cursors;
  const line = (await repository.line(floor, view.main)) ?? [];
  for (const commit of [...line.map(({ id }) => id).reverse(), floor]) {
    const policy = await policyAt(repository, commit);
    if (policy.ok) return policy.value;
  }
  return policyOf(view);
}

/** Plain git's evidence is never a fallback for GitHub's, nor the other way round. */
export function assertForge({ forgeName }: Ports, policy: Policy): void {
  if (policy.forge === forgeName) return;
  throw new CannotTell(
    policy.forge === "git"
      ? "The policy says forge: git, which works only in the repository where flagwright init --local ran."
      : "The policy says forge: github, but this repository was set up with --local or has no remote named origin.",
  );
}
