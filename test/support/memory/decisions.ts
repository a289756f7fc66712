import { checkPullRequest } from "../../../src/pipeline/check-pull-request.ts";
import { address, envelope } from "../envelopes.ts";
import type { MemoryWorld } from "./world.ts";

export const DAY = 86_400_000;
export const FAR = "outside/production/far";
export const PRO = { attribute: "plan", op: "in", values: ["pro"] };
export const KILL = { kind: "operational", expires_at: undefined, binding: "kill_switch", percentage: 100 };

export const flagAt = (name: string): any => ({ ...address(name), type: "flag" });

export const relabel = (name: string, from: object, to: object, more = {}) =>
  envelope("set_flag_metadata", name, { revision: null, ...from }, to, { rollback: undefined, ...more });

export const tag = (name: string) => relabel(name, { tags: null }, { tags: ["web"] });

export const retarget = (name: string, from: object, to: object, revision = "1") =>
  envelope("replace_targeting_rule", name, { ...from, revision }, to);

export const archive = (name: string, revision = "1") => envelope("archive_flag", name, { revision }, {});

export const retreat = (name: string, percentage: number, revision = "1") =>
  envelope("retreat_variant", name, { percentage, revision }, { live_conversations: "immediate" });

export const acknowledge = (name: string, revision: string | null) =>
  envelope("acknowledge_state", name, { revision }, {}, { rollback: undefined });

/** The status of a result, or the verdict of a decision, and then the codes of its findings. */
export const ending = ({ status, verdict, findings }: any) =>
  [status ?? verdict, ...findings.map(({ code }) => code)].join(" ");

/** What the check decides about a new pull request, which is then emptied so that no later run records it. */
export async function check(world: MemoryWorld, given: any, { by, queued }: { by?: string; queued?: boolean } = {}) {
  const number = world.open(given, { by });
  const { card } = await checkPullRequest(world.ports(), { number, comment: false, queued });
  world.forge.pull(number).head = world.git.tip();
  return card.decisions;
}

export const editByHand = ({ provider }: MemoryWorld, key: string, fields: object) =>
  provider.set(key, { flag: { ...provider.peek(key).served.flag!, ...fields } });

/** Replaces parts of each of the provider's readings. */
export function amendReadings({ provider }: MemoryWorld, amend: (reading: any, target: any) => object) {
  const read = provider.read.bind(provider);
  provider.read = async (target) => {
    const reading = await read(target);
    return { ...reading, ...amend(reading, target) };
  };
}

/** Makes every reading fail, and gives the way to mend that. */
export function cutOff({ provider }: MemoryWorld) {
  const read = provider.read.bind(provider);
  provider.read = () => Promise.reject(new Error("It is down."));
  return () => void (provider.read = read);
}

/** Merges and applies a change whose write is answered by `write`. */
export async function landWith(world: MemoryWorld, change: object, write: () => Promise<any>) {
  const own = world.provider.write.bind(world.provider);
  world.provider.write = write;
  world.merge(world.open(change));
  await world.apply();
  world.provider.write = own;
}
