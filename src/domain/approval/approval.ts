import { sameId, type Act, type Acts, type Person } from "../act.ts";
import { settingMs } from "../policy/policy.ts";
import type { PolicyFile } from "../policy/schema.ts";
import { resolveOwners, type Directory } from "./directory.ts";

/** So many different people out of a list of owners or named approvers. */
export interface Need {
  from: string[];
  count: number;
  /** The count to settle for where the list has fewer people than `count`. */
  atLeast: number;
}

export interface Standing {
  from: string[];
  needed: number;
  given: Act[];
  /** Who else could approve. */
  candidates: string[];
  unmatchable: string[];
}

export interface Approval {
  /** `impossible`: too few people could ever approve. `unknown`: it turns on something that could not be read. */
  state: "approved" | "waived" | "missing" | "impossible" | "lapsed" | "unknown";
  standings: Standing[];
  /** Why each act that does not count does not, or what could not be read. */
  notes: string[];
}

export interface Evidence extends Acts {
  author: Person;
  /** Before the merge, every owner must be resolved, so that the merge does not end in "could not tell". */
  merged: boolean;
}

interface Setting {
  policy: PolicyFile;
  directory: Directory;
  now: number;
}

const ACT_NAMES = { merge: "merge", auto_merge: "auto-merge", merge_queue: "queueing", review: "review" };

export function approvalOf(needs: readonly Need[], evidence: Evidence, setting: Setting): Approval {
  if (needs.length === 0) return { state: "waived", standings: [], notes: [] };
  const { policy, now } = setting;
  const valid = evidence.acts.filter((act) => flawIn(act, evidence, setting) === undefined);
  const fresh = valid.filter((act) => now - Date.parse(act.at) <= settingMs(policy, "lapse_after"));
  const tallies = needs.map((need) => tally(need, fresh, evidence, setting));
  const standings = tallies.map(({ standing }) => standing);
  if (standings.every(isMet)) return { state: "approved", standings, notes: [] };

  const ever = needs.map((need) => tally(need, valid, evidence, setting));
  const late = ever.map(({ standing }) => standing);
  if (evidence.merged && late.every(isMet)) return { state: "lapsed", standings: late, notes: [] };
  const unknown = tallies.flatMap((each) => (isMet(each.standing) ? [] : each.unknown));
  if (unknown.length > 0 && (fresh.length > 0 || !evidence.merged)) {
    return { state: "unknown", standings, notes: [...new Set(unknown)] };
  }
  // Whoever acted in time could yet turn out to be an owner, so this is no refusal.
  const undecidable = ever.some((each) => !isMet(each.standing) && each.unknown.length > 0);
  if (undecidable && valid.length > 0) return { state: "lapsed", standings: late, notes: [] };

  const notes = evidence.acts.flatMap((act) => {
    if (standings.some(({ given }) => given.some(({ by }) => sameId(by.id, act.by.id)))) return [];
    const flaw = flawIn(act, evidence, setting) ?? (fresh.includes(act) ? "they are not an owner" : "it has lapsed");
    return [`The ${ACT_NAMES[act.kind]} by ${act.by.id} does not count: ${flaw}.`];
  });
  const possible = standings.every(({ given, candidates, needed }) => given.length + candidates.length >= needed);
  return { state: possible || unknown.length > 0 ? "missing" : "impossible", standings, notes };
}

export function isMet({ given, needed }: Standing): boolean {
  return given.length >= needed;
}

function barred(id: string, { author }: Evidence, { policy, directory }: Setting): string | undefined {
  if (id.includes("[bot]")) return "a bot cannot approve";
  if (sameId(id, author.id) && policy.approval?.allow_self !== true)
    return "the proposer cannot approve their own change";
  return directory.eligible.get(id.toLowerCase()) === false ? "they have no write access" : undefined;
}

function flawIn(act: Act, evidence: Evidence, setting: Setting): string | undefined {
  const bar = barred(act.by.bot ? "[bot]" : act.by.id, evidence, setting);
  // Only a direct merge is by its nature after the last push.
  if (bar !== undefined || act.kind === "merge") return bar;
  if (evidence.lastPushAt === undefined) return "the time of the last push is not known";
  return Date.parse(act.at) > Date.parse(evidence.lastPushAt) ? undefined : "it came before the last push";
}

function tally(
  need: Need,
  acts: Act[],
  evidence: Evidence,
  setting: Setting,
): { standing: Standing; unknown: string[] } {
  const { people, unmatchable, unknown } = resolveOwners(need.from, setting.policy, setting.directory);
  const able = people.filter((id) => barred(id, evidence, setting) === undefined);
  const given: Act[] = [];
  const candidates: string[] = [];
  for (const id of able) {
    const act = acts.findLast(({ by }) => sameId(by.id, id));
    const eligible = setting.directory.eligible.get(id);
    if (eligible instanceof Error && (act !== undefined || !evidence.merged)) unknown.push(eligible.message);
    else if (act === undefined) candidates.push(id);
    else given.push(act);
  }
  const there = unknown.length > 0 ? Infinity : able.length + unmatchable.length;
  const needed = Math.max(need.atLeast, Math.min(need.count, there));
  return { standing: { from: need.from, needed, given, candidates, unmatchable }, unknown };
}
