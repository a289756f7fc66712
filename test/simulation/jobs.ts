import { CannotTell } from "../../src/domain/cannot-tell.ts";
import type { Ports } from "../../src/pipeline/ports/index.ts";
import { LEDGER } from "../support/memory/git.ts";
import { keyOfTarget, receipt } from "../support/memory/provider.ts";
import type { MemoryWorld } from "../support/memory/world.ts";
import type { Random } from "./random.ts";

const INJECTED = "Injected fault";

/** What the servers saw. The oracle judges by this, and not by what the product says of itself. */
export class Witness {
  /** By ledger commit: what its job had been told when it pushed. */
  readonly pushes = new Map<string, { job: Job; main: string; readings: Map<string, any>; at: number }>();
  /** Each write as it left its job, with the ledger's tip at that moment. */
  readonly sent: { job: Job; requestId: string; at: number; ledger: string; execution?: string }[] = [];
  /** The commits whose landing the forge has failed to explain. */
  readonly unexplained = new Set<string>();
}

interface Stage {
  world: MemoryWorld;
  random: Random;
  witness: Witness;
  /** The chance that a request goes wrong. */
  faultRate: number;
  /** Takes a request that is still on its way after its sender gave up. */
  delay(name: string, arrive: () => unknown): void;
  tell: (line: string) => void;
}

/** One run of a job. It stops before and after every request, until the history lets it go on. */
export class Job {
  /** A crash is a job that is never let go on. */
  readonly waiting: { name: string; resume(): void }[] = [];
  readonly name: string;
  readonly startedAt: number;
  /** The kinds of read that have failed. */
  readonly unanswered = new Set<string>();
  ended = false;
  report: any;
  error: Error | undefined;
  readonly #stage: Stage;
  readonly #readings = new Map<string, any>();
  #main = "";

  constructor(name: string, stage: Stage, work: (ports: Ports) => Promise<unknown>) {
    this.name = name;
    this.startedAt = stage.world.now();
    this.#stage = stage;
    void work(this.#ports())
      .then(
        (report) => (this.report = report),
        (error) => (this.error = error),
      )
      .finally(() => (this.ended = true));
  }

  #stop(name: string) {
    return new Promise<void>((resume) => this.waiting.push({ name, resume }));
  }

  #fault<Name extends string>(request: string, kinds: Name[], share = 1) {
    const { random, faultRate, tell } = this.#stage;
    const kind = random.chance(faultRate * share) ? random.pick(kinds) : undefined;
    if (kind) tell(`${this.name}: ${request} meets ${kind}`);
    return kind;
  }

  /** The reply is made first and handed over later, so it may be out of date by then. */
  async #read<Reply>(name: string, answer: () => Promise<Reply>, share = 1): Promise<Reply> {
    await this.#stop(name);
    const fault = this.#fault(name, ["429", "503"], share);
    if (fault) this.unanswered.add(name);
    if (fault) throw new CannotTell(`${INJECTED}: ${name} got ${fault}.`);
    const reply = await answer();
    await this.#stop(`reply to ${name}`);
    return reply;
  }

  #ports(): Ports {
    const { world, witness } = this.#stage;
    const { git, forge, provider } = world;
    const over = (base: any, own: object) =>
      new Proxy(own, {
        get: (_, name) => (own as any)[name] ?? (typeof base[name] === "function" ? base[name].bind(base) : base[name]),
      }) as any;
    const reads = (base: any) =>
      Object.fromEntries(
        Object.keys(base).map((name) => [name, (...given: unknown[]) => this.#read(name, () => base[name](...given))]),
      );
    const { pullRequests, ...people } = forge.port;
    const asked = reads(people);
    // A look-up that has failed once tends to go on failing, as when the forge lags.
    const landingOf = async (commit: string) => {
      try {
        if (!witness.unexplained.has(commit) || this.#stage.faultRate === 0 || this.#stage.random.chance(0.2))
          return await asked.landingOf!(commit);
        throw new CannotTell(`${INJECTED}: the forge lags.`);
      } catch (error) {
        witness.unexplained.add(commit);
        throw error;
      }
    };
    const read = async (target: any) => {
      const key = keyOfTarget(target);
      this.#readings.delete(key);
      const reading = await this.#read(`read ${key}`, () => provider.read(target));
      this.#readings.set(key, reading);
      return reading;
    };
    const contents = async (...given: Parameters<typeof git.contents>) => {
      if (this.#fault("fetching blobs", ["503"], 0.03)) throw new CannotTell(`${INJECTED}: git is down.`);
      return git.contents(...given);
    };
    const outside = over(provider, { read, write: (calls: any) => this.#write(calls) });
    return {
      ...world.ports(),
      repository: over(git, {
        contents,
        sync: () => this.#sync(),
        push: (...given: [string, string, string]) => this.#push(...given),
      }),
      forge: async () => ({ ...asked, landingOf, pullRequests: reads(pullRequests) }) as any,
      providers: { at: async () => outside, missingCredential: () => undefined },
      pause: () => this.#stop("pause"),
    };
  }

  /** A server lists its branches one after the other, so either tip may be the older. */
  async #sync() {
    const { world, random } = this.#stage;
    const first = await this.#read("fetch", () => world.git.sync(), 0.2);
    const older = random.pick(["main", "ledger"] as const);
    const tips = { ...(await world.git.sync()), [older]: first[older] };
    this.#main = tips.main!;
    return tips;
  }

  async #push(branch: string, commit: string, expected: string) {
    const { world, witness } = this.#stage;
    witness.pushes.set(commit, { job: this, main: this.#main, readings: new Map(this.#readings), at: world.now() });
    await this.#stop("push");
    const fault = this.#fault("push", ["a refusal", "a lost reply", "a delay"], 0.6);
    const arrive = () => world.git.push(branch, commit, expected);
    if (fault === "a delay") this.#stage.delay(`${this.name}'s push`, arrive);
    const moved = fault !== "a refusal" && fault !== "a delay" && (await arrive());
    await this.#stop("reply to push");
    if (fault) throw new CannotTell(`${INJECTED}: the push met ${fault}.`);
    return moved;
  }

  async #write(calls: any[]) {
    const { world, witness } = this.#stage;
    const { path, body } = calls[0];
    const sent: Witness["sent"][number] = {
      job: this,
      requestId: body.requestId,
      at: world.now(),
      ledger: world.git.tip(LEDGER),
    };
    witness.sent.push(sent);
    await this.#stop(`write ${path}`);
    const fault = this.#fault("write", ["429", "503", "a lost reply", "a delay", "a misreading"], 2.5);
    const misread = { ...body, served: { flag: { ...body.served.flag, percentage: 33 } } };
    const arrive = () => world.provider.write([{ ...calls[0], body: fault === "a misreading" ? misread : body }]);
    if (fault === "a delay") this.#stage.delay(`${this.name}'s write`, arrive);
    const answer = fault === "429" || fault === "503" || fault === "a delay" ? undefined : await arrive();
    await this.#stop("reply to write");
    const reply = answer && fault !== "a lost reply" ? answer : receipt(fault === "429" ? "refused" : "unknown");
    sent.execution = reply.execution;
    return reply;
  }
}
