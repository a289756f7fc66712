import { duesOf, mostUrgentFirst } from "../domain/expiry.ts";
import { Activity, type Step, type Tally } from "../domain/ledger/activity.ts";
import type { TargetRecord } from "../domain/ledger/state.ts";
import { environmentsOf, matchesTarget, type Policy } from "../domain/policy/policy.ts";
import { placeKey, targetKey } from "../domain/target.ts";
import { DAY_MS, isoTime } from "../domain/time.ts";
import { changeText } from "../views/audit-entry.ts";
import type { Counts, Friction, ReportData } from "../views/report/data.ts";
import { entriesOf } from "./audit/log.ts";
import { auditView } from "./audit/tips.ts";
import { fullPattern, recordsMatching } from "./get.ts";
import type { Ports } from "./ports/index.ts";
import { lastPolicyOf } from "./survey.ts";

const DEFAULT_SPAN_MS = 90 * DAY_MS;
/** Once is bad luck and twice may be a retry. */
const REPEATED_FROM = 3;

/** Reads only the signed ledger and the policy. It asks no provider. */
export async function gatherReport(
  ports: Ports,
  { patterns, sinceMs = ports.clock() - DEFAULT_SPAN_MS }: { patterns: string[]; sinceMs?: number },
): Promise<ReportData> {
  const view = await auditView(ports);
  const { ledger, readAtMs } = view;
  const policy = await lastPolicyOf(ports, view);
  const records = (await recordsMatching(view, patterns)).filter(({ snapshot }) => snapshot.flag && !snapshot.archived);
  const [activity, full] = [new Activity(sinceMs, changeText), patterns.map(fullPattern)];
  for await (const entries of entriesOf(ports, ledger, {})) {
    for (const entry of entries) {
      const target = "target" in entry ? entry.target : undefined;
      if (full.length === 0 || (target && full.some((pattern) => matchesTarget(pattern, target)))) activity.add(entry);
    }
  }
  const tallies = [...activity.tallies.values()];
  const byFlag = Map.groupBy(tallies, ({ flag }) => flag ?? "");
  const standing = new Set(records.map(({ target }) => targetKey(target)));
  return {
    generated_at: isoTime(readAtMs),
    since: isoTime(sinceMs),
    patterns,
    ledger: { seq: ledger.at.seal.seq, hash: ledger.at.seal.hash, unsigned_commits: ledger.at.foreign.length },
    environments: byEnvironment(policy, records, { withEmpty: patterns.length === 0 }),
    dues: records.flatMap((record) => duesOf(record, policy, readAtMs)).sort(mostUrgentFirst),
    rollouts: [...activity.steps]
      .filter(([flag, steps]) => steps.length > 1 || (standing.has(flag) && steps.some(isPartial)))
      .map(([flag, steps]) => ({ flag, steps }))
      .sort((one, other) => (other.steps.at(-1)?.seq ?? 0) - (one.steps.at(-1)?.seq ?? 0)),
    proposers: [...Map.groupBy(tallies, ({ proposer }) => proposer.toLowerCase()).values()].map(summed).sort(mostFirst),
    friction: tallies
      .filter((tally) => setbacksIn(tally) > 0)
      .map((tally) => frictionOf(tally, byFlag.get(tally.flag ?? "") ?? []))
      .sort(mostFirst),
  };
}

const setbacksIn = ({ refused, conflicts }: Counts) => refused + conflicts;
const mostFirst = (one: Counts, other: Counts) => setbacksIn(other) - setbacksIn(one);

function isPartial({ on, percentage, rules }: Step): boolean {
  return on && [{ percentage }, ...rules].some((each) => each.percentage > 0 && each.percentage < 100);
}

/** Live environments first. One that has left the policy is still listed while it has flags. */
function byEnvironment(
  policy: Policy,
  records: TargetRecord[],
  { withEmpty }: { withEmpty: boolean },
): ReportData["environments"] {
  const groups = Map.groupBy(records, ({ target }) => placeKey(target));
  const known = new Map(environmentsOf(policy).map((each) => [placeKey(each), each]));
  return [...new Set([...(withEmpty ? known.keys() : []), ...groups.keys()])]
    .map((environment) => {
      const [flags = [], settings] = [groups.get(environment), known.get(environment)];
      return {
        environment,
        live: settings?.live ?? true,
        provider: settings?.provider.type ?? flags[0]?.provider ?? "",
        flags,
      };
    })
    .sort((one, other) => Number(other.live) - Number(one.live));
}

function summed(tallies: Tally[]): ReportData["proposers"][0] {
  const sum = (key: keyof Counts) => tallies.reduce((total, tally) => total + tally[key], 0);
  return {
    proposer: tallies[0]?.proposer ?? "",
    applied: sum("applied"),
    refused: sum("refused"),
    conflicts: sum("conflicts"),
    repeated: sum("refused") >= REPEATED_FROM,
  };
}

/** Conflicts on a flag are one signal, whoever met them. */
function frictionOf(tally: Tally, ofFlag: Tally[]): Friction {
  const causes = [...tally.causes]
    .map(([code, count]) => ({ code, count }))
    .sort((one, other) => other.count - one.count);
  const contested = tally.conflicts > 0 && summed(ofFlag).conflicts >= REPEATED_FROM;
  return { ...tally, causes, repeated: contested || setbacksIn(tally) >= REPEATED_FROM };
}
