import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Random } from "../../simulation/random.ts";
import { mergeMany } from "../../support/bulk.ts";
import { create, rollOut } from "../../support/envelopes.ts";
import { startLaunchDarkly } from "../../support/launchdarkly/server.ts";
import { PACKAGE_ROOT } from "../../support/machine.ts";
import { FORGES } from "../../support/world.ts";
import { startProviderWorld } from "../providers/world.ts";

const [PROCESSES, KILLS, BUILT_IN, OUTSIDE, STEPS] = [8, 12, 19, 10, 10];
const range = (length: number) => Array.from({ length }, (_, index) => index);

test.each(FORGES)(
  "on %s, 8 processes that are killed at random give 200 envelopes one outcome each",
  async (forge) => {
    await using world = await startProviderWorld(startLaunchDarkly, {
      forge,
      policy: (policy) => (policy.rules[0].max_changes_per_pull_request = 50),
    });
    const { server } = world;
    // The processes run on the system's clock.
    world.advance(Date.now() - world.now());
    const rounds = [];
    for (const step of range(STEPS)) {
      await server.createByHand(`far_${step}`, { percentage: 10 });
      const builtIn = range(BUILT_IN).map((index) =>
        step === 0
          ? create(`internal/production/own_${index}`, { kind: "operational", expires_at: undefined, percentage: 0 })
          : rollOut(`internal/production/own_${index}`, step - 1, step, String(step)),
      );
      rounds.push([
        builtIn,
        [rollOut(`far_${step}`, 10, step % 3 === 0 ? 0 : 20, (await world.get(`far_${step}`)).revision)],
      ]);
    }
    const envelopes = rounds.flat(2);
    if (forge === "git") mergeMany(world, envelopes);
    else for (const each of rounds.flat()) await world.merge(await world.open(each));

    const random = new Random(8);
    const running = new Set<ReturnType<typeof spawn>>();
    let killed = 0;
    const kill = (child = random.pick([...running])) => {
      if (killed < KILLS && running.delete(child)) killed += Number(child.kill("SIGKILL"));
    };
    const env = { ...world.env, ...world.job.env, FLAGWRIGHT_WRITE_TOKEN: server.tokens.write, TMPDIR: world.home };
    const keepRunning = async (): Promise<void> => {
      const child = spawn(process.execPath, [join(PACKAGE_ROOT, "dist/cli/main.js"), "apply"], {
        cwd: world.dir,
        env,
        stdio: ["ignore", "ignore", "pipe"],
      });
      running.add(child);
      // When a write begins, the writer dies within moments, or another process dies wherever it is.
      child.stderr.on("data", (text) => {
        if (!String(text).includes("Writing")) return;
        if (random.chance(0.5)) setTimeout(() => kill(child), random.next() * 40);
        kill();
      });
      const [, signal] = await once(child, "exit");
      running.delete(child);
      if (signal) await keepRunning();
    };
    await Promise.all(range(PROCESSES).map(keepRunning));
    world.advance(Date.now() - world.now() + 11 * 60_000);
    await world.apply();

    expect([envelopes.length, killed > OUTSIDE / 2]).toEqual([200, true]);
    const outcomes = (await world.entries()).filter(({ type }) => type === "outcome");
    const idsOf = (items: any[]) => items.map(({ request_id }) => String(request_id)).sort();
    expect(idsOf(outcomes)).toEqual(idsOf(envelopes));
    for (const step of range(OUTSIDE)) {
      const { status } = outcomes.find(({ target }) => target.name === `far_${step}`);
      const writes = server.writes().filter(({ path }) => path.endsWith(`/far_${step}`));
      expect([
        [`applied`, 1],
        ["unverified", 0],
      ]).toContainEqual([status, writes.length]);
    }
    const { controls, flags } = JSON.parse(await world.ledgerFile("published/internal/production/flags.json")).config;
    const ends = Object.keys(flags).map((name) => [flags[name].percentage, controls[name].revision]);
    expect(ends).toEqual(range(BUILT_IN).map(() => [STEPS - 1, String(STEPS)]));
    expect(await world.apply()).toMatchObject({ exit: 0, results: [] });
    expect(await world.json("audit verify")).toMatchObject({ exit: 0, findings: [] });
  },
  600_000,
);
