import { sameJson } from "../canonical-json.ts";
import { canonicalTag } from "../canonical-part.ts";
import { OPERATION_NAMES } from "../operations/index.ts";
import { placeKey } from "../target.ts";
import { durationMs } from "../time.ts";
import { all, environmentOf, environmentsOf, settingMs, settingOf, stepWindowOf } from "./policy.ts";
import { REVOCABLE } from "./revoke.ts";
import type { PolicyFile, Rule } from "./schema.ts";
import { grantsOf } from "./scope.ts";

const NOTHING: PolicyFile = { forge: "github", projects: {} };
const show = (value: unknown) => JSON.stringify(value) ?? "not set";
/** As the policy file would have it on one line. */
const asWritten = (part: object) => {
  const set = Object.entries(part).filter(([, value]) => value !== undefined);
  return `{ ${set.map(([key, value]) => `${key}: ${Array.isArray(value) ? `[${value.join(", ")}]` : value}`).join(", ")} }`;
};
const newIn = <Item>(is: readonly Item[], was: readonly Item[]) =>
  is.filter((item) => !was.some((old) => sameJson(old, item)));

/** What `after` allows that `before` did not, a sentence each. In doubt, a change is listed. */
export function loosenings(before: PolicyFile | undefined, after: PolicyFile): string[] {
  const was = before ?? { ...NOTHING, forge: after.forge };
  return [
    ...places(was, after),
    ...proposers(was, after),
    ...rules(was, after),
    ...classes(was, after),
    ...settings(was, after),
  ];
}

function places(before: PolicyFile, after: PolicyFile): string[] {
  return environmentsOf(after).flatMap((is) => {
    const was = environmentOf(before, is);
    const where = `${asWritten(is.provider)}${is.remote === is.environment ? "" : ` as ${is.remote}`}`;
    if (was === undefined)
      return [`${placeKey(is)} can be changed, ${is.live ? "live" : "not live"}, through ${where}.`];
    const moved = !sameJson([was.provider, was.remote], [is.provider, is.remote]);
    return [
      ...(moved ? [`Writes and credentials for ${placeKey(is)} go to ${where}.`] : []),
      ...(was.live && !is.live ? [`${placeKey(is)} no longer counts as live.`] : []),
    ];
  });
}

function proposers(before: PolicyFile, after: PolicyFile): string[] {
  return Object.entries(after.proposers ?? {}).flatMap(([name, { identities, code_owners }]) => {
    const was = before.proposers?.[name];
    const who = [
      ...newIn(all(identities), all(was?.identities)),
      ...(code_owners && !was?.code_owners ? ["Any code owner"] : []),
    ];
    const granted = new Map<string, string[]>();
    for (const operation of OPERATION_NAMES) {
      for (const pattern of new Set(newIn(grantsOf(after, name, operation), grantsOf(before, name, operation)))) {
        granted.set(pattern, [...(granted.get(pattern) ?? []), operation]);
      }
    }
    const named = (operations: string[]) =>
      operations.length === OPERATION_NAMES.length ? "every operation" : operations.join(", ");
    return [
      ...who.map((id) => `${id} may propose as ${name}.`),
      ...[...granted].map(([pattern, operations]) => `${name} may propose ${named(operations)} on ${pattern}.`),
    ];
  });
}

/** Each rule as single demands, so that moving one between rules of the same `when` is no change. */
function demandsOf(policy: PolicyFile): Rule[] {
  return all(policy.rules).flatMap(({ when = {}, ...rule }): Rule[] => {
    const {
      deny,
      approvals,
      or_all_owners,
      approvers,
      max_percentage_step,
      step_window,
      max_changes_per_pull_request,
      high_risk,
    } = rule;
    const demands: (Rule | false | undefined)[] = [
      Boolean(deny) && { deny: true },
      ...all(rule.require).map((field) => ({ require: field })),
      approvals !== undefined && { approvals, or_all_owners },
      approvers !== undefined && { approvers: all(approvers) },
      max_percentage_step !== undefined && { max_percentage_step, step_window },
      max_changes_per_pull_request !== undefined && { max_changes_per_pull_request },
      high_risk && { high_risk },
    ];
    return demands.flatMap((demand) => (demand ? [{ ...demand, when }] : []));
  });
}

