import { CannotTell } from "../domain/cannot-tell.ts";
import { isRollback } from "../domain/change.ts";
import type { Decision } from "../domain/decide/decision.ts";
import type { Live, World } from "../domain/decide/world.ts";
import type { Request } from "../domain/envelope.ts";
import type { LedgerState } from "../domain/ledger/state.ts";
import type { Policy } from "../domain/policy/policy.ts";
import type { Reading, Served, Target } from "../domain/served.ts";
import { dependenciesOf, servedOf } from "../domain/snapshot.ts";
import { distinctTargets, isName, placeKey, sameTarget, sibling, targetKey } from "../domain/target.ts";
import { isoTime } from "../domain/time.ts";
import { concurrently, orError } from "./concurrently.ts";
import type { Ports } from "./ports/index.ts";
import type { Observation } from "./ports/provider.ts";

/** From this many flags of one environment, listing them is cheaper than reading each. */
const BULK = 10;

export type Readings = Map<string, Live | Error>;

/** `state` is the ledger as it was before the reading, with the records of what is read. */
export type Known = Pick<World, "policy" | "state">;

export async function readLive(
  ports: Ports,
  policy: Policy,
  target: Target,
  prerequisites: string[] = [],
): Promise<Live & Observation> {
  const provider = await ports.providers.at(policy, target);
  // Taken first, so that a reading is never dated after a write that it missed.
  const readAt = isoTime(ports.clock());
  return { ...(await provider.read(target, { prerequisites })), readAt, guarantee: provider.guarantee };
}

/** The ledger keeps the later of two readings. One taken after its record is the later, whichever clock is ahead. */
export function datedAfter<Given extends Pick<Live, "readAt">>(
  state: LedgerState,
  target: Target,
  reading: Given,
): Given {
  const { read_at = reading.readAt } = state.record(target) ?? {};
  return Date.parse(read_at) > Date.parse(reading.readAt) ? { ...reading, readAt: read_at } : reading;
}

class Unseen extends CannotTell {}

/** The ledger's last reading, for whoever has no credential. It cannot judge a request that cites another revision. */
export function lastObserved(state: LedgerState, request: Request, variable: string): Live | Error {
  const record = state.record(request.target);
  const unread = `${variable} is not set`;
  const { revision = null } = record?.snapshot ?? {};
  const cited = request.expected.revision;
  if (cited !== null && cited !== revision && !isRollback(request)) {
    return new Unseen(
      `Revision ${cited} is not the ledger's last reading, and ${unread}. The pull request's check will read the provider.`,
    );
  }
  const reading: Reading = { revision, served: servedOf(record?.snapshot ?? {}), dependents: [], siblings: [] };
  return { ...reading, readAt: record?.read_at ?? isoTime(0), guarantee: "detect_afterwards", unread };
}

/** Whether only a reading is lacking. It must then pass, or an outside edit would stop whoever has no credential. */
export function awaitsReading(
  outcome: string,
  { decisions, world }: { decisions: Decision[]; world?: World },
): boolean {
  const isUnseen = ({ submission: { read } }: Decision) =>
    read.ok && world?.live.get(targetKey(read.request.target)) instanceof Unseen;
  return (
    outcome === "unknown" && decisions.every((each) => each.verdict !== "pending" || isUnseen(each.waitsFor ?? each))
  );
}

/** Reads many targets without preparing a write to any. A flag that a listing lacks is read alone, unless `skip` says. */
export async function readMany(
  ports: Ports,
  policy: Policy,
  targets: readonly Target[],
  skip: (target: Target) => boolean = () => false,
): Promise<Readings> {
  const readings: Readings = new Map();
  for (const group of Map.groupBy(targets, placeKey).values()) {
    const names = new Set(group.filter(({ type }) => type === "flag").map(({ name }) => name));
    const [first] = group;
    const listing =
      first !== undefined && names.size >= BULK
        ? await orError(() => listLive(ports, policy, first, (name) => names.has(name)))
        : undefined;
    await concurrently(group, async (target) => {
      const own = target.type === "flag" ? listing : undefined;
      const listed = own instanceof Error ? own : own?.get(target.name);
      if (own !== undefined && listed === undefined && skip(target)) return;
      readings.set(targetKey(target), listed ?? (await orError(() => readLive(ports, policy, target))));
    });
  }
  return readings;
}

/** A segment's edit changes who is served without changing any flag, so these are watched too. */
export function segmentsIn(target: Target, served: Served, alsoNamed: string[] = []): Target[] {
  const others = served.archived ? [] : alsoNamed.map((name) => sibling(target, "segment", name));
  return distinctTargets([...dependenciesOf(target, served), ...others]).filter(
    ({ type, name }) => type === "segment" && isName(name),
  );
}

export async function listLive(
  ports: Ports,
  policy: Policy,
  place: Omit<Target, "name" | "type">,
  wanted: (name: string) => boolean,
): Promise<Map<string, Live>> {
  const provider = await ports.providers.at(policy, place);
  const readAt = isoTime(ports.clock());
  const flags = await provider.readFlags(wanted);
  return new Map([...flags].map(([name, reading]) => [name, { ...reading, readAt, guarantee: provider.guarantee }]));
}

/** The live state of each request's target. Only a change of metadata, which writes nothing, can be read in bulk. */
export async function readFor(ports: Ports, { policy, state }: Known, requests: readonly Request[]): Promise<Readings> {
  const kinds = Map.groupBy(requests, ({ envelope }) => envelope.operation === "set_flag_metadata");
  const [listed = [], written = []] = [true, false].map((key) =>
    distinctTargets((kinds.get(key) ?? []).map(({ target }) => target)),
  );
  const readings = await readMany(ports, policy, listed);
  await concurrently(written, async (target) => {
    const own = requests.filter((request) => sameTarget(request.target, target));
    const prerequisites = own.flatMap(({ requested }) => requested.prerequisites ?? []);
    readings.set(targetKey(target), await orError(() => readLive(ports, policy, target, prerequisites)));
  });
  for (const { target } of requests) {
    const reading = readings.get(targetKey(target));
    if (reading && !(reading instanceof Error)) readings.set(targetKey(target), datedAfter(state, target, reading));
  }
  return readings;
}
