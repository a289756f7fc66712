import { counted } from "../../domain/finding.ts";
import type { ReportData } from "./data.ts";
import { dayText } from "./flags.ts";
import { badge, flagName, html, note, percent, section, table, type Html } from "./html.ts";

const MAX_ROWS = 200;
const TITLE = "Refusals and conflicts";

export function frictionSection({ proposers, friction, since }: ReportData): Html {
  if (friction.length === 0)
    return section("refusals", TITLE, `No request was refused or met a conflict since ${dayText(since)}.`, []);
  const byProposer = proposers.slice(0, MAX_ROWS).map(({ proposer, applied, refused, conflicts, repeated }) => {
    const part = (tone: string, count: number) =>
      html`<i class="${tone}" style="width:${percent(count / (applied + refused + conflicts))}"></i>`;
    return [
      html`${proposer} ${repeated && badge("warn", "Repeatedly refused")}`,
      applied,
      refused,
      conflicts,
      html`<span class="bar wide">${part("good", applied)}${part("bad", refused)}${part("warn", conflicts)}</span>`,
    ];
  });
  const byFlag = friction
    .slice(0, MAX_ROWS)
    .map(({ proposer, flag, refused, conflicts, causes, last_at, repeated }) => [
      flag === null ? "An unreadable envelope" : flagName(flag),
      html`${proposer} ${repeated && badge("warn", "Repeated")}`,
      refused,
      conflicts,
      causes
        .slice(0, 3)
        .map(({ code, count }) => html`<span class="cause"><code>${code}</code>${count > 1 && ` ×${count}`}</span> `),
      dayText(last_at),
    ]);
  const lead = `Requests since ${dayText(since)}. Repeated refusals suggest that an agent's task is wider than its policy. Repeated conflicts suggest that several hands are on one flag.`;
  return section("refusals", TITLE, lead, [
    html`<h3>By proposer</h3>
      <div class="card">
        ${table("proposers", ["Proposer", "Applied", "Refused", "Conflicts", "In proportion"], byProposer)}
      </div>`,
    html`<h3>By flag and proposer</h3>
      <div class="card">
        ${table("friction", ["Flag", "Proposer", "Refused", "Conflicts", "Causes", "Last"], byFlag)}
      </div>`,
    friction.length > MAX_ROWS &&
      note(`${counted(friction.length - MAX_ROWS, "more row")} with fewer are in flagwright report --json.`),
  ]);
}
