import { counted } from "../../domain/finding.ts";
import { momentText } from "../describe.ts";
import { comparisonsSection } from "./comparisons.ts";
import type { ReportData } from "./data.ts";
import { attentionSection, flagsSection, unsettledIn } from "./flags.ts";
import { frictionSection } from "./friction.ts";
import { html, note, type Html, type Tone } from "./html.ts";
import { rolloutsSection } from "./rollouts.ts";
import { CHARTS_STYLE } from "./style/charts.ts";
import { NARROW_STYLE } from "./style/narrow.ts";
import { PAGE_STYLE } from "./style/page.ts";
import { TABLES_STYLE } from "./style/tables.ts";

/** One page that needs no script and fetches nothing. Its own policy forbids both. */
export function reportPage(data: ReportData): string {
  const { generated_at, ledger, patterns, environments } = data;
  const projects = new Set(environments.map(({ environment }) => environment.split("/")[0]));
  const scope =
    patterns.length > 0
      ? patterns.join(", ")
      : projects.size > 3
        ? counted(projects.size, "project")
        : [...projects].join(", ");
  const unsigned = `The ledger branch has ${counted(ledger.unsigned_commits, "unsigned commit")}, which this page ignores. Run flagwright audit verify.`;
  const page = html`<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <meta
          http-equiv="Content-Security-Policy"
          content="default-src 'none'; style-src 'unsafe-inline'; img-src data:"
        />
        <link rel="icon" href="data:," />
        <title>Flag report: ${scope}</title>
        ${[PAGE_STYLE, TABLES_STYLE, CHARTS_STYLE, NARROW_STYLE]}
      </head>
      <body>
        <header>
          <h1>Flag report</h1>
          ${note(`${scope}, on ${momentText(generated_at)}`)}
        </header>
        ${ledger.unsigned_commits > 0 && html`<p class="verdict bad">${unsigned}</p>`} ${overview(data)}
        <main>
          ${[attentionSection(data), flagsSection(data), rolloutsSection(data), frictionSection(data), comparisonsSection(data.comparison)]}
        </main>
        <footer>
          ${note(html`Made by Flagwright from the signed ledger, up to entry ${ledger.seq}. To check that the ledger still holds it: <code>flagwright audit verify --head ${ledger.hash}</code>`)}
        </footer>
      </body>
    </html>`;
  return `${page.markup}\n`;
}

function overview(data: ReportData): Html {
  const tile = (id: string, count: number, label: string, tone?: Tone) =>
    html`<a class="card ${count > 0 && tone}" href="#${id}"><b>${count}</b> ${label}</a>`;
  const sum = (counts: number[]) => counts.reduce((total, count) => total + count, 0);
  const cohorts = data.comparison?.flags.flatMap((flag) => flag.cohorts) ?? [];
  return html`<nav aria-label="Sections">
    ${tile("attention", data.dues.length + unsettledIn(data).length, "To attend to", "bad")}
    ${tile("flags", sum(data.environments.map(({ flags }) => flags.length)), "Flags")}
    ${tile("rollouts", data.rollouts.length, "Rollouts")}
    ${tile("refusals", sum(data.proposers.map(({ refused }) => refused)), "Refusals", "warn")}
    ${tile("refusals", sum(data.proposers.map(({ conflicts }) => conflicts)), "Conflicts", "warn")}
    ${tile("comparisons", cohorts.length, "Comparisons")}
  </nav>`;
}
