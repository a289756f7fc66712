import { html } from "../html.ts";

export const PAGE_STYLE = html`<style>
  :root {
    color-scheme: light dark;
    --page: #f5f6f8;
    --card: #fff;
    --ink: #1a1f29;
    --muted: #596273;
    --rule: #e0e3e9;
    --accent: #2456c9;
    --good: #146c3c;
    --warn: #8a5300;
    --bad: #b3261e;
    --plain: #596273;
    --rule0: #8639b5;
    --rule1: #0b7480;
    --rule2: #a3500d;
  }
  @media screen and (prefers-color-scheme: dark) {
    :root {
      --page: #0f1218;
      --card: #181c25;
      --ink: #e6e9ef;
      --muted: #9aa3b4;
      --rule: #2a303d;
      --accent: #84aaff;
      --good: #5fcf8f;
      --warn: #f0b84f;
      --bad: #ff8f85;
      --plain: #a5aebe;
      --rule0: #cf9bf2;
      --rule1: #5ccfdb;
      --rule2: #f2a566;
    }
  }
  * {
    box-sizing: border-box;
  }
  body {
    margin: 0 auto;
    padding: 2.5rem 1.5rem;
    max-width: 72rem;
    background: var(--page);
    color: var(--ink);
    font:
      0.9375rem/1.5 system-ui,
      -apple-system,
      "Segoe UI",
      Roboto,
      Helvetica,
      Arial,
      sans-serif;
    font-variant-numeric: tabular-nums;
    overflow-wrap: anywhere;
    text-size-adjust: 100%;
  }
  h1 {
    margin: 0;
    font-size: 1.875rem;
    letter-spacing: -0.02em;
    line-height: 1.2;
  }
  h2 {
    margin: 3rem 0 0;
    font-size: 1.3125rem;
    letter-spacing: -0.01em;
  }
  h3 {
    margin: 1.5rem 0 0.5rem;
    font-size: 1rem;
  }
  h4 {
    margin: 0;
    padding: 0.875rem 1rem 0;
    color: var(--muted);
    font-size: 0.875rem;
  }
  small {
    display: block;
    color: var(--muted);
    font-size: 0.8125rem;
    font-weight: 400;
    unicode-bidi: isolate;
  }
  section > h3 small {
    display: inline-block;
  }
  code,
  pre,
  .name {
    font-family: ui-monospace, SFMono-Regular, Menlo, Consolas, "Liberation Mono", monospace;
  }
  code,
  pre {
    font-size: 0.8125rem;
  }
  pre {
    margin: 0.5rem 0 0;
    padding: 0.5rem 0.75rem;
    border-radius: 6px;
    background: var(--page);
    white-space: pre-wrap;
    user-select: all;
  }
  summary {
    padding: 0.125rem 0;
    color: var(--accent);
    font-size: 0.8125rem;
    cursor: pointer;
  }
  footer {
    margin-top: 3rem;
    padding-top: 0.5rem;
    border-top: 1px solid var(--rule);
  }
  .name {
    font-size: 0.875rem;
    font-weight: 600;
  }
  .note,
  .muted {
    color: var(--muted);
  }
  .note {
    margin: 0.25rem 0 1rem;
    max-width: 52rem;
  }
  .good {
    --tone: var(--good);
  }
  .warn {
    --tone: var(--warn);
  }
  .bad {
    --tone: var(--bad);
  }
  .plain {
    --tone: var(--plain);
  }
  .accent {
    --tone: var(--accent);
  }
  .badge,
  .verdict {
    background: color-mix(in srgb, var(--tone) 12%, var(--card));
    color: var(--tone);
    font-weight: 600;
  }
  .badge {
    display: inline-block;
    margin-right: 0.25rem;
    padding: 0.0625rem 0.5rem;
    border-radius: 1rem;
    font-size: 0.75rem;
    white-space: nowrap;
  }
  .card {
    border: 1px solid var(--rule);
    border-radius: 10px;
    background: var(--card);
  }

  nav {
    display: grid;
    grid-template-columns: repeat(auto-fit, minmax(9.5rem, 1fr));
    gap: 0.75rem;
    margin-top: 1.5rem;
  }
  nav a {
    padding: 0.875rem 1rem;
    color: var(--muted);
    font-size: 0.875rem;
    text-decoration: none;
  }
  nav a:hover {
    border-color: var(--accent);
  }
  nav b {
    display: block;
    color: var(--tone, var(--ink));
    font-size: 1.75rem;
    line-height: 1.25;
  }
</style>`;
