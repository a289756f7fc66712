import type { ComparisonReport } from "../../runtime/comparison/comparison.ts";
import type { Interval } from "../../runtime/comparison/statistics.ts";
import { METRICS, type Metric } from "../../runtime/comparison/tally.ts";
import type { CohortReport, VariantReport } from "../../runtime/comparison/verdict.ts";
import {
  apartText,
  cohortTitle,
  confidenceText,
  countsTable,
  differenceTexts,
  meanText,
  methodText,
  METRIC_NAMES,
  verdictText,
} from "../comparison.ts";
import { badge, html, note, percent, section, table, type Content, type Html } from "./html.ts";

const TITLE = "Variant comparisons";

export function comparisonsSection(report: ComparisonReport | undefined): Html {
  if (report === undefined)
    return section(
      "comparisons",
      TITLE,
      "No outcomes were given. Add them with flagwright report --outcomes FILE.",
      [],
    );
  const flags = report.flags.map((flag) => [
    html`<h3><span class="name">${flag.flag}</span></h3>`,
    flag.cohorts.toReversed().map((cohort) => cohortCard(report, cohort)),
    note(apartText(flag)),
  ]);
  return section(
    "comparisons",
    TITLE,
    `${methodText(report)} One that crosses the line at zero is no evidence either way.`,
    flags,
  );
}

function cohortCard(report: ComparisonReport, cohort: CohortReport): Html {
  const { header, rows } = countsTable(cohort);
  const variants = cohort.variants.map(
    (variant) =>
      html` <p class="verdict ${variant.winner === "variant" ? "good" : variant.winner ? "bad" : "plain"}">
          ${verdictText(variant, cohort, report.metric)}
        </p>
        ${table(
          "metrics",
          ["Metric", "Variant", "Fallback", "Difference", confidenceText(report)],
          METRICS.map((metric) => metricRow(metric, variant, cohort, report)),
        )}`,
  );
  return html`<article class="card cohort">
    <h4>${cohortTitle(cohort)}</h4>
    ${cohort.warnings.map(({ code, message }) => html`<p class="warning">${badge("warn", code.replace("_", " "))} ${message}</p>`)}
    ${variants}${table("counts", header, rows)}
  </article>`;
}

function metricRow(
  metric: Metric,
  variant: VariantReport,
  { fallback }: CohortReport,
  report: ComparisonReport,
): Content[] {
  const interval = variant.differences[metric];
  const [difference, range] = differenceTexts(metric, interval);
  // Only the chosen metric can name a winner, so only it gets a winner's colour.
  const tone =
    metric !== report.metric || variant.winner === null ? "plain" : variant.winner === "variant" ? "good" : "bad";
  return [
    metric === report.metric ? html`<strong>${METRIC_NAMES[metric]}</strong>` : METRIC_NAMES[metric],
    meanText(metric, variant.means[metric]),
    meanText(metric, fallback?.means[metric]),
    difference,
    html`<span class="interval">${interval && plot(interval, tone)}<span>${range}</span></span>`,
  ];
}

/** Zero is in the middle, and each metric has its own scale. */
function plot({ difference, low, high }: Interval, tone: string): Html {
  const reach = 2.2 * Math.max(Math.abs(low), Math.abs(high)) || 1;
  const at = (value: number) => percent(0.5 + value / reach);
  return html`<span class="plot ${tone}" aria-hidden="true"
    ><i style="left:${at(low)};width:${percent((high - low) / reach)}"></i><b style="left:${at(difference)}"></b
  ></span>`;
}
