import { isRollback, widens, type Change } from "../change.ts";
import { endOfRollout, servesUnmodelled } from "../effect.ts";
import { counted, firstOf, listed, type Problem } from "../finding.ts";
import { isExtension } from "../ledger/conclude.ts";
import { isOpenFlow } from "../ledger/observe.ts";
import type { LedgerState, TargetRecord } from "../ledger/state.ts";
import { isTransient, killedBy, type Snapshot } from "../snapshot.ts";
import { deadlineMs, durationMs, isoTime } from "../time.ts";
import { settingMs, settingOf } from "./policy.ts";
import type { PolicyFile } from "./schema.ts";

export interface CodeUse {
  file: string;
  line: number;
}

/** Where this repository's code names each flag that is to be archived. Undefined if it holds no code. */
export type CodeUses = ReadonlyMap<string, CodeUse[]> | undefined;

export interface Setting {
  policy: PolicyFile;
  state: LedgerState;
  now: number;
  codeUses: CodeUses;
}

export function isExpired({ metadata, archived }: Snapshot, now: number): boolean {
  return metadata?.expires_at !== undefined && archived === undefined && now >= deadlineMs(metadata.expires_at);
}

/** When a flag that rests at 100% or 0% will have outlived every conversation from before. */
export function removableAtMs(policy: PolicyFile, record: TargetRecord): number {
  return Date.parse(record.changed_at) + settingMs(policy, "conversation_lifetime");
}

/** Birth, extension, widening and removal. */
export function lifecycleProblems(change: Change, setting: Setting): Problem[] {
  if (change.after.flag === undefined || change.operation.changes === "hold") return [];
  if (change.after.archived) return change.before.archived ? [] : earlyArchive(change, setting);
  return [
    ...metadataProblems(change),
    ...dateProblems(change, setting),
    ...tooManyExtensions(change, setting),
    ...widenedPastExpiry(change, setting),
    ...seemingKill(change),
    ...tooManyFlows(change, setting),
  ];
}

function metadataProblems({ before, after: { metadata } }: Change): Problem[] {
  if (metadata === undefined ? before.metadata === undefined : metadata === before.metadata) return [];
  const problems: Problem[] = (["kind", "owner"] as const)
    .filter((key) => metadata?.[key] === undefined)
    .map((key) => ({
      code: "missing-field",
      message: `The flag would have no ${key}.`,
      fix: `Request its ${key}.`,
      at: ["requested"],
    }));
  if ((metadata?.tools ?? metadata?.guards) !== undefined && metadata?.binding !== "kill_switch") {
    const fix = 'Add "binding": "kill_switch", or remove them.';
    problems.push({
      code: "invalid-value",
      message: "Only a kill switch guards tools or flags.",
      fix,
      at: ["requested"],
    });
  }
  return problems;
}

function dateProblems({ before, after }: Change, { policy, now }: Setting): Problem[] {
  const [was, is] = [before.metadata, after.metadata];
  if (is?.kind === undefined || was === is) return [];
  const at = ["requested", "expires_at"];
  const lifetime = policy.expiry?.max_lifetime?.[is.kind];
  const needsDate = (metadata: typeof is) =>
    isTransient(metadata) ||
    (metadata.binding !== "kill_switch" && policy.expiry?.max_lifetime?.[metadata.kind ?? "release"] !== undefined);
  if (is.expires_at === undefined) {
    // A provider's existing flag is adopted as it is, and `expiry` warns about it.
    const excused = was === undefined ? before.flag !== undefined : was.expires_at === undefined && needsDate(was);
    if (!needsDate(is) || excused) return [];
    const fix =
      "Add expires_at, such as 2027-03-01. Only kill switches and operational and permission flags may be permanent.";
    return [{ code: "expiry-required", message: `A flag of kind ${is.kind} needs an expiry date.`, fix, at }];
  }
  const problems: Problem[] = [];
  const later = was?.expires_at === undefined || isExtension(before, after);
  if (lifetime !== undefined && (later || was.kind !== is.kind)) {
    const lastDay = isoTime(now + durationMs(lifetime)).slice(0, 10);
    if (deadlineMs(is.expires_at) > deadlineMs(lastDay)) {
      const message = `A flag of kind ${is.kind} may expire at most ${lifetime} from now, and ${is.expires_at} is later.`;
      problems.push({ code: "lifetime-too-long", message, fix: `Use ${lastDay} or earlier.`, at });
    }
  }
  if (before.flag === undefined && isExpired(after, now)) {
    problems.push({
      code: "already-expired",
      message: `${is.expires_at} has passed.`,
      fix: "Use a date in the future.",
      at,
    });
  }
  return problems;
}

