import { counted } from "../../domain/finding.ts";
import type { Step } from "../../domain/ledger/activity.ts";
import { DAY_MS, isoTime } from "../../domain/time.ts";
import { HOUR_MS } from "../../runtime/time.ts";
import { momentText } from "../describe.ts";
import type { ReportData, Rollout } from "./data.ts";
import { dayText } from "./flags.ts";
import { flagName, html, note, percent, section, type Html } from "./html.ts";

const MAX_CHARTS = 300;
const MAX_RULE_LINES = 3;

export function rolloutsSection(data: ReportData): Html {
  const { rollouts, since } = data;
  if (rollouts.length === 0)
    return section("rollouts", "Rollouts over time", `No rollout has moved since ${dayText(since)}.`, []);
  const legend = html`<p class="legend">
    <span><i class="dot change"></i>Change</span> <span><i class="dot rollback"></i>Rollback</span>
    <span><i class="dot outside"></i>Changed outside</span> <span><i class="swatch"></i>Switched off</span>
  </p>`;
  const left = rollouts.length - MAX_CHARTS;
  return section(
    "rollouts",
    "Rollouts over time",
    "The most recently changed come first. Each chart has its own time axis.",
    [
      legend,
      html`<div class="grid">${rollouts.slice(0, MAX_CHARTS).map((rollout) => rolloutCard(rollout, data))}</div>`,
      left > 0 &&
        note(`${counted(left, "older rollout")} left out. Give a pattern, such as project/environment, to see them.`),
    ],
  );
}

function rolloutCard({ flag, steps }: Rollout, { since, generated_at }: ReportData): Html {
  const last = steps.at(-1);
  const endMs = Math.max(Date.parse(generated_at), Date.parse(last?.at ?? since));
  const startMs = Math.min(Math.max(Date.parse(since), Date.parse(steps[0]?.at ?? since)), endMs - HOUR_MS);
  const label = (ms: number) => (endMs - startMs < 2 * DAY_MS ? momentText : dayText)(isoTime(ms));
  const ruleIds = [...new Set(steps.toReversed().flatMap(({ rules }) => rules.map(({ id }) => id)))].slice(
    0,
    MAX_RULE_LINES,
  );
  const history = steps.toReversed().map(
    ({ at, change, approver, request_id }) =>
      html`<li>
        ${change}
        <small>${momentText(at)}${approver && `, approved by ${approver}`}${request_id && `, ${request_id}`}</small>
      </li>`,
  );
  return html`<article class="card rollout">
    <header>
      <h3>${flagName(flag)}</h3>
      <strong class="${!last?.on && "muted"}">${last?.on ? `${last.percentage}%` : "Off"}</strong>
    </header>
    <div>
      ${chart(steps, ruleIds, (at) => (Date.parse(at) - startMs) / (endMs - startMs))}
      <p class="axis"><span>${label(startMs)}</span><span>${label(endMs)}</span></p>
      ${
        ruleIds.length > 0 &&
        html`<p class="legend">
          <span><i class="key"></i>everyone else</span>
          ${ruleIds.map((id, index) => html`<span><i class="key rule${index}"></i>rule ${id}</span> `)}
        </p>`
      }
      <details>
        <summary>${counted(steps.length, "step")}</summary>
        <ol>
          ${history}
        </ol>
      </details>
    </div>
  </article>`;
}

/** The drawing stretches to any width, so whatever must keep its shape is HTML on top of it. */
function chart(steps: Step[], ruleIds: string[], along: (at: string) => number): Html {
  const x = (step: Step | undefined) => (step ? Number.parseFloat(percent(along(step.at))) : 100);
  const share = (step: Step, id?: string) =>
    !step.on ? 0 : id === undefined ? step.percentage : step.rules.find((rule) => rule.id === id)?.percentage;
  const line = (id?: string) =>
    steps
      .map((step, index) => {
        const [now, before] = [share(step, id), steps[index - 1]];
        const joined = before !== undefined && share(before, id) !== undefined;
        return now === undefined ? "" : `${joined ? "L" : "M"}${x(step)} ${100 - now}H${x(steps[index + 1])}`;
      })
      .join("");
  const off = steps.map(
    (step, index) =>
      !step.on &&
      html`<rect class="off" x="${x(step)}" width="${Math.max(x(steps[index + 1]) - x(step), 0)}" height="100" />`,
  );
  const dots = steps
    .filter(({ at }) => along(at) >= 0)
    .map(
      (step) =>
        html`<i
          class="dot ${step.cause}"
          style="left:${x(step)}%;bottom:${share(step)}%"
          title="${momentText(step.at)}: ${step.change}"
        ></i>`,
    );
  const spoken = steps
    .slice(-10)
    .map(({ on, percentage }) => (on ? `${percentage}%` : "off"))
    .join(", then ");
  return html`<div class="chart" role="img" aria-label="${spoken}">
    <span style="bottom:100%">100%</span><span style="bottom:50%">50%</span><span style="bottom:0">0%</span>
    <svg viewBox="0 0 100 100" preserveAspectRatio="none">
      ${off}
      <path class="rules" d="M0 0H100M0 50H100M0 100H100" />
      <path class="area" d="${line()}V100H${x(steps[0])}Z" />
      ${ruleIds.map((id, index) => html`<path class="line rule${index}" d="${line(id)}" />`)}
      <path class="line" d="${line()}" /></svg
    >${dots}
  </div>`;
}
