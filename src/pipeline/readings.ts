import type { Live } from "../domain/decide/world.ts";
import type { Request } from "../domain/envelope.ts";
import { groupBy } from "../domain/group-by.ts";
import type { LedgerState } from "../domain/ledger/state.ts";
import type { Policy } from "../domain/policy/policy.ts";
import type { Reading, Target } from "../domain/served.ts";
import { servedOf } from "../domain/snapshot.ts";
import { distinctTargets, placeKey, targetKey } from "../domain/target.ts";
import { isoTime } from "../domain/time.ts";
import { concurrently, orError } from "./concurrently.ts";
import type { Ports } from "./ports/index.ts";
import type { Observation } from "./ports/provider.ts";

/** From this many flags of one environment, listing them is cheaper than reading each. */
const BULK = 10;

export type LiveObservation = Live & Partial<Pick<Observation, "raced">>;
export type Readings = Map<string, LiveObservation | Error>;

export async function readLive(
  ports: Ports,
  policy: Policy,
  target: Target,
  prerequisites: string[] = [],
): Promise<Live & Observation> {
  const provider = await ports.providers.at(policy, target);
  // Taken first, so that a reading is never dated after a write that it missed.
  const readAt = isoTime(ports.clock());
  const observation = await provider.read(target, { prerequisites });
  return Object.assign(observation, { readAt, guarantee: provider.guarantee });
}

/** The ledger's last reading, for whoever has no credential. */
export function lastObserved(state: LedgerState, target: Target, variable: string): Live {
  const record = state.record(target);
  const unread = `${variable} is not set`;
  const { revision = null } = record?.snapshot ?? {};
  const reading: Reading = { revision, served: servedOf(record?.snapshot ?? {}), dependents: [], siblings: [] };
  return { ...reading, readAt: record?.read_at ?? isoTime(0), guarantee: "detect_afterwards", unread };
}

/** Reads many targets without preparing a write to any. */
export async function readMany(ports: Ports, policy: Policy, targets: readonly Target[]): Promise<Readings> {
  const readings: Readings = new Map();
  for (const group of groupBy(targets, placeKey).values()) {
    const flags = new Map(group.filter(({ type }) => type === "flag").map((target) => [target.name, target]));
    const [first] = group;
    const listing =
      first !== undefined && flags.size >= BULK
        ? await orError(() => listLive(ports, policy, first, (name) => flags.has(name)))
        : undefined;
    await concurrently(group, async (target) => {
      const listed =
        listing instanceof Error ? listing : target.type === "flag" ? listing?.get(target.name) : undefined;
      readings.set(targetKey(target), listed ?? (await orError(() => readLive(ports, policy, target))));
    });
  }
  return readings;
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
export async function readFor(ports: Ports, policy: Policy, requests: readonly Request[]): Promise<Readings> {
  const kinds = groupBy(requests, ({ envelope }) => envelope.operation === "set_flag_metadata");
  const [listed = [], written = []] = [true, false].map((key) =>
    distinctTargets((kinds.get(key) ?? []).map(({ target }) => target)),
  );
  const readings = await readMany(ports, policy, listed);
  await concurrently(written, async (target) => {
    const own = requests.filter((request) => targetKey(request.target) === targetKey(target));
    const prerequisites = own.flatMap(({ requested }) => requested.prerequisites ?? []);
    readings.set(targetKey(target), await orError(() => readLive(ports, policy, target, prerequisites)));
  });
  return readings;
}
