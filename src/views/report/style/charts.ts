import { html } from "../html.ts";

export const CHARTS_STYLE = html`<style>
  .grid {
    display: grid;
    grid-template-columns: repeat(auto-fill, minmax(min(19rem, 100%), 1fr));
    gap: 0.75rem;
  }
  .rollout {
    display: grid;
    grid-row: span 2;
    grid-template-rows: subgrid;
    grid-template-columns: minmax(0, 1fr);
    gap: 0;
    padding: 0.875rem 1rem;
  }
  .rollout header {
    display: flex;
    justify-content: space-between;
    gap: 1rem;
  }
  .rollout h3 {
    margin: 0;
    line-height: 1.35;
  }
  .rollout strong {
    font-size: 1.25rem;
    white-space: nowrap;
  }
  .rollout ol {
    margin: 0;
    padding: 0;
    list-style: none;
    font-size: 0.875rem;
  }
  .rollout li {
    padding: 0.375rem 0;
    border-top: 1px solid var(--rule);
  }
  .chart {
    position: relative;
    height: 6.5rem;
    margin: 1.25rem 0.25rem 0.5rem 2.5rem;
  }
  .chart svg {
    display: block;
    width: 100%;
    height: 100%;
    overflow: visible;
  }
  .chart span {
    position: absolute;
    right: calc(100% + 0.5rem);
    transform: translateY(50%);
    white-space: nowrap;
  }
  .chart span,
  .axis,
  .legend {
    color: var(--muted);
    font-size: 0.75rem;
  }
  .chart path {
    fill: none;
    vector-effect: non-scaling-stroke;
  }
  .chart .rules {
    stroke: var(--rule);
  }
  .chart .area {
    fill: var(--accent);
    opacity: 0.12;
  }
  .chart .line {
    stroke: var(--line, var(--accent));
    stroke-width: 2;
    stroke-linejoin: round;
  }
  .rule0 {
    --line: var(--rule0);
  }
  .rule1 {
    --line: var(--rule1);
  }
  .rule2 {
    --line: var(--rule2);
  }
  .line[class*="rule"] {
    stroke-dasharray: 4 3;
    stroke-width: 1.5;
  }
  .off,
  .swatch {
    fill: var(--plain);
    background: var(--plain);
    opacity: 0.18;
  }
  .dot {
    width: 8px;
    height: 8px;
    border-radius: 50%;
    background: var(--accent);
  }
  .dot.rollback {
    border-radius: 1px;
    background: var(--bad);
  }
  .dot.outside {
    border: 2px solid var(--warn);
    background: var(--card);
  }
  .chart .dot {
    position: absolute;
    margin: -4px;
    box-shadow: 0 0 0 1.5px var(--card);
  }
  .axis {
    display: flex;
    justify-content: space-between;
    gap: 1rem;
    margin: 0 0 0.375rem 2.5rem;
  }
  .legend {
    display: flex;
    flex-wrap: wrap;
    gap: 0 1rem;
    margin: 0 0 0.5rem;
  }
  .legend i {
    display: inline-block;
    margin-right: 0.375rem;
    vertical-align: middle;
  }
  .swatch {
    width: 14px;
    height: 10px;
  }
  .key {
    width: 14px;
    border-top: 2px solid var(--line, var(--accent));
  }
  .key[class*="rule"] {
    border-top-style: dashed;
  }

  .cohort {
    overflow: hidden;
    margin-bottom: 0.75rem;
  }
  .verdict {
    margin: 0.625rem 1rem 0.25rem;
    padding: 0.5rem 0.75rem;
    border-radius: 6px;
  }
  body > .verdict {
    margin: 1rem 0;
  }
  .warning {
    margin: 0.5rem 1rem;
    font-size: 0.875rem;
  }
  .plot {
    position: relative;
    flex: 0 0 50%;
    height: 1.25rem;
    background: linear-gradient(var(--muted), var(--muted)) center / 1px 100% no-repeat;
  }
  .plot i,
  .plot b {
    position: absolute;
    top: 50%;
    border-radius: 5px;
    background: var(--tone);
  }
  .plot i {
    height: 4px;
    margin-top: -2px;
    opacity: 0.55;
  }
  .plot b {
    width: 10px;
    height: 10px;
    margin: -5px;
  }
</style>`;
