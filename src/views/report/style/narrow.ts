import { html } from "../html.ts";

export const NARROW_STYLE = html`<style>
  @media (max-width: 56rem) {
    body {
      padding: 1.5rem 0.875rem;
    }
    nav {
      grid-template-columns: repeat(auto-fit, minmax(6.75rem, 1fr));
      gap: 0.5rem;
    }
    nav a {
      padding: 0.625rem;
      font-size: 0.8125rem;
      line-height: 1.3;
    }
    thead {
      position: absolute;
      width: 1px;
      height: 1px;
      overflow: hidden;
      clip-path: inset(50%);
    }
    table,
    thead,
    tbody {
      display: block;
    }
    tbody tr {
      display: grid;
      grid-template-columns: repeat(3, minmax(0, 1fr));
      gap: 0.5rem 0.75rem;
      padding: 0.75rem 1rem;
    }
    tbody tr:first-child {
      border-top: 0;
    }
    table tbody tr > :nth-child(n) {
      width: auto;
      padding: 0;
    }
    tbody th,
    .proposers td:last-child,
    .metrics td:last-child,
    .friction td:nth-child(2),
    .friction td:nth-child(5) {
      grid-column: 1 / -1;
    }
    .friction td:nth-child(5) {
      order: 1;
    }
    .flags tbody tr {
      display: flex;
      flex-wrap: wrap;
    }
    .flags tbody th {
      flex: 0 0 100%;
    }
    .flags td {
      flex: 0 1 auto;
      min-width: calc((100% - 1.6rem) / 3);
    }
    .flags .bar {
      flex: none;
      width: 2.75rem;
    }
    .counts tbody tr {
      grid-template-columns: repeat(5, auto);
      gap: 0.25rem;
    }
    td::before {
      content: attr(data-label);
      display: block;
      color: var(--muted);
      font-size: 0.75rem;
    }
    td:empty::after {
      content: "–";
    }
    .proposers td:last-child::before,
    .metrics td:last-child::before {
      display: none;
    }
    .plot {
      flex-basis: 42%;
    }
    .attention li {
      grid-template-columns: minmax(0, 1fr) auto;
    }
    .attention li > :first-child {
      grid-area: 1 / 2;
    }
    .attention li > :last-child {
      grid-column: 1 / -1;
    }
    summary {
      padding: 0.375rem 0;
    }
  }
  @media print {
    body {
      background: none;
    }
    tr,
    .rollout,
    .attention li {
      break-inside: avoid;
    }
  }
</style>`;
