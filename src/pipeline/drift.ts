import { sameJson } from "../domain/canonical-json.ts";
import { sightingOf } from "../domain/decide/sighting.ts";
import type { Live } from "../domain/decide/world.ts";
import { counted } from "../domain/finding.ts";
import type { Entry } from "../domain/ledger/entry.ts";
import { append } from "../domain/ledger/reduce.ts";
import type { LedgerState, TargetRecord } from "../domain/ledger/state.ts";
import { environmentsOf, isOutside, providerOf } from "../domain/policy/policy.ts";
import type { Target } from "../domain/served.ts";
import { sameServed } from "../domain/snapshot.ts";
import { distinctTargets, placeKey, targetKey } from "../domain/target.ts";
import { isoTime } from "../domain/time.ts";
import { driftBlocks, issueBody } from "../views/upkeep.ts";
import { LedgerWriter, type Step } from "./ledger/writer.ts";
import type { Ports } from "./ports/index.ts";
import { datedAfter, readMany, segmentsIn } from "./readings.ts";
import { assertForge, policyOf, type View } from "./survey.ts";

export interface DriftReport {
  /** Recorded by this run. */
  found: Entry[];
  /** Every outside change that nobody has acknowledged, written over or changed back. */
  open: TargetRecord[];
  errors: string[];
  alarms: string[];
  issue?: string;
}

/** Records what changed in outside providers. It reads with the read credential, and never reverts. */
export async function recordDrift(ports: Ports, { issue }: { issue: boolean }): Promise<DriftReport> {
  const writer = new LedgerWriter(ports);
  const taken: Taken = new Map();
  const report = await writer.transact((view) => compare(ports, view, taken));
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

/** A reading, with the record that the ledger held before it was taken. */
type Taken = Map<string, { record: TargetRecord | undefined; reading: Live | Error | undefined }>;

/**
 * The ledger is read before the provider. After a lost push, each target whose record has moved is read again, so an old
 * reading never replaces a newer one, and a busy ledger does not cost a reading of every flag.
 */
async function compare(ports: Ports, view: View, taken: Taken): Promise<Step<Omit<DriftReport, "alarms">>> {
  const { ledger } = view;
  const policy = policyOf(view);
  assertForge(ports, policy);
  // It would be listed if it came back, so the cost need not grow with every flag that there has been.
  const isGone = (target: Target) => {
    const { revision, archived } = ledger.state.snapshot(target);
    return revision === null || archived === true;
  };
  const read = async (targets: Target[]) => {
    await ledger.loadAround(targets);
    const due = targets.filter((target) => {
      const earlier = taken.get(targetKey(target));
      return earlier === undefined || !sameJson(earlier.record, ledger.state.record(target));
    });
    const readings = await readMany(ports, policy, due, isGone);
    for (const target of due)
      taken.set(targetKey(target), { record: ledger.state.record(target), reading: readings.get(targetKey(target)) });
    return targets.map((target) => ({ target, reading: taken.get(targetKey(target))?.reading }));
  };
  const places = environmentsOf(policy).filter((each) => isOutside(policy, each));
  const records = await Promise.all(places.map((each) => ledger.records(`${placeKey(each)}/`)));
  for (const place of places.filter((_, at) => records[at]?.length === 0))
    ports.progress(`No flag of ${placeKey(place)} is watched. Adopt them with flagwright import ${placeKey(place)}.`);
  const known = await read(records.flat().map(({ target }) => target));
  const watched = new Set(known.map(({ target }) => targetKey(target)));
  const segments = known
    .flatMap(({ target, reading }) =>
      !reading || reading instanceof Error ? [] : segmentsIn(target, reading.served, reading.segments),
    )
    .filter((each) => !watched.has(targetKey(each)));
  const seen = [...known, ...(await read(distinctTargets(segments)))];

  const draft = ledger.state.fork();
  const errors = new Set<string>();
  for (const { target, reading } of seen) {
    if (reading instanceof Error) errors.add(reading.message);
    if (reading === undefined || reading instanceof Error || isBeingWritten(draft, target)) continue;
    const provider = providerOf(policy, target);
    const sighting = sightingOf(draft, target, provider, datedAfter(draft, target, reading));
    if (sighting) append(draft, sighting, isoTime(ports.clock()));
  }
  const open = seen
    .flatMap(({ target }) => draft.record(target) ?? [])
    .filter(({ drift, snapshot }) => drift !== undefined && !sameServed(drift.before, snapshot));
  return { draft, value: { found: draft.entries.filter(({ type }) => type === "drift"), open, errors: [...errors] } };
}

/** In any environment, since some writes reach them all. */
function isBeingWritten({ head }: LedgerState, { project, name }: Target): boolean {
  return head.attempts.some(({ target }) => target.project === project && target.name === name);
}
