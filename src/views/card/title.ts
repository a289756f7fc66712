import { canonicalJson, sameJson } from "../../domain/canonical-json.ts";
import { isRollback, type Change } from "../../domain/change.ts";
import type { Decision } from "../../domain/decide/decision.ts";
import { EVERYONE } from "../../domain/effect.ts";
import { listed } from "../../domain/finding.ts";
import type { Served } from "../../domain/served.ts";
import { METADATA_KEYS } from "../../domain/snapshot.ts";
import type { Flag } from "../../runtime/flag.ts";
import { code, rich, type Rich } from "../page.ts";

const MANNERS = { let_finish: "let conversations finish", safe_point: "at a safe point", immediate: "at once" };

export function titleOf({ submission: { read, path }, change, verdict }: Decision): Rich {
  if (verdict === "pruned") return rich`${code(path)} is deleted`;
  if (!read.ok) return rich`${code(path)} is not a valid envelope`;
  const { target, envelope } = read.request;
  const what =
    change === undefined
      ? envelope.operation
      : `${isRollback(change.request) ? "roll back, " : ""}${summaryOf(change)}`;
  return rich`${target.type === "segment" ? "Segment " : ""}${code(target.name)} in ${target.environment}: ${what}`;
}

/** From the state before and after, not from the operation's name. */
function summaryOf({ request, operation, before, after }: Change): string {
  const { live_conversations } = request.requested;
  if (operation.changes === "hold") return "acknowledge its state";
  if (operation.changes === "metadata") {
    const keys = METADATA_KEYS.filter((key) => !sameJson(before.metadata?.[key], after.metadata?.[key]));
    return before.metadata === undefined ? "adopt" : keys.length === 0 ? "no change" : `change ${listed(keys, "and")}`;
  }
  const whole = birthOrRemoval(before, after);
  if (whole !== undefined) return whole;
  if (before.flag === undefined || after.flag === undefined)
    return before.segment === undefined ? "create" : sameJson(before, after) ? "no change" : "change who is in it";
  const parts = flagChanges(before.flag, after.flag);
  if (live_conversations && !isRollback(request)) parts.unshift(`retreat (${MANNERS[live_conversations]})`);
  return parts.join(", ") || (sameJson(before, after) ? "no change" : "change the provider's own settings");
}

export function birthOrRemoval(before: Served, { flag, archived }: Served): string | undefined {
  if (before.archived !== archived) return archived ? "archive" : "restore from the archive";
  return flag && !before.flag ? `create, ${flag.enabled ? `on for ${flag.percentage}%` : "switched off"}` : undefined;
}

export function flagChanges(was: Flag, is: Flag): string[] {
  const differs = (key: keyof Flag) => !sameJson(was[key], is[key]);
  const [from, to] = [canonicalJson(was.variant), canonicalJson(is.variant)];
  const rollout = (id: string, old: number, now: number) =>
    `${id === EVERYONE ? "rollout" : `rule ${id}`} ${old}% → ${now}%`;
  const rules = [...new Set([...was.rules, ...is.rules].map(({ id }) => id))].flatMap((id) => {
    const [old, now] = [was, is].map((flag) => flag.rules.find((rule) => rule.id === id));
    if (old === undefined || now === undefined)
      return `${old ? "remove" : "add"} rule ${id}${now?.when.length === 0 ? " for EVERYONE" : ""}`;
    if (sameJson(old, now)) return [];
    if (now.when.length === 0 && old.when.length > 0) return `rule ${id} opens to EVERYONE`;
    return sameJson({ ...old, percentage: now.percentage }, now)
      ? rollout(id, old.percentage, now.percentage)
      : `replace rule ${id}`;
  });
  return [
    ...(differs("enabled") ? [is.enabled ? "off → on" : "on → off"] : []),
    ...(differs("percentage") ? [rollout(EVERYONE, was.percentage, is.percentage)] : []),
    ...(differs("variant") ? [from.length + to.length <= 60 ? `variant ${from} → ${to}` : "change the variant"] : []),
    ...(rules.length === 0 && differs("rules") ? ["reorder the rules"] : rules.slice(0, 5)),
    ...(["allowlist", "exclude", "prerequisites", "fallback"] as const)
      .filter(differs)
      .map((key) => `change the ${key === "exclude" ? "exclusions" : key}`),
  ];
}
