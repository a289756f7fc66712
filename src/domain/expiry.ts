import type { Flag } from "../runtime/flag.ts";
import { endOfRollout, servesUnmodelled } from "./effect.ts";
import { isOpenFlow } from "./ledger/observe.ts";
import type { TargetRecord } from "./ledger/state.ts";
import { acknowledgeCommand } from "./operations/acknowledge-state.ts";
import { isExpired, removableAtMs, type CodeUse } from "./policy/lifecycle.ts";
import { settingMs } from "./policy/policy.ts";
import type { PolicyFile } from "./policy/schema.ts";
import { isTransient } from "./snapshot.ts";
import { targetKey } from "./target.ts";
import { DAY_MS, deadlineMs, durationMs, isoTime } from "./time.ts";

const DUE_STATES = [
  "overdue",
  "archived_in_use",
  "rollback_due",
  "rollback_blocked",
  "removable",
  "expiring",
  "undated",
] as const;

export interface Due {
  state: (typeof DUE_STATES)[number];
  flag: string;
  name: string;
  owner: string | null;
  date: string | null;
  /** For a temporary change. */
  request_id?: string;
  message: string;
  /** What resolves it. */
  commands: string[];
  uses: CodeUse[];
}

export function mostUrgentFirst(one: Due, other: Due): number {
  return DUE_STATES.indexOf(one.state) - DUE_STATES.indexOf(other.state);
}

export function fails({ state }: Due): boolean {
  return state === "overdue" || state === "archived_in_use";
}

/** What a flag's dates call for at `now`. An archived flag is listed too, and counts only if code still uses it. */
export function duesOf(record: TargetRecord, policy: PolicyFile, now: number): Due[] {
  const { target, snapshot } = record;
  const { metadata, flag } = snapshot;
  const key = targetKey(target);
  const due = (state: Due["state"], date: string | undefined, message: string, commands: string[]): Due => {
    return {
      state,
      flag: key,
      name: target.name,
      owner: metadata?.owner ?? null,
      date: date ?? null,
      message,
      commands,
      uses: [],
    };
  };
  if (snapshot.archived)
    return [due("archived_in_use", record.changed_at, "is archived, and the code still reads it", [])];

  const temporary = (record.temporary ?? [])
    .filter((each) => now >= deadlineMs(each.due))
    .map(({ request_id, due: date, revision }) => ({
      ...(revision !== null && revision === snapshot.revision
        ? due("rollback_due", date, `has a temporary change, ${request_id}, that fell due on ${date}`, [
            `flagwright rollback ${request_id} --pr`,
          ])
        : due(
            "rollback_blocked",
            date,
            revision === null
              ? `has a temporary change, ${request_id}, due on ${date}, that was not confirmed and so cannot be rolled back`
              : `was edited after the temporary change ${request_id}, due on ${date}, so that cannot be rolled back`,
            [acknowledgeCommand(key, "Keep it as it is")],
          )),
      request_id,
    }));
  if (flag === undefined || metadata === undefined) return temporary;

  const lifetimeMs = durationMs((metadata.kind && policy.expiry?.max_lifetime?.[metadata.kind]) ?? "30d");
  const mayExtend = (record.extensions ?? 0) < (policy.expiry?.max_extensions ?? Infinity);
  const extend = `flagwright propose ${key} --expires ${isoTime(now + Math.min(lifetimeMs, 30 * DAY_MS)).slice(0, 10)} --reason "Still needed" --pr`;
  const { remove, obstacle = "" } = removalOf(record, flag, policy, now);
  const ways = [...remove, ...(mayExtend ? [extend] : [])];
  const date = metadata.expires_at;
  const settled = isOpenFlow(snapshot) && endOfRollout(flag) === 100 && now >= removableAtMs(policy, record);
  return [
    ...(isExpired(snapshot, now)
      ? [due("overdue", date, `expired on ${date}${obstacle}`, ways)]
      : isExpired(snapshot, now + settingMs(policy, "warn_before"))
        ? [due("expiring", date, `expires on ${date}${obstacle}`, ways)]
        : []),
    ...(date === undefined && isTransient(metadata) ? [due("undated", date, "has no expiry date", [extend])] : []),
    ...(settled
      ? [
          due(
            "removable",
            record.changed_at,
            `has been at 100% since ${record.changed_at}, and is due for removal${obstacle}`,
            remove,
          ),
        ]
      : []),
    ...temporary,
  ];
}

/** The next step toward a flag's removal, and what the check would hold against an archive now. */
function removalOf(
  record: TargetRecord,
  flag: Flag,
  policy: PolicyFile,
  now: number,
): { remove: string[]; obstacle?: string } {
  const propose = `flagwright propose ${targetKey(record.target)}`;
  const [end, unmodelled] = [endOfRollout(flag), servesUnmodelled(record.snapshot)];
  if (end === undefined || (end === 0 && unmodelled))
    return { remove: [`${propose} --off --reason "End the rollout" --pr`] };
  if (unmodelled)
    return { remove: [], obstacle: ", and can be archived once its unmodelled rules are removed in the provider" };
  const from = removableAtMs(policy, record);
  return {
    remove: [
      `${propose} --archive --reason "Finished" --impact "None: no code reads it" --rollback-when "Code still reads it" --pr`,
    ],
    obstacle: now < from ? `, and can be archived from ${isoTime(from)}` : undefined,
  };
}
