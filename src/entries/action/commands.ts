import { CannotTell } from "../../domain/cannot-tell.ts";
import { fails } from "../../domain/expiry.ts";
import type { Finding } from "../../domain/finding.ts";
import { apply } from "../../pipeline/apply/apply.ts";
import { checkPullRequest } from "../../pipeline/check-pull-request.ts";
import { recordDrift } from "../../pipeline/drift.ts";
import { checkExpiry } from "../../pipeline/expiry.ts";
import { cardMarkdown } from "../../views/card/card.ts";
import { applyEnding, checkEnding, driftEnding, expiryEnding, type Ending } from "../endings.ts";
import type { Wired } from "../wiring.ts";

/** A summary may hold 1 MiB, and a character may take three bytes. */
export const MAX_SUMMARY_LENGTH = 340_000;

export interface Trigger {
  event: string;
  /** False in an application's CI, pointed at the flags repository. */
  ownRepository: boolean;
  pullRequest: number | undefined;
  patterns: string[];
  runUrl: string;
}

interface Annotation {
  level: "error" | "warning";
  title: string;
  message: string;
  file?: string;
  line?: number;
}

type Command = (ports: Wired, trigger: Trigger) => Promise<Ending & { annotations: Annotation[]; summary?: string }>;

const annotationOf = ({ code, message, fix, file, line }: Finding): Annotation => ({
  level: "error",
  title: code,
  message: `${message} ${fix}`,
  file,
  line,
});

const check: Command = async (ports, { event, pullRequest, runUrl }) => {
  if (pullRequest === undefined)
    throw new CannotTell(`A ${event} event names no pull request. Give the input pull-request.`);
  const queued = event === "merge_group";
  const report = await checkPullRequest(ports, { number: pullRequest, comment: !queued, queued, wholeUrl: runUrl });
  return {
    ...checkEnding(report),
    annotations: report.findings.map(annotationOf),
    summary: cardMarkdown(report.card, MAX_SUMMARY_LENGTH),
  };
};

const applyAll: Command = async (ports) => {
  const report = await apply(ports);
  // A closed or refused pull request is the system at work. Only a merged change that went wrong fails the job.
  const merged = report.results.filter((result) => result.merged);
  return {
    ...applyEnding(report),
    exit: applyEnding({ ...report, results: merged }).exit,
    annotations: merged.flatMap(({ findings }) => findings.map(annotationOf)),
  };
};

const expiry: Command = async (ports, { event, ownRepository, patterns }) => {
  // With only some flags selected, the issue would lose the others.
  const remind = ownRepository && patterns.length === 0 && ["schedule", "workflow_dispatch"].includes(event);
  const report = await checkExpiry(ports, {
    patterns,
    remind,
    workspace: ownRepository ? undefined : await ports.workspace(),
  });
  const annotations = report.dues.flatMap((due) => {
    const message = `${due.flag} ${due.message}. Owner: ${due.owner ?? "none"}. ${due.commands.join("  or  ")}`;
    const annotation: Annotation = { level: fails(due) ? "error" : "warning", title: due.state, message };
    return due.uses.length === 0 ? [annotation] : due.uses.map((use) => ({ ...annotation, ...use }));
  });
  return { ...expiryEnding(report), annotations };
};

const drift: Command = async (ports) => ({
  ...driftEnding(await recordDrift(ports, { issue: true })),
  annotations: [],
});

export const COMMANDS = new Map(Object.entries({ check, apply: applyAll, expiry, drift }));
