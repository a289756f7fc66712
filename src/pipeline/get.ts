import { CannotTell } from "../domain/cannot-tell.ts";
import { choose } from "../domain/document/conform.ts";
import { shown, type Shown } from "../domain/ledger/result.ts";
import type { TargetRecord } from "../domain/ledger/state.ts";
import { environmentsOf, isOutside, matchesTarget, type Policy } from "../domain/policy/policy.ts";
import { unknownPlace } from "../domain/policy/scope.ts";
import type { Target } from "../domain/served.ts";
import { serving } from "../domain/snapshot.ts";
import { isName, placeKey, targetKey, type Place } from "../domain/target.ts";
import type { Current } from "../views/flags.ts";
import type { Ports } from "./ports/index.ts";
import { readLive } from "./readings.ts";
import { lastPolicyOf, survey, type View } from "./survey.ts";

export type FlagReport = Shown & {
  flag: string;
  read_at: string | null;
  hold?: TargetRecord["hold"];
  unread?: string;
  at?: string;
  seq?: number;
};

export function flagReport({ target, snapshot, readAt, hold, unread, past }: Current): FlagReport {
  return { flag: targetKey(target), ...shown(snapshot), read_at: readAt, hold, unread, at: past?.at, seq: past?.seq };
}

/** Why there is nothing to show, if that is so. */
export function absenceOf({ target, snapshot, unread, past }: Current): string | undefined {
  if (snapshot.revision !== null) return undefined;
  if (past !== undefined) return `The ledger had no ${targetKey(target)} at ${past.at}.`;
  return `There is no ${targetKey(target)}${unread ? ` in the ledger, and ${unread}` : ""}.`;
}

/** Live from an outside provider where there is a read credential, and otherwise from the ledger. */
export async function currentState(ports: Ports, view: View, target: Target): Promise<Current> {
  const policy = await lastPolicyOf(ports, view);
  await view.ledger.loadAround([], [target]);
  const record = view.ledger.state.record(target);
  const known = {
    target,
    snapshot: view.ledger.state.snapshot(target),
    readAt: record?.read_at ?? null,
    hold: record?.hold,
  };
  if (!isOutside(policy, target)) return known;
  const variable = ports.providers.missingCredential(policy, target);
  if (variable !== undefined) return { ...known, unread: `${variable} is not set` };
  const live = await readLive(ports, policy, target);
  return { ...known, snapshot: serving(known.snapshot, live.served, live.revision), readAt: live.readAt };
}

export async function getFlag(ports: Ports, target: Target): Promise<Current> {
  const view = await survey(ports);
  const misplaced = unknownPlace(await lastPolicyOf(ports, view), target);
  if (misplaced !== undefined) throw new CannotTell(`${misplaced.message} ${misplaced.fix}`);
  return currentState(ports, view, target);
}

/** `project`, `project/environment` and a whole pattern all select. None selects everything. */
export function fullPattern(pattern: string): string {
  return [...pattern.split("/").filter(Boolean), "*", "*", "*"]
    .slice(0, Math.max(3, pattern.split("/").filter(Boolean).length))
    .join("/");
}

export async function recordsMatching({ ledger, policy }: View, patterns: readonly string[]): Promise<TargetRecord[]> {
  const full = patterns.map(fullPattern);
  const [project = "", environment = ""] = full.length === 1 ? (full[0]?.split("/") ?? []) : [];
  const records = await ledger.records(
    !isName(project) ? "" : isName(environment) ? `${project}/${environment}/` : `${project}/`,
  );
  for (const pattern of full) {
    if (policy.ok && !records.some(({ target }) => matchesTarget(pattern, target))) assertPlace(policy.value, pattern);
  }
  return records.filter(({ target }) => full.length === 0 || full.some((pattern) => matchesTarget(pattern, target)));
}

/** A mistyped place would select nothing, and `expiry` would then pass. */
function assertPlace(policy: Policy, pattern: string): void {
  const places = pattern.split("/").slice(0, 2);
  const selects = ({ project, environment }: Place) =>
    matchesTarget(`${places.join("/")}/*`, { type: "flag", project, environment, name: "any" });
  const known = environmentsOf(policy);
  if (known.some(selects)) return;
  const fix = choose(places.join("/"), known.map(placeKey));
  throw new CannotTell(
    `The policy has no environment ${places.join("/")}. ${fix} A flag's name comes third, as in '*/*/name'.`,
  );
}

/** What the ledger has observed. It asks no provider. */
export async function listFlags(ports: Ports, patterns: readonly string[]): Promise<Current[]> {
  const records = await recordsMatching(await survey(ports), patterns);
  return records
    .filter(({ snapshot }) => snapshot.revision !== null)
    .map(({ target, snapshot, read_at, hold }) => ({ target, snapshot, readAt: read_at, hold }));
}
