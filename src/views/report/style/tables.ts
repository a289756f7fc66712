import { html } from "../html.ts";

export const TABLES_STYLE = html`<style>
  table {
    width: 100%;
    border-collapse: collapse;
  }
  th,
  td {
    padding: 0.625rem 1rem;
    text-align: left;
    font-weight: 400;
    unicode-bidi: isolate;
  }
  thead th {
    color: var(--muted);
    font-size: 0.75rem;
    font-weight: 600;
    white-space: nowrap;
  }
  tbody tr {
    border-top: 1px solid var(--rule);
  }
  td {
    font-size: 0.875rem;
  }
  .flags,
  .metrics {
    table-layout: fixed;
  }
  .flags thead th:nth-child(1) {
    width: 25%;
  }
  .flags thead th:nth-child(2) {
    width: 8%;
  }
  .flags thead th:nth-child(3) {
    width: 16%;
  }
  .flags thead th:nth-child(5) {
    width: 16%;
  }
  .flags td,
  .flags th + th {
    padding-left: 0;
  }
  .metrics thead th:first-child {
    width: 24%;
  }
  .metrics thead th:nth-child(4) {
    width: 14%;
  }
  .metrics thead th:last-child {
    width: 40%;
  }
  .friction td:last-child,
  .cause {
    white-space: nowrap;
  }
  .cause {
    margin-right: 0.5rem;
  }
  .counts {
    border-top: 1px solid var(--rule);
    background: color-mix(in srgb, var(--page) 50%, var(--card));
  }
  .counts th,
  .counts td {
    padding-block: 0.375rem;
    color: var(--muted);
    font-size: 0.8125rem;
  }
  .share,
  .interval {
    display: flex;
    align-items: center;
    gap: 0.5rem;
  }
  .share {
    white-space: nowrap;
  }
  .bar {
    display: flex;
    flex: 0 1 5rem;
    min-width: 1.5rem;
    height: 6px;
    overflow: hidden;
    border-radius: 3px;
    background: var(--rule);
  }
  .bar i {
    background: var(--tone, var(--accent));
  }
  .bar.wide {
    min-width: 10rem;
    height: 8px;
  }

  .attention {
    margin: 0;
    padding: 0;
    list-style: none;
  }
  .attention li {
    display: grid;
    grid-template-columns: 8.5rem minmax(0, 1fr) minmax(0, 3fr);
    gap: 0.25rem 1rem;
    padding: 0.75rem 1rem;
  }
  .attention li + li {
    border-top: 1px solid var(--rule);
  }
</style>`;
