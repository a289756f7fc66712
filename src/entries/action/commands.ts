import { setTimeout as sleep } from "node:timers/promises";
import { CannotTell } from "../../domain/cannot-tell.ts";
import { fails } from "../../domain/expiry.ts";
import type { Finding } from "../../domain/finding.ts";
import { apply, type ApplyReport } from "../../pipeline/apply/apply.ts";
import { checkPullRequest } from "../../pipeline/check-pull-request.ts";
import { orError } from "../../pipeline/concurrently.ts";
import { recordDrift } from "../../pipeline/drift.ts";
import { checkExpiry } from "../../pipeline/expiry.ts";
import { cardMarkdown } from "../../views/card/card.ts";
import { applyEnding, checkEnding, driftEnding, expiryEnding, type Ending } from "../endings.ts";
import type { Host, Wired } from "../wiring.ts";
import type { Trigger } from "./inputs.ts";

/** A summary may hold 1 MiB, and a character may take three bytes. */
export const MAX_SUMMARY_LENGTH = 340_000;
const FIRST_PAUSE_MS = 3000;

export interface Job extends Trigger {
  host: Host;
  /** Each call gets ports of its own, which remember nothing. */
  open<Value>(work: (ports: Wired) => Promise<Value>): Promise<Value>;
}

export interface Annotation {
  level: "error" | "warning";
  message: string;
  title?: string;
  file?: string;
  line?: number;
}

export interface Outcome extends Ending {
  annotations: Annotation[];
  summary?: string;
}

function annotationOf({ code, message, fix, file, line }: Finding): Annotation {
  return { level: "error", title: code, message: `${message} ${fix}`, file, line };
}

async function check(job: Job): Promise<Outcome> {
  const { event, pullRequest: number, runUrl: wholeUrl } = job;
  if (number === undefined)
    throw new CannotTell(`A ${event} event names no pull request. Give the input pull-request.`);
  const queued = event === "merge_group";
  const report = await job.open((ports) => checkPullRequest(ports, { number, comment: !queued, queued, wholeUrl }));
  return {
    ...checkEnding(report),
    annotations: report.findings.map(annotationOf),
    summary: cardMarkdown(report.card, MAX_SUMMARY_LENGTH),
  };
}

async function applyAll(job: Job): Promise<Outcome> {
  const report = await applyPatiently(job);
  // A closed or refused pull request is the system at work. Only a merged change that went wrong fails the job.
  const merged = report.results.filter(({ merged, status }) => merged || status === "pending");
  return {
    ...applyEnding(report),
    exit: applyEnding({ ...report, results: merged }).exit,
    annotations: merged.flatMap(({ findings }) => findings.map(annotationOf)),
  };
}

/** A merge wakes two runs at once, GitHub's look-ups lag by seconds, and the next event may be hours away. */
async function applyPatiently(job: Job): Promise<ApplyReport> {
  let report = await job.open(apply);
  for (let leftMs = job.retryMs, pauseMs = FIRST_PAUSE_MS; leftMs > 0; leftMs -= pauseMs, pauseMs *= 2) {
    const settled = report.results.filter(({ status }) => status !== "pending");
    if (settled.length === report.results.length) break;
    job.host.progress("A change is still pending. Trying again shortly.");
    await sleep(Math.min(pauseMs, leftMs));
    const next = await orError(() => job.open(apply));
    if (next instanceof Error) return { ...report, errors: [...report.errors, next.message] };
    report = {
      ...next,
      results: [...settled, ...next.results],
      // What held a change up is either over or said again. A result's lost comment is neither.
      errors: [...new Set([...(settled.length > 0 ? report.errors : []), ...next.errors])],
      alarms: [...report.alarms, ...next.alarms],
    };
  }
  return report;
}

async function expiry(job: Job): Promise<Outcome> {
  const { patterns, remind } = job;
  const report = await job.open(async (ports) => {
    // The schedule checks out no code, so there the default branch is searched.
    const workspace = remind ? undefined : await orError(() => ports.workspace());
    if (workspace instanceof Error)
      throw new CannotTell("expiry searches this job's code, and none is checked out. Run actions/checkout first.");
    return checkExpiry(ports, { patterns, remind, workspace });
  });
  const annotations = report.dues.flatMap((due) => {
    const message = `${due.flag} ${due.message}. Owner: ${due.owner ?? "none"}. ${due.commands.join("  or  ")}`.trim();
    const annotation: Annotation = { level: fails(due) ? "error" : "warning", title: due.state, message };
    return due.uses.length === 0 ? [annotation] : due.uses.map((use) => ({ ...annotation, ...use }));
  });
  return { ...expiryEnding(report), annotations };
}

async function drift(job: Job): Promise<Outcome> {
  return { ...driftEnding(await job.open((ports) => recordDrift(ports, { issue: true }))), annotations: [] };
}

export const COMMANDS = new Map(Object.entries({ check, apply: applyAll, expiry, drift }));
