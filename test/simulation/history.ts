import { setImmediate as settle } from "node:timers/promises";
import { apply } from "../../src/pipeline/apply/apply.ts";
import { verifyLedger } from "../../src/pipeline/audit/verify.ts";
import { recordDrift } from "../../src/pipeline/drift.ts";
import { LEDGER } from "../support/memory/git.ts";
import { POLICY, startMemoryWorld, type MemoryWorld } from "../support/memory/world.ts";
import { codeownersWith, MINUTE, policyOfCast } from "./cast.ts";
import { Job, Witness } from "./jobs.ts";
import { judgeHistory } from "./oracle/history.ts";
import { ACTS, peopleIn } from "./people.ts";
import { Random } from "./random.ts";

const ACTS_PER_HISTORY = 16;
const MAX_JOBS = 4;

/** A world, its jobs, and the requests that are still on their way. */
export class Stage {
  readonly witness = new Witness();
  readonly story: string[] = [];
  readonly jobs: Job[] = [];
  readonly late: { name: string; arrive: () => unknown }[] = [];
  running: Job[] = [];
  faultRate = 0;
  readonly world: MemoryWorld;
  readonly random: Random;
  readonly people: ReturnType<typeof peopleIn>;

  constructor(world: MemoryWorld, random: Random) {
    this.world = world;
    this.random = random;
    this.people = peopleIn(world, random);
  }

  static async open(seed: number) {
    const world = await startMemoryWorld({ policy: policyOfCast, codeowners: codeownersWith("tom") });
    const stage = new Stage(world, new Random(seed));
    stage.people.opening();
    await stage.finish(await stage.start());
    return stage;
  }

  readonly tell = (line: string) => void this.story.push(line);

  delay(name: string, arrive: () => unknown) {
    this.late.push({ name, arrive });
  }

  async start(kind: "apply" | "drift" = "apply") {
    const work = kind === "apply" ? apply : (ports: any) => recordDrift(ports, { issue: false });
    const job = new Job(`${kind} ${this.jobs.length + 1}`, this, work);
    this.jobs.push(job);
    this.running.push(job);
    this.tell(`${job.name} starts`);
    await this.#rest(job);
    return job;
  }

  /** Lets one of the job's requests or replies through. */
  async step(job: Job) {
    const next = this.random.pick(job.waiting);
    job.waiting.splice(job.waiting.indexOf(next), 1);
    if (/^(push|write|read|fetch)/.test(next.name)) this.tell(`${job.name}: ${next.name}`);
    next.resume();
    await this.#rest(job);
  }

  async #rest(job: Job) {
    do await settle();
    while (!job.ended && job.waiting.length === 0);
    if (job.ended) this.#drop(job, "ends");
  }

  crash(job: Job) {
    this.#drop(job, `crashes at ${job.waiting[0]?.name}`);
  }

  #drop(job: Job, how: string) {
    this.running = this.running.filter((each) => each !== job);
    this.tell(`${job.name} ${how}`);
  }

  async finish(job: Job) {
    while (!job.ended) await this.step(job);
    return job;
  }

  async arriveLate() {
    const { name, arrive } = this.late.shift()!;
    this.tell(`${name} arrives late`);
    await arrive();
  }

  /** The faults end, the leases run out, and one run must then drain everything. Throws what the oracle finds. */
  async close() {
    const { world } = this;
    this.faultRate = 0;
    while (this.running.length > 0) await this.step(this.random.pick(this.running));
    while (this.late.length > 0) await this.arriveLate();
    if (world.git.text(world.git.tip(), POLICY) === "{") world.editPolicy(() => {});
    if (world.ledgerFile("ledger.json").attempts.length > 0) world.advance(11 * MINUTE);
    const last = await this.finish(await this.start());
    const drained = world.git.tip(LEDGER);
    const idle = await this.finish(await this.start());
    return judgeHistory(this, { last, idle, drained, verified: await verifyLedger(world.ports(), {}) });
  }
}

/** Plays one seed up to its close. Any job may start at any time or not at all, as events are dropped and jobs re-run. */
export async function play(seed: number) {
  const stage = await Stage.open(seed);
  const { random, world } = stage;
  stage.faultRate = random.pick([0, 0.02, 0.06, 0.15]);
  const crashRate = random.pick([0, 0.01, 0.03]);
  const haste = random.pick([0.02, 0.06, 0.2]);
  if (random.chance(0.25)) world.provider.guarantee = "detect_afterwards";
  const stalled = new Set<Job>();

  for (let acts = 0; acts < ACTS_PER_HISTORY;) {
    const moving = stage.running.filter((job) => !stalled.has(job));
    const job = random.pick(moving);
    // Around a write is where a crash or a race does most harm.
    const weight = job?.waiting.some(({ name }) => /write|push/.test(name)) ? 3 : 1;
    if (job === undefined || random.chance(haste * weight)) {
      acts++;
      const told = stage.people.acts[job && weight > 1 && random.chance(0.25) ? "byHand" : random.weighted(ACTS)]();
      if (told) stage.tell(told);
      if (stage.running.length < MAX_JOBS && random.chance(0.4))
        await stage.start(random.chance(0.1) ? "drift" : "apply");
      if (stage.late.length > 0 && random.chance(0.4)) await stage.arriveLate();
      if (random.chance(0.2)) stalled.clear();
    } else if (random.chance(crashRate * weight)) stage.crash(job);
    else if (random.chance(0.01 * weight)) stalled.add(job);
    else await stage.step(job);
  }
  return stage;
}
