import { readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { withPorts } from "../../../src/entries/wiring.ts";
import { apply } from "../../../src/pipeline/apply/apply.ts";
import { lengthen, mergeMany } from "../../support/bulk.ts";
import { create, rollOut, turn } from "../../support/envelopes.ts";
import { startMemoryWorld } from "../../support/memory/world.ts";
import { startWorld, type World } from "../../support/world.ts";

const range = (length: number) => Array.from({ length }, (_, index) => index);

/** Runs the apply job, and counts the git processes that it starts and what it takes into its clone. */
async function measured(world: World) {
  const trace = join(world.home, "trace");
  await rm(trace, { force: true });
  const env = { ...world.env, ...world.job.env, GIT_TRACE: trace };
  const started = async () =>
    (await readFile(trace, "utf8")).match(
      /built-in: git (fetch|push|update-ref|rev-list --first|diff-tree|ls-tree|cat-file|fast-import|hash-object|log)/g,
    )!.length;
  return withPorts({ cwd: world.dir, env, clock: world.now, progress() {} }, {}, async (ports) => {
    const push = ports.repository.push.bind(ports.repository);
    const pushes: number[] = [];
    ports.repository.push = async (...given) => (pushes.push(await started()), push(...given));
    const report = await apply(ports);
    const processes = await started();
    const types = (await ports.clone.git.run(["cat-file", "--batch-all-objects", "--batch-check=%(objecttype)"])).split(
      "\n",
    );
    const count = (type: string) => types.filter((each) => each === type).length;
    return { ...report, pushes, cost: { processes, commits: count("commit"), blobs: count("blob") } };
  });
}

test("what an apply fetches and starts does not grow with the ledger or the default branch", async () => {
  await using world = await startWorld({ forge: "github", flags: { express_pay: {} } });
  let revision = 1;
  const costAfter = async (history: number) => {
    // Stray commits stay in the branch's history, and a direct push gives an entry for each file.
    lengthen(world, history, "flagwright/ledger");
    const files = range(history).map((index): [string, string] => [`changes/old/${history}-${index}.json`, "{}"]);
    await world.push(Object.fromEntries(files));
    lengthen(world, history);
    world.advance("2m");
    await world.apply();
    // An open pull request from further back than the first fetch reaches, and a run that is further behind than that.
    const old = await world.open(turn("express_pay", false, String(revision)));
    lengthen(world, 12);
    await world.push({ "notes.txt": "More" });
    await world.merge(await world.open(rollOut("express_pay", 4 + revision, 5 + revision, String(revision++))));
    const { results, errors, cost } = await measured(world);
    expect([results[0]!.status, errors]).toEqual(["applied", []]);
    world.github.close(old, { by: "maria" });
    world.advance("2m");
    await world.apply();
    return cost;
  };
  const [short, long] = [await costAfter(100), await costAfter(600)];

  expect((await world.entries()).length).toBeGreaterThan(700);
  expect(long.processes).toBeLessThanOrEqual(short.processes);
  // An entry and its index may lie in files that the short ledger does not have yet.
  expect(long.blobs).toBeLessThanOrEqual(short.blobs + 3);
  expect(long.commits).toBeLessThanOrEqual(short.commits + 3);
}, 180_000);

test("1,000 envelopes on the built-in provider are one push", async () => {
  await using world = await startWorld();
  mergeMany(
    world,
    range(4).map((part) => range(250).map((index) => create(`staging/flag_${part}_${index}`))),
  );
  const { results, pushes } = await measured(world);

  expect([results.filter(({ status }) => status === "applied").length, pushes.length]).toEqual([1000, 1]);
});

test("a switch-off is published first, and 200 pending changes cost it only the git process that weighs them", async () => {
  await using world = await startWorld({ flags: { one: {}, other: {} } });
  mergeMany(world, [turn("one", false)]);
  const alone = await measured(world);
  const before = await world.ledgerTip();
  mergeMany(world, [...range(200).map((index) => create(`flag_${index}`)), turn("other", false)]);
  const crowded = await measured(world);

  expect(crowded.pushes[0]).toBe(alone.pushes[0]! + 1);
  const [first] = (await world.origin("rev-list", "--reverse", `${before}..flagwright/ledger`)).split("\n");
  const { flags } = JSON.parse(
    await world.origin("show", `${first}:published/storefront/production/flags.json`),
  ).config;
  expect([Object.keys(flags), flags.other.enabled]).toEqual([["one", "other"], false]);
  expect(crowded.results.filter(({ status }) => status === "applied")).toHaveLength(201);
});

test("a switch-off waits for no look-up of another change, and for no provider", async () => {
  const world = await startMemoryWorld({ flags: { express_pay: {} } });
  world.merge(world.open(create("outside/production/abandoned")));
  world.provider.write = () => Promise.reject(new Error("The job was cancelled."));
  await world.apply();
  world.advance(11 * 60_000);
  for (const index of range(200)) world.merge(world.open(create(`flag_${index}`)));
  world.merge(world.open(turn("express_pay", false)));

  const early: string[] = [];
  const noting =
    (name: string, request: any) =>
    (...given: unknown[]) => {
      if (world.get("express_pay").flag.enabled) early.push(name);
      return request(...given);
    };
  world.forge.port.landingOf = noting("look-up", world.forge.port.landingOf.bind(world.forge.port));
  world.provider.read = noting("provider", world.provider.read.bind(world.provider));

  expect((await world.apply()).results).toHaveLength(202);
  expect(early).toEqual(["look-up"]);
});
