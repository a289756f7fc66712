import { deepStrictEqual as equal, ok } from "node:assert";
import { createHash } from "node:crypto";
import canonicalize from "canonicalize";
import type { MemoryWorld } from "../../support/memory/world.ts";
import { AGENT, isOutside, JUNIOR, OUTSIDE, OUTSIDER, PRODUCTION, STAGING } from "../cast.ts";
import type { Stage } from "../history.ts";
import type { Job } from "../jobs.ts";
import { judgeSettled, judgeWrites } from "./attempts.ts";
import { codesIn, judgeMerged, judgeSet, type Scene, type Submission } from "./entries.ts";
import { Model } from "./model.ts";

const LEDGER = "flagwright/ledger";
const POLICY = "policies/flagwright.json";
/** Anything else that a job gives as a cause is a fault of its own. */
const FAIR_CAUSE =
  /Injected fault|does not load|is being written|began to write|could not be recorded|which is pending|was merged first/;

interface Ending {
  last: Job;
  idle: Job;
  /** The ledger's tip between those two. */
  drained: string;
  verified: { findings: unknown[] };
}

/** Throws at the first broken invariant. Gives a word for each entry, to show what a history reached. */
export function judgeHistory({ world, witness, jobs }: Stage, { last, idle, drained, verified }: Ending): string[] {
  const submissions = submissionsIn(world);
  judgeWrites({ world, witness, submissions: attemptsIn(world, witness, submissions) });
  const entries = judgeLedger({ world, witness, submissions, model: new Model() });

  for (const { path, entry } of submissions) ok(entry, `${path} was merged, and has no entry`);
  for (const landing of world.forge.landings) judgeSet(submissions.filter((each) => each.landing === landing));
  judgeClosures(world, entries);
  for (const job of jobs) judgeReport(job, entries);
  equal(world.ledgerFile("ledger.json").attempts, [], "an attempt is still open");
  equal([last.error, last.report?.errors], [undefined, []], "a run without faults failed");
  equal(
    [idle.report, world.git.tip(LEDGER)],
    [{ results: [], errors: [], alarms: [] }, drained],
    "one run did not drain everything",
  );
  equal(verified.findings, [], "the ledger does not verify");
  return entries.flatMap((entry) => [
    entry.status ?? entry.type,
    ...codesIn(entry),
    ...(entry.status === "applied" ? [entry.operation] : []),
  ]);
}

function submissionsIn({ git, forge }: MemoryWorld): Submission[] {
  return forge.landings.flatMap((landing) => {
    const changes = git.diff(landing.base, landing.head);
    const guarded = changes.some(({ path }) => !path.startsWith("changes/"));
    const route = landing.via === "push" ? ["direct-push"] : guarded ? ["touches-guarded"] : [];
    return changes
      .filter(({ path, change }) => path.startsWith("changes/") && change !== "deleted")
      .map(({ path, blob, change }) => {
        const text = git.text(landing.head, path)!;
        const envelope = text.trimEnd().endsWith("}") ? JSON.parse(text) : undefined;
        return {
          path,
          blob,
          text,
          envelope,
          landing,
          route: [...route, ...(change === "modified" ? ["envelope-edited"] : [])],
        };
      });
  });
}

/** The signed commits, each with the lines that it added. A commit may only append. */
function* commitsIn(world: MemoryWorld, witness: Scene["witness"]) {
  const [genesis, ...rest] = world.git.firstParents(world.git.tip(LEDGER));
  let lines = world.lines(genesis!.id);
  for (const { id } of rest.filter((each) => witness.pushes.has(each.id))) {
    const now = world.lines(id);
    ok(
      lines.every((line, index) => line === now[index]),
      "a commit rewrote the ledger's past",
    );
    yield { id, push: witness.pushes.get(id)!, added: now.slice(lines.length), previous: lines.at(-1)! };
    lines = now;
  }
}

function attemptsIn(world: MemoryWorld, witness: Scene["witness"], submissions: Submission[]): Submission[] {
  return [...commitsIn(world, witness)].flatMap(({ id, push, added }) =>
    added
      .filter((line) => line.includes('"type":"attempt"'))
      .map((line) => JSON.parse(line))
      .map((entry) => ({ ...submissionOf(entry, submissions)!, entry: { ...entry, commit: id, job: push.job } })),
  );
}

function submissionOf({ submission: { commit, path, blob } }: any, submissions: Submission[]) {
  return submissions.find((each) => each.landing.commits.includes(commit) && each.path === path && each.blob === blob);
}