function tooManyExtensions({ request, before, after }: Change, { policy, state }: Setting): Problem[] {
  const limit = policy.expiry?.max_extensions ?? Infinity;
  if (!isExtension(before, after) || (state.record(request.target)?.extensions ?? 0) < limit) return [];
  const message = `Policy allows ${counted(limit, "extension")} of a flag, and this one has had them.`;
  const fix = "Take it to 100% or 0%, and remove it.";
  return [{ code: "too-many-extensions", message, fix, at: ["requested", "expires_at"] }];
}

function widenedPastExpiry(change: Change, { now }: Setting): Problem[] {
  const { before } = change;
  if (!widens(change) || !isExpired(before, now)) return [];
  const message = `The flag expired on ${before.metadata?.expires_at}, so it cannot be widened.`;
  return [{ code: "flag-expired", message, fix: "Extend its date first, with set_flag_metadata.", at: ["requested"] }];
}

/** It would read as off, while all that it guards runs on. */
function seemingKill({ request, before, after: { flag, metadata } }: Change): Problem[] {
  const guards = (metadata?.tools ?? metadata?.guards) !== undefined;
  const closes = before.flag && flag?.enabled && endOfRollout(before.flag) !== 0 && endOfRollout(flag) === 0;
  if (!guards || !closes || isRollback(request)) return [];
  const message = "A kill switch kills only while it is off. At 0% its tools and flags would run on.";
  return [{ code: "not-a-kill", message, fix: "Switch it off: propose with --off.", at: ["requested"] }];
}

function tooManyFlows({ request, before, after }: Change, { policy, state }: Setting): Problem[] {
  if (!isOpenFlow(after) || isOpenFlow(before)) return [];
  const open = state.flows(request.target).filter((name) => name !== request.target.name);
  if (open.length < (policy.expiry?.max_flow_flags ?? Infinity)) return [];
  const message = `Policy allows ${counted(policy.expiry?.max_flow_flags ?? 0, "flow flag")} at once, and this would be number ${open.length + 1}.`;
  const fix = open.length === 0 ? "Do without it." : `Finish and archive ${listed(open, "or")} first.`;
  return [{ code: "too-many-flows", message, fix, at: ["requested", "flow"] }];
}

function earlyArchive({ request, before }: Change, { policy, state, now, codeUses }: Setting): Problem[] {
  const at = ["operation"];
  const problems: Problem[] = [];
  const record = state.record(request.target);
  const lifetime = settingOf(policy, "conversation_lifetime");
  if (before.flag === undefined || endOfRollout(before.flag) === undefined) {
    const fix = `Take it to 100% or 0%, rules too. It can be archived ${lifetime} after that.`;
    problems.push({ code: "rollout-unfinished", message: "The flag is in the middle of its rollout.", fix, at });
  } else if (servesUnmodelled(before)) {
    const message = "The flag has rules that are not modelled, so its rollout may not have ended.";
    const fix = `Remove them in the provider, or switch the flag off. It can be archived ${lifetime} after that.`;
    problems.push({ code: "rollout-unfinished", message, fix, at });
  } else if (record?.snapshot.metadata === undefined) {
    const fix = `Adopt it with flagwright import. It can be archived ${lifetime} after that.`;
    problems.push({
      code: "archive-too-early",
      message: "The ledger does not know how long the flag has been at rest.",
      fix,
      at,
    });
  } else if (now < removableAtMs(policy, record)) {
    const message = `The flag last changed at ${record.changed_at}, and conversations from before then may last ${lifetime}.`;
    problems.push({
      code: "archive-too-early",
      message,
      fix: `It can be archived from ${isoTime(removableAtMs(policy, record))}.`,
      at,
    });
  }
  if (killedBy(before).length > 0) {
    const message = `Archiving this kill switch would bring back ${listed(firstOf(killedBy(before), 10), "and")}.`;
    problems.push({ code: "kill-in-force", message, fix: "Switch it on first, or empty its tools and guards.", at });
  }
  const uses = codeUses?.get(request.target.name) ?? [];
  if (uses.length > 0) {
    const places = uses.slice(0, 10).map(({ file, line }) => `${file}:${line}`);
    const message = `The code still reads the flag in ${counted(uses.length, "place")}: ${places.join(", ")}.`;
    problems.push({
      code: "flag-in-use",
      message,
      fix: "Remove those first, or list the files under expiry.ignore_code in the policy.",
      at,
    });
  }
  return problems;
}
