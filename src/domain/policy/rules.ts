import { ensure } from "../../runtime/record.ts";
import type { Need } from "../approval/approval.ts";
import { canonicalTag } from "../canonical-part.ts";
import { isRollback, mayBeTemporary, serves, type Change, type Subject } from "../change.ts";
import type { Envelope } from "../envelope-schema.ts";
import type { Problem } from "../finding.ts";
import type { Target } from "../served.ts";
import type { Metadata } from "../snapshot.ts";
import { targetKey } from "../target.ts";
import { selectsPlace } from "./load.ts";
import { all, environmentOf, matchesTarget, type Policy } from "./policy.ts";
import type { PolicyFile, Requirable, Rule } from "./schema.ts";
import { covers, type Proposer } from "./scope.ts";

export interface Selected {
  rule: Rule;
  /** For messages: its name, or its place in the file. */
  label: string;
  subjects: Subject[];
}

/** Policy can add to a flag's kind and tags, but never take from them. */
export function subjectsOf(policy: PolicyFile, target: Target, metadata: (Metadata | undefined)[]): Subject[] {
  const given = all(policy.classify).filter(({ flags }) =>
    all(flags).some((pattern) => matchesTarget(pattern, target)),
  );
  const traits = [...metadata, ...given];
  const kinds = new Set(traits.flatMap((each) => each?.kind ?? []));
  const tags = [...new Set(traits.flatMap((each) => all(each?.tags).map(canonicalTag)))];
  return (kinds.size === 0 ? [undefined] : [...kinds]).map((kind) => ({ target, kind, tags }));
}

export function selectRules(
  policy: Policy,
  change: Pick<Change, "request" | "subjects" | "switchOff" | "undoes">,
  proposer: { name?: string } | undefined,
): Selected[] {
  const passes = <Item>(wanted: Item | Item[] | undefined, test: (item: Item) => boolean) =>
    wanted === undefined || all(wanted).some(test);
  return all(policy.rules).flatMap((rule, index) => {
    const { when = {} } = rule;
    const subjects = change.subjects.filter(({ target, kind, tags }) => {
      const environment = environmentOf(policy, target);
      return (
        environment !== undefined &&
        selectsPlace(rule, environment) &&
        passes(when.flag, (pattern) => matchesTarget(pattern, target)) &&
        passes(when.kind, (each) => each === kind) &&
        passes(when.tag, (tag) => tags.includes(canonicalTag(tag)))
      );
    });
    const selected =
      subjects.length > 0 &&
      // A rollback is also the operation that it undoes, or it would be a way round that operation's rules.
      passes(when.operation, (name) => covers(name, change.request.envelope.operation) || name === change.undoes) &&
      passes(when.proposer, (name) => name === proposer?.name) &&
      passes(when.switch_off, (wanted) => wanted === change.switchOff);
    return selected ? [{ rule, subjects, label: labelOf(policy, rule, index) }] : [];
  });
}

const labels = new WeakMap<Rule, string>();

function labelOf({ source }: Policy, rule: Rule, index: number): string {
  return ensure(labels, rule, () =>
    [...all(rule.name), `${source.file}:${source.locate(["rules", index]).line}`].join(", "),
  );
}

export function denials({ rule, label, subjects }: Selected): Problem[] {
  if (!rule.deny) return [];
  const keys = [...new Set(subjects.map(({ target }) => targetKey(target)))].slice(0, 5).join(", ");
  const fix = rule.deny === true ? "Ask a code owner how this change should be made." : rule.deny;
  return [
    { code: "denied-by-rule", message: `Policy denies this change to ${keys} (${label}).`, fix, at: ["operation"] },
  ];
}

const STATED: Record<Requirable, { has(envelope: Envelope): unknown; option: string }> = {
  correlation_id: { has: (envelope) => envelope.correlation_id, option: "--correlation-id" },
  impact: { has: (envelope) => envelope.impact, option: "--impact" },
  rollback: { has: (envelope) => envelope.rollback, option: "--rollback-when" },
  "rollback.condition": { has: (envelope) => envelope.rollback?.condition, option: "--rollback-when" },
  "rollback.expires_at": { has: (envelope) => envelope.rollback?.expires_at, option: "--rollback-at" },
  agent: { has: (envelope) => envelope.agent?.session ?? envelope.agent?.task, option: "--session" },
  "agent.session": { has: (envelope) => envelope.agent?.session, option: "--session" },
  "agent.task": { has: (envelope) => envelope.agent?.task, option: "--task" },
};

/** Only a change to what is served owes paperwork, and not a switch-off or a rollback, unless the rule names it. */
export function missingPaperwork({ rule, label }: Selected, change: Change, proposer: Proposer | undefined): Problem[] {
  const { envelope } = change.request;
  const named = all(rule.when?.operation).some((name) => covers(name, envelope.operation));
  if (change.switchOff ? rule.when?.switch_off !== true : !named && (isRollback(change.request) || !serves(change)))
    return [];
  const owed = (field: Requirable) =>
    !(field.startsWith("agent") && proposer?.asOwner) &&
    !(field.startsWith("rollback") && isRollback(change.request)) &&
    (field !== "rollback.expires_at" || mayBeTemporary(change.operation, change.before));
  return all(rule.require)
    .filter((field) => owed(field) && STATED[field].has(envelope) === undefined)
    .map((field) => ({
      code: "missing-required",
      message: `Policy requires ${field} for this change (${label}).`,
      fix: `Add it to the envelope, or propose with ${STATED[field].option}.`,
      at: field.split("."),
    }));
}

/** One owner, unless every subject is waived or some rule asks for more. */
export function needsOf(selected: Selected[], change: Change, owners: string[][]): Need[] {
  const counting = selected.filter(({ rule }) => rule.approvals !== undefined);
  const waived = new Set(counting.flatMap(({ subjects }) => subjects));
  const base = change.subjects.every((subject) => waived.has(subject)) ? 0 : 1;
  const count = Math.max(base, ...counting.map(({ rule }) => rule.approvals ?? 0));
  const strict = counting.map(({ rule }) => (rule.or_all_owners ? 0 : (rule.approvals ?? 0)));
  const ofOwners = count === 0 ? [] : owners.map((from) => ({ from, count, atLeast: Math.max(1, ...strict) }));
  const named = selected.flatMap(({ rule }) =>
    rule.approvers ? [{ from: all(rule.approvers), count: 1, atLeast: 1 }] : [],
  );
  return [...ofOwners, ...named];
}