function judgeLedger(given: Pick<Scene, "world" | "witness" | "submissions" | "model">) {
  const { world, witness, submissions, model } = given;
  const entries: any[] = [];
  for (const { id, push, added, previous } of commitsIn(world, witness)) {
    const texts = world.git.firstParents(push.main).map((commit) => world.git.text(commit.id, POLICY)!);
    const scene: Scene = {
      ...given,
      push,
      policy: JSON.parse(texts.findLast((text) => text !== "{")!),
      base: new Map(),
    };
    let [before, landing] = [JSON.parse(previous), undefined as any];
    for (const line of added) {
      const entry = JSON.parse(line);
      const { hash, ...rest } = entry;
      try {
        const link = [
          canonicalize(entry),
          createHash("sha256").update(canonicalize(rest)!).digest("hex"),
          before.hash,
          before.seq + 1,
        ];
        equal([line, hash, entry.prev_hash, entry.seq], link, "the chain is broken");
        const own = entry.submission?.merged ? submissionOf(entry, submissions) : undefined;
        if (entry.type === "drift") model.of(`${OUTSIDE}/${entry.target.name}`).drifted = true;
        else if (entry.attempt_seq) judgeSettled(entry, own!, scene);
        else if (own) {
          ok(!own.entry, "a submission has two entries");
          ok(
            world.forge.landings.indexOf(own.landing) >= world.forge.landings.indexOf(landing),
            "it is out of merge order",
          );
          if (own.landing !== landing) scene.base = new Map([...model.targets].map(([key, { state }]) => [key, state]));
          [landing, own.entry] = [own.landing, { ...entry, job: push.job }];
          judgeMerged(entry, own, scene);
        } else if (entry.submission)
          ok(
            entry.type === "repeat" || (!entry.final && entry.execution === "not_attempted"),
            "what was not merged took effect",
          );
      } catch (error: any) {
        throw new Error(`Entry ${entry.seq}, ${entry.request_id} [${codesIn(entry).join()}]: ${error.message}`, {
          cause: error,
        });
      }
      entries.push((before = entry));
    }
    judgePublished(world, id, model);
  }
  return entries;
}

/** What applications are given, at every commit. */
function judgePublished(world: MemoryWorld, commit: string, model: Model) {
  for (const place of [PRODUCTION, STAGING, OUTSIDE]) {
    const { flags, segments, controls } = world.ledgerFile(`published/${place}/flags.json`, commit).config;
    for (const [key, { state, retreats }] of [...model.targets].filter(([each]) => each.startsWith(place))) {
      const name = key.split("/").at(-1)!;
      const control = controls[name];
      const message = `${key} is not published as it should be in ${commit}`;
      if (control)
        equal(new Set(control.retreats?.map(({ request_id }: any) => request_id)), new Set(retreats.values()), message);
      if (isOutside(key)) continue;
      equal(flags[name] ?? segments[name], state.archived ? undefined : (state.flag ?? state.segment), message);
      const killed = state.metadata?.binding === "kill_switch" && !state.flag.enabled;
      if (flags[name]) equal([control.revision, control.killed === true], [state.revision, killed], message);
    }
  }
}

function judgeClosures({ forge, git }: MemoryWorld, entries: any[]) {
  for (const { number, author, state, closure, head, commits } of forge.pulls) {
    const own = entries.filter(({ submission }) => submission?.pull_request === number && !submission.merged);
    if (author.id === OUTSIDER) equal(own, [], "an outsider's pull request reached the ledger");
    const fork = git.firstParents(head).at(-1 - commits.length)!.id;
    const brought = git
      .diff(fork, head)
      .filter(({ path, change }) => path.startsWith("changes/") && change !== "deleted");
    if (state !== "closed" || ![AGENT, JUNIOR, "maria"].includes(author.id)) continue;
    for (const { blob } of brought) {
      const entry = own.find(
        ({ submission, status }) => submission.blob === blob && ["denied", "withdrawn"].includes(status),
      );
      ok(entry, `#${number} was closed by ${closure!.id}, and has no entry`);
      equal(entry.status, entry.closed_by === author.id ? "withdrawn" : "denied");
    }
  }
}

/** A job reports only what the ledger holds, and fails only for a cause. */
function judgeReport({ name, report, error }: Job, entries: any[]) {
  const results: any[] = report?.results ?? [];
  const pending = results.filter(({ status }) => status === "pending");
  const causes = [error?.stack, ...(report?.errors ?? []), ...pending.map(({ findings }) => findings[0].message)];
  for (const cause of causes) ok(cause === undefined || FAIR_CAUSE.test(cause), `${name} failed: ${cause}`);
  for (const { hash, status } of results.filter((each) => !pending.includes(each)))
    equal(
      entries.find((entry) => entry.hash === hash)?.status,
      status,
      `${name} reported what the ledger does not hold`,
    );
}
