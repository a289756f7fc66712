import { sightingOf } from "../domain/decide/sighting.ts";
import { counted } from "../domain/finding.ts";
import type { Entry } from "../domain/ledger/entry.ts";
import { append } from "../domain/ledger/reduce.ts";
import type { TargetRecord } from "../domain/ledger/state.ts";
import { environmentOf, environmentsOf, isOutside } from "../domain/policy/policy.ts";
import type { Target } from "../domain/served.ts";
import { dependenciesOf } from "../domain/snapshot.ts";
import { distinctTargets, isName, placeKey, targetKey } from "../domain/target.ts";
import { isoTime } from "../domain/time.ts";
import { driftBlocks, issueBody } from "../views/upkeep.ts";
import { LedgerWriter, type Step } from "./ledger/writer.ts";
import type { Ports } from "./ports/index.ts";
import { readMany, type Readings } from "./readings.ts";
import { assertForge, policyOf, type View } from "./survey.ts";

export interface DriftReport {
  /** Recorded by this run. */
  found: Entry[];
  /** Every outside change that nobody has acknowledged or written over. */
  open: TargetRecord[];
  errors: string[];
  alarms: string[];
  issue?: string;
}

/** Records what changed in outside providers. It reads with the read credential, and never reverts. */
export async function recordDrift(ports: Ports, { issue }: { issue: boolean }): Promise<DriftReport> {
  const writer = new LedgerWriter(ports);
  const report = await writer.transact((view) => compare(ports, view));
  const { open, errors } = report;
  const issues = issue ? (await ports.forge()).issues : undefined;
  const intro = "These were not reverted. Acknowledge each, or change it back through a pull request.";
  const content = {
    title: `${counted(open.length, "flag")} changed outside Flagwright`,
    body: issueBody(intro, open.map(driftBlocks), "flagwright drift"),
  };
  // "All clear" cannot be said while a provider is unread.
  const url =
    open.length === 0 && errors.length > 0
      ? undefined
      : await issues?.keep("drift", open.length === 0 ? undefined : content);
  return { ...report, alarms: writer.alarms, issue: url };
}

/** The ledger is read before the provider, and a lost push starts over, so an old reading never replaces a newer one. */
async function compare(ports: Ports, view: View): Promise<Step<Omit<DriftReport, "alarms">>> {
  const { ledger } = view;
  const policy = policyOf(view);
  assertForge(ports, policy);
  const places = environmentsOf(policy).filter((each) => isOutside(policy, each));
  const known = (await Promise.all(places.map((each) => ledger.records(`${placeKey(each)}/`))))
    .flat()
    .map(({ target }) => target);
  const readings: Readings = await readMany(ports, policy, known);
  // A segment's edit changes who is served without changing any flag, so segments are watched too.
  const named = known.flatMap((target) => {
    const reading = readings.get(targetKey(target));
    return reading === undefined || reading instanceof Error ? [] : dependenciesOf(target, reading.served);
  });
  const segments = distinctTargets(
    named.filter((each) => each.type === "segment" && isName(each.name) && !readings.has(targetKey(each))),
  );
  for (const [key, reading] of await readMany(ports, policy, segments)) readings.set(key, reading);

  const targets: Target[] = [...known, ...segments];
  await ledger.loadAround(targets);
  const draft = ledger.state.fork();
  const errors = new Set<string>();
  for (const target of targets) {
    const reading = readings.get(targetKey(target));
    if (reading instanceof Error) errors.add(reading.message);
    const sighting =
      reading &&
      !(reading instanceof Error) &&
      sightingOf(draft, target, environmentOf(policy, target)?.provider.type ?? "", reading);
    if (sighting) append(draft, sighting, isoTime(ports.clock()));
  }
  const open = targets.flatMap((target) => draft.record(target) ?? []).filter(({ drift }) => drift !== undefined);
  return { draft, value: { found: draft.entries.filter(({ type }) => type === "drift"), open, errors: [...errors] } };
}
