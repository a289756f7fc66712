import { sameId } from "../../domain/act.ts";
import { isMet, type Standing } from "../../domain/approval/approval.ts";
import { isTeam } from "../../domain/approval/directory.ts";
import type { Decision, Verdict } from "../../domain/decide/decision.ts";
import type { World } from "../../domain/decide/world.ts";
import { isReversible } from "../../domain/ledger/result.ts";
import { riskOf, type Opening, type Risk } from "../../domain/risk.ts";
import type { Condition } from "../../runtime/flag.ts";
import { conditionText } from "../describe.ts";
import { code, joined, rich, strong, type Rich, type Tone } from "../page.ts";

export const TONES: Record<Verdict, Tone> = {
  rejected: "caution",
  pending: "warning",
  stale: "warning",
  needs_review: "warning",
  pruned: "warning",
  write: "important",
  no_change: "note",
  repeat: "note",
  denied: "note",
  withdrawn: "note",
};

export const WORDS: Record<Verdict, string> = {
  rejected: "Blocked",
  pending: "Could not tell",
  stale: "Stale",
  needs_review: "Needs review",
  pruned: "Undoes nothing",
  write: "Ready",
  no_change: "No change",
  repeat: "Already decided",
  denied: "Denied",
  withdrawn: "Withdrawn",
};

export function riskIn({ change, rules = [] }: Decision, { policy }: World): Risk | undefined {
  return change && riskOf(change, rules, policy);
}

/** What merging does, and what is missing. */
export function verdictLines(decision: Decision, world: World): Rich[] {
  const { verdict, findings, first } = decision;
  const explained = findings.map(({ message, fix }) => rich`${message} ${fix}`);
  const risk = riskIn(decision, world);
  switch (verdict) {
    case "write":
      return [
        ...(risk?.openings.map(openingLine) ?? []),
        ...(risk?.level === "high" ? [rich`${strong("High risk:")} ${risk.reasons.join("; ")}.`] : []),
        ...approvalLines(decision),
      ];
    case "rejected":
      return findings.map(
        ({ code: name, line, message, fix }) =>
          rich`${strong(rich`Blocked by ${code(name)}`)} (line ${line}). ${message} ${fix}`,
      );
    case "pending":
      return [rich`${strong("Could not tell.")} This is neither a pass nor a refusal.`, ...explained];
    case "stale":
    case "needs_review":
      return [rich`${strong(`${WORDS[verdict]}: merging writes nothing.`)}`, ...explained];
    case "no_change":
      return [rich`${strong("It is already so.")} Merging writes nothing.`];
    case "repeat":
      return [
        rich`${strong("This request has its result:")} ${code(first?.status ?? "")}, in entry ${first?.seq ?? 0}. Merging writes nothing.`,
      ];
    default:
      if (first === undefined)
        return [rich`${strong("This envelope has no result yet.")} Deleting it before it is applied withdraws it.`];
      return [
        rich`${strong("Deleting an envelope undoes nothing.")} It ended as ${code(first.status)}, and the flag stays as it is.`,
        ...(isReversible(first) ? [rich`To undo it: ${code(`flagwright rollback ${first.request_id} --pr`)}`] : []),
      ];
  }
}

function openingLine({ where, dropped, everyone, only, exclusion, loosened }: Opening): Rich {
  if (loosened) return rich`${strong(`${where} will match on ANY one of its conditions,`)} where it required all.`;
  // The diff shows each clause whole. Here a long one is only named.
  const named = (conditions: Condition[]) =>
    conditions
      .slice(0, 5)
      .map(conditionText)
      .map((text) => code(text.length > 120 ? `${text.slice(0, 100)}…` : text));
  const gone = joined(named(dropped), " or ");
  if (exclusion) return rich`${strong("The flag no longer excludes")} ${gone}.`;
  if (!everyone) return rich`${strong(`${where} no longer requires`)} ${gone}.`;
  const reach =
    only.length === 0
      ? [strong(`${where} will match EVERYONE.`)]
      : rich`${strong(`${where} will match EVERYONE`)} for whom ${joined(named(only), " and ")}.`;
  return rich`${reach}${dropped.length === 0 ? [] : rich` It no longer requires ${gone}.`}`;
}

function whoOf({ from, candidates }: Standing): Rich {
  const named = from.some(isTeam) || candidates.length === 0 ? from : candidates;
  return joined(
    named
      .slice(0, 10)
      .map((owner) =>
        isTeam(owner) ? rich`someone in ${code(owner.replace(/^@/, ""))}` : code(owner.replace(/^@/, "")),
      ),
    " or ",
  );
}

function approvalLines({ approval, change, submission }: Decision): Rich[] {
  const writes =
    change?.operation.changes === "served"
      ? `writes it to ${change.request.target.environment}`
      : "records it in the ledger";
  const guard = rich`If the ${change?.request.target.type ?? "flag"} changes first, nothing is written.`;
  if (approval === undefined || approval.state === "waived")
    return [rich`${strong("Policy asks for no approval here.")} Any merge ${writes}. ${guard}`];
  const given = [...new Set(approval.standings.flatMap((standing) => standing.given.map(({ by }) => by.id)))];
  const approvers = joined(given.map(code), " and ");
  const selves = [...given, ...approval.standings.flatMap(({ candidates }) => candidates)].filter((id) =>
    sameId(id, submission.author.id),
  );
  const notes = [
    ...(selves.length > 0
      ? [rich`Policy lets ${code(submission.author.id)}, who proposed this, approve it: it would be self-approved.`]
      : []),
    ...approval.notes.map((note) => [note]),
  ];
  const open = approval.standings.filter((standing) => !isMet(standing));
  const [only] = open;
  if (only === undefined)
    return [rich`${strong(rich`Approved by ${approvers}.`)} Any merge now ${writes}. ${guard}`, ...notes];
  const sofar = given.length === 0 ? [] : [rich`Approved so far by ${approvers}.`];
  if (open.length === 1 && only.needed - only.given.length === 1) {
    const other = given.length > 0 && only.from.some(isTeam) ? " who has not yet approved" : "";
    return [
      rich`${strong(rich`A merge by ${whoOf(only)}${other} approves this`)} and ${writes}. ${guard}`,
      ...sofar,
      ...notes,
    ];
  }
  const needs = open.map((standing) => rich`${standing.needed - standing.given.length} from ${whoOf(standing)}`);
  return [
    rich`${strong(rich`Approvals still needed: ${joined(needs, ", and ")}.`)} Each is an approving review, or the merge. The merge then ${writes}; one that comes too early is rejected. ${guard}`,
    ...sofar,
    ...notes,
  ];
}
