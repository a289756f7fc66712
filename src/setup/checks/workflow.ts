import { isMap, isNode, isScalar, isSeq, parseDocument, type Document } from "yaml";
import { CannotTell } from "../../domain/cannot-tell.ts";
import { listed, quoted } from "../../domain/finding.ts";
import { matchesGlob, type Policy } from "../../domain/policy/policy.ts";
import { tokenChoices } from "../provider-tokens.ts";
import { CHECK_NAME, EVENTS, WORKFLOW_PATH, WRITE_ENVIRONMENT } from "../templates/workflow.ts";
import { failed, ok, type Verdict } from "./check.ts";
import { POWERFUL_SECRET } from "./secrets.ts";

const FREE_MINUTES = 2000;
/** apply and upkeep. GitHub rounds each job up to a minute. */
const MINUTES_PER_RUN = 2;
const RENEW = `Undo that edit, or delete ${WORKFLOW_PATH} and run flagwright init.`;

/** Looks for the edits that would break the workflow or hand out its credentials. It is no general linter. */
export function workflowIsSound(text: string | undefined, policy: Policy, defaultBranch: string): Verdict {
  if (text === undefined)
    return failed(`${WORKFLOW_PATH} is not on the default branch.`, "Run flagwright init, and push what it writes.");
  const workflow = parseDocument(text);
  if (workflow.errors[0]) return failed(workflow.errors[0].message.split("\n")[0] ?? "", RENEW);
  const [check, apply] = [jobRunning(workflow, "check"), jobRunning(workflow, "apply")];
  const passes = (job: string, access: "read" | "write") =>
    tokenChoices(policy, access).flatMap((names) =>
      names.some((name) => job.includes(`"${name}":`)) ? [] : names.slice(-1),
    );
  const unpassed = [...new Set([...passes(check, "read"), ...passes(apply, "read"), ...passes(apply, "write")])];
  const hears = (event: string) => {
    const names = (key: string) => {
      const globs = workflow.getIn(["on", event, key], true);
      const fits = (glob: unknown) => isScalar(glob) && matchesGlob(String(glob.value), defaultBranch);
      return globs === undefined ? undefined : (isSeq(globs) ? globs.items : [globs]).some(fits);
    };
    return workflow.hasIn(["on", event]) && names("branches") !== false && names("branches-ignore") !== true;
  };
  const isOurs = (job: string) => /"command":"(apply|check|drift|expiry)"/.test(job);
  const unheard = EVENTS.filter((event) => event !== "merge_group" && !hears(event));
  const problems = [
    unheard.length > 0 && `It does not run on ${listed(unheard, "or")} for ${defaultBranch}.`,
    !check.includes(`"${CHECK_NAME}"`) && `No job named "${CHECK_NAME}" runs check.`,
    isPowerful(check) && "The check job is given what only apply may have.",
    jobsOf(workflow).some((job) => isPowerful(job) && !isOurs(job)) &&
      "A job that does not run Flagwright is given its write credentials.",
    !(apply.includes('"ledger-key":') && apply.includes(WRITE_ENVIRONMENT)) &&
      `No job in ${WRITE_ENVIRONMENT} runs apply with the ledger key.`,
    unpassed.length > 0 && `It does not pass ${listed(unpassed, "or")} to each step that needs it.`,
    /"ref":"[^"]*(pull_request|head_ref|refs\/pull)/.test(JSON.stringify(workflow)) &&
      "It checks out a pull request's code beside its secrets.",
  ].filter((problem) => problem !== false);
  return problems.length > 0
    ? failed(problems.join(" "), RENEW)
    : ok("Only the apply and upkeep jobs are given the write credentials.");
}

/** Each job as JSON, after the variables that every job inherits. */
function jobsOf(workflow: Document): string[] {
  const [jobs, inherited] = [workflow.get("jobs"), JSON.stringify(workflow.get("env") ?? {})];
  return (isMap(jobs) ? jobs.items : []).map(
    ({ value }) => inherited + (isNode(value) ? JSON.stringify(value.toJS(workflow)) : ""),
  );
}

function jobRunning(workflow: Document, command: string): string {
  return jobsOf(workflow).find((job) => job.includes(`"command":"${command}"`)) ?? "";
}

function isPowerful(job: string): boolean {
  return POWERFUL_SECRET.test(job) || job.includes(WRITE_ENVIRONMENT);
}

export function scheduleIsAffordable(text: string): Verdict {
  const schedule = parseDocument(text).getIn(["on", "schedule"]);
  const crons = isSeq(schedule) ? schedule.items.map((item) => (isMap(item) ? item.get("cron", true) : undefined)) : [];
  const runs = crons.reduce((sum: number, cron) => sum + (isScalar(cron) ? runsPerMonth(String(cron.value)) : 0), 0);
  const detail = `It takes at least ${runs * MINUTES_PER_RUN} minutes a month; the free plan has ${FREE_MINUTES}.`;
  // Once the minutes run out nothing is applied, not even a switch-off.
  return runs * MINUTES_PER_RUN <= FREE_MINUTES / 2
    ? ok(detail)
    : {
        result: "warning",
        detail,
        fix: "Unless your plan has more, run it less often. Merges do not wait for the schedule.",
      };
}

function runsPerMonth(cron: string): number {
  const [minutes = "", hours = "", days = "", , weekdays = ""] = cron.trim().split(/\s+/);
  const count = (field: string, size: number) =>
    field.split(",").reduce((sum, part) => {
      const [, from, to, step] = /^(\*|\d+)(?:-(\d+))?(?:\/([1-9]\d*))?$/.exec(part) ?? [];
      if (from === undefined)
        throw new CannotTell(`The schedule ${quoted(cron)} is not in numbers that can be counted.`);
      const span = from === "*" ? size : Number(to ?? (step ? size - 1 : from)) - Number(from) + 1;
      return sum + Math.ceil(span / Number(step ?? 1));
    }, 0);
  const perMonth = Math.min(count(days, 31), Math.ceil((count(weekdays, 7) * 31) / 7));
  return count(minutes, 60) * count(hours, 24) * perMonth;
}