function isAsStrict(is: Rule, was: Rule): boolean {
  if (!sameJson(is.when, was.when)) return false;
  const atMost = (one?: number, other?: number) => one !== undefined && other !== undefined && one <= other;
  const windowMs = (rule: Rule) => durationMs(stepWindowOf(rule));
  return (
    sameJson(is, was) ||
    (atMost(is.max_percentage_step, was.max_percentage_step) && windowMs(is) >= windowMs(was)) ||
    atMost(is.max_changes_per_pull_request, was.max_changes_per_pull_request) ||
    (atMost(was.approvals, is.approvals) && (was.or_all_owners === true || !is.or_all_owners))
  );
}

function rules(before: PolicyFile, after: PolicyFile): string[] {
  const [was, is] = [demandsOf(before), demandsOf(after)];
  const scope = (when: Rule["when"] = {}) => (sameJson(when, {}) ? "for any change" : `when ${asWritten(when)}`);
  const lifted = was.filter((old) => old.approvals !== 0 && !is.some((kept) => isAsStrict(kept, old)));
  const granting = newIn(is, was).filter(grants);
  return [
    ...lifted.map(({ when, ...demand }) => `The rule ${asWritten(demand)} no longer holds ${scope(when)}.`),
    ...granting.map(({ when, approvals, max_changes_per_pull_request: limit }) =>
      approvals === 0
        ? `No approval is needed ${scope(when)}.`
        : `One pull request may make ${limit} changes ${scope(when)}.`,
    ),
  ];
}

function grants({ approvals, max_changes_per_pull_request: limit = 0 }: Rule): boolean {
  return approvals === 0 || limit > 1;
}

function classes(before: PolicyFile, after: PolicyFile): string[] {
  const [was, is] = [all(before.classify), all(after.classify)];
  const granting = all(after.rules).filter(grants);
  const favoured = newIn(is, was).filter(({ kind, tags }) => {
    const given = new Set(all(tags).map(canonicalTag));
    return granting.some(
      ({ when }) =>
        all(when?.kind).some((each) => each === kind) || all(when?.tag).some((tag) => given.has(canonicalTag(tag))),
    );
  });
  return [
    ...newIn(was, is).map((each) => `Flags are no longer classified by ${asWritten(each)}.`),
    ...favoured.map(
      (each) =>
        `Flags classified by ${asWritten(each)} can come under a rule that waives approval or allows several changes.`,
    ),
  ];
}

function settings(before: PolicyFile, after: PolicyFile): string[] {
  const expiry = { ...before.expiry, ...after.expiry };
  const settlesForAll = all(after.rules).some((rule) => rule.or_all_owners);
  const valueIn = (policy: PolicyFile, key: string): unknown => Reflect.get(policy.expiry ?? {}, key);
  return [
    ...(before.forge === after.forge
      ? []
      : [`Approvals are taken from ${after.forge}, and no longer from ${before.forge}.`]),
    ...(after.approval?.allow_self && !before.approval?.allow_self ? ["A proposer may approve their own change."] : []),
    ...(settingMs(after, "lapse_after") > settingMs(before, "lapse_after")
      ? [`An approval lasts ${settingOf(after, "lapse_after")}.`]
      : []),
    ...Object.entries(after.teams ?? {}).flatMap(([team, members]) => [
      ...newIn(members, all(before.teams?.[team])).map((id) => `${id} may approve for ${team}.`),
      ...(settlesForAll && new Set(members).size < new Set(before.teams?.[team]).size
        ? [`${team} is smaller, so or_all_owners may need fewer approvals.`]
        : []),
    ]),
    ...newIn(Object.keys(before.teams ?? {}), Object.keys(after.teams ?? {})).map(
      (team) => `Whoever the forge lists in ${team} may approve for it.`,
    ),
    ...REVOCABLE.flatMap((key) =>
      newIn(all(before.revoked?.[key]), all(after.revoked?.[key])).map((id) => `${id} is no longer revoked.`),
    ),
    ...Object.keys(expiry)
      .filter((key) => !sameJson(valueIn(before, key), valueIn(after, key)))
      .map((key) => `expiry.${key} goes from ${show(valueIn(before, key))} to ${show(valueIn(after, key))}.`),
  ];
}
