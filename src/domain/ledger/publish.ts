import { PUBLISHED_SIGNATURE_PREFIX, type Control, type Published } from "../../runtime/published.ts";
import { canonicalJson } from "../canonical-json.ts";
import { endOfRollout } from "../effect.ts";
import { bindingOf } from "../snapshot.ts";
import type { Place } from "../target.ts";
import type { Signer } from "./keys.ts";
import { BUILTIN } from "./observe.ts";
import type { Head, TargetRecord } from "./state.ts";

export function emptyPublished({ project, environment }: Place, head: Head, at: string): Published {
  const version = { epoch: head.epoch, seq: head.seq };
  return {
    format: 1,
    ledger: head.ledger,
    project,
    environment,
    version,
    published_at: at,
    flags: {},
    segments: {},
    controls: {},
  };
}

export function controlOf({
  snapshot,
  changed_at,
  retreats,
  kill_sent,
}: Pick<TargetRecord, "snapshot" | "changed_at" | "retreats" | "kill_sent">): Control {
  const binding = bindingOf(snapshot.metadata);
  const { tools, guards } = binding === "kill_switch" ? (snapshot.metadata ?? {}) : {};
  const killed = binding === "kill_switch" && (snapshot.flag?.enabled === false || kill_sent);
  return { revision: snapshot.revision ?? "", binding, changed_at, ...(killed && { killed }), tools, guards, retreats };
}

/** What an application must know beyond its SDK's answer. */
function besideProvider({ snapshot: { flag, unmodelled }, retreats = [], hold }: TargetRecord): Partial<Control> {
  const shut = flag && (!flag.enabled || (!unmodelled && flag.allowlist.length === 0 && endOfRollout(flag) === 0));
  const closed = retreats.some(({ request_id }) => shut || request_id === hold?.request_id);
  return { ...(flag?.prerequisites.length && { prerequisites: flag.prerequisites }), ...(closed && { closed }) };
}

/** `previous` with these records of its environment brought up to date. */
export function republished(previous: Published, records: readonly TargetRecord[], head: Head, at: string): Published {
  const { flags, segments, controls } = previous;
  const next = {
    ...emptyPublished(previous, head, at),
    flags: { ...flags },
    segments: { ...segments },
    controls: { ...controls },
  };
  for (const record of records) {
    const { target, snapshot, provider } = record;
    if (target.type === "segment") {
      if (provider === BUILTIN && snapshot.segment) next.segments[target.name] = snapshot.segment;
      continue;
    }
    delete next.flags[target.name];
    delete next.controls[target.name];
    // A kill whose switch vanished from an outside provider stays, until a person acknowledges that.
    const unapproved = provider !== BUILTIN && (record.drift !== undefined || record.kill_sent);
    const lostKill = unapproved && (controls[target.name]?.killed || controlOf(record).killed);
    if (snapshot.flag === undefined || snapshot.archived) {
      if (lostKill) next.controls[target.name] = { ...controlOf(record), killed: true };
      continue;
    }
    next.controls[target.name] = { ...controlOf(record), ...(provider !== BUILTIN && besideProvider(record)) };
    if (provider === BUILTIN) next.flags[target.name] = snapshot.flag;
  }
  return next;
}

export function publishedText(config: Published, signer: Signer): string {
  const text = canonicalJson(config);
  const signature = { key_id: signer.id, value: signer.sign(PUBLISHED_SIGNATURE_PREFIX + text) };
  return `{"config":${text},"signature":${canonicalJson(signature)}}\n`;
}
