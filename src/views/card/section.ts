import { UNKNOWN_AUTHOR } from "../../domain/act.ts";
import { isMet } from "../../domain/approval/approval.ts";
import { isRollback } from "../../domain/change.ts";
import type { Decision, RuleResult } from "../../domain/decide/decision.ts";
import type { World } from "../../domain/decide/world.ts";
import { counted } from "../../domain/finding.ts";
import { all, stepWindowOf } from "../../domain/policy/policy.ts";
import { proposeAgain } from "../commands.ts";
import { visibleLines } from "../escape.ts";
import { code, rich, strong, type Block, type Rich } from "../page.ts";
import type { CardData } from "./data.ts";
import { diffBlocks } from "./diff.ts";
import { impactTable } from "./impact.ts";

/** One change in full, below its verdict. */
export function sectionOf(decision: Decision, world: World, data: CardData): Block[] {
  const { change, verdict } = decision;
  if (verdict === "pruned" || verdict === "repeat") return [];
  if (change === undefined) return claimBlocks(decision);
  const again: Block[] =
    verdict === "stale" && !isRollback(change.request) && change.request.envelope.operation !== "create_flag"
      ? [
          { paragraph: ["If the change is still right for the live state, this proposes it again:"] },
          { fence: "sh", lines: [proposeAgain(change)] },
        ]
      : [];
  const impact = change.stale || verdict === "no_change" ? [] : [impactTable(decision, change, world, data)];
  return [...diffBlocks(change, world.state), ...again, ...impact, ...claimBlocks(decision), ...policyFold(decision)];
}

function claimBlocks({ submission: { read, author }, proposer }: Decision): Block[] {
  if (!read.ok) return [];
  const { reason, impact, correlation_id, rollback, agent } = read.request.envelope;
  const claims = {
    Reason: reason,
    Impact: impact,
    Incident: correlation_id,
    "Roll back if": rollback?.condition,
    Task: agent?.task,
    Session: agent?.session,
  };
  const lines = Object.entries(claims).flatMap(([name, text]) =>
    text === undefined
      ? []
      : visibleLines(text).map((line, index) => `${(index === 0 ? `${name}:` : "").padEnd(14)}${line}`),
  );
  const who = author.id === UNKNOWN_AUTHOR ? (proposer?.name ?? author.id) : author.id;
  return lines.length === 0
    ? []
    : [{ paragraph: rich`${strong("The proposer's claims")} (${code(who)}; not verified)` }, { fence: "text", lines }];
}

function demandsText({ rule }: RuleResult): string {
  const { require, approvals, approvers, max_percentage_step: step, max_changes_per_pull_request: changes } = rule;
  const demands = [
    require && `states ${all(require).join(", ")}, unless excused`,
    approvals !== undefined && `${counted(approvals, "approval")}${rule.or_all_owners ? ", or every owner's" : ""}`,
    approvers && `approval by ${all(approvers).join(" or ")}`,
    step !== undefined && `at most ${step} points in ${stepWindowOf(rule)}`,
    changes !== undefined && `at most ${counted(changes, "change")}`,
    rule.high_risk && "high risk",
  ];
  return demands.filter((demand) => typeof demand === "string").join("; ");
}

function policyFold({ rules = [], approval, proposer, findings, change, verdict }: Decision): Block[] {
  const scoped = proposer !== undefined && !findings.some(({ code: name }) => name === "not-allowed");
  const results: [string, Rich, string][] = [
    [
      scoped ? "Passed" : "Failed",
      ["scope"],
      scoped ? `${proposer.name} may propose this` : "the proposer may not ask for this",
    ],
    ...rules.map((each): [string, Rich, string] => [
      each.problems.length > 0 ? "Failed" : "Passed",
      [code(each.label)],
      each.problems[0]?.message ?? demandsText(each),
    ]),
    ...(approval?.standings ?? []).map((standing): [string, Rich, string] => [
      isMet(standing) ? "Passed" : "Waiting",
      ["approval"],
      `${standing.given.length} of ${standing.needed} from ${standing.from.join(" or ") || "nobody"}`,
    ]),
  ];
  const tally = ["Passed", "Waiting", "Failed"].flatMap((word) => {
    const count = results.filter(([result]) => result === word).length;
    return count === 0 ? [] : `${count} ${word.toLowerCase()}`;
  });
  const excused =
    change?.switchOff && verdict !== "no_change" ? ". A switch-off is excused paperwork and step limits" : "";
  return [
    {
      fold: `Policy: ${tally.join(", ")}${excused}`,
      blocks: [
        { table: ["Result", "Rule", "Why"], rows: results.map(([result, rule, why]) => [[result], rule, [why]]) },
      ],
    },
  ];
}
