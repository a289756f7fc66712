import { expect, test } from "vitest";
import { LEASE_MS } from "../../../src/domain/decide/record.ts";
import { create, keyOf, rollOut, turn } from "../../support/envelopes.ts";
import { LEDGER } from "../../support/memory/git.ts";
import { AGENT, allowSets, POLICY, startMemoryWorld, type MemoryWorld } from "../../support/memory/world.ts";

const [FAR, NEAR] = ["outside/production/far", "outside/production/near"];
const down = () => Promise.reject(new Error("503"));
const flagsIn = (results: any[]) => results.map(({ flag }) => flag.split("/")[2]);
const commitsOn = ({ git }: MemoryWorld) => git.firstParents(git.tip(LEDGER)).length;

/** Leaves an attempt on `FAR` whose lease has ended. */
async function abandon(world: MemoryWorld) {
  const write = world.provider.write.bind(world.provider);
  world.provider.write = down;
  world.merge(world.open(rollOut(FAR, 5, 25, "101")));
  await world.apply();
  world.provider.write = write;
  world.advance(LEASE_MS);
}

/** Calls `meanwhile` while the forge is first asked about a merge, which takes so long that the run looks again. */
function whileTracing(world: MemoryWorld, meanwhile: () => unknown) {
  const { port } = world.forge;
  const landingOf = port.landingOf.bind(port);
  port.landingOf = (...given) => {
    port.landingOf = landingOf;
    meanwhile();
    world.advance(60_000);
    return landingOf(...given);
  };
}

test("a job with no key fails even when nothing is pending", async () => {
  const world = await startMemoryWorld();

  await expect(world.apply({ signer: down })).rejects.toThrow("503");
});

test.each([
  ["a lone switch-off", () => [turn("pay", false)]],
  ["several built-in changes", () => [rollOut("pay", 5, 25), create("other")]],
])("one push records %s and moves the cursors", async (_, changes) => {
  const world = await startMemoryWorld({ flags: { pay: {} } });
  for (const change of changes()) world.merge(world.open(change));
  const before = commitsOn(world);
  await world.apply();

  expect([commitsOn(world), world.ledgerFile("ledger.json").cursors.floor]).toEqual([before + 1, world.git.tip()]);
});

test("built-in switch-offs come first, then abandoned attempts, then outside switch-offs, then the rest", async () => {
  const flags = { [FAR]: {}, [NEAR]: {}, pay: {}, mixed: {}, other: {} };
  const world = await startMemoryWorld({ policy: allowSets, flags });
  await abandon(world);
  world.merge(world.open([turn(NEAR, false, "101"), turn("mixed", false)]));
  world.merge(world.open([rollOut("other", 5, 25), turn("pay", false)]));

  expect(flagsIn((await world.apply()).results)).toEqual(["pay", "far", "mixed", "near", "other"]);
});

test("a lone built-in switch-off is in the ledger before an abandoned attempt's provider is asked anything", async () => {
  const world = await startMemoryWorld({ flags: { [FAR]: {}, pay: {} } });
  await abandon(world);
  const enabled: boolean[] = [];
  world.provider.read = () => (enabled.push(world.get("pay").flag.enabled), down());
  world.merge(world.open(turn("pay", false)));
  await world.apply();

  expect(enabled).toEqual([false]);
});

test("a switch-off is in the ledger before the forge is asked about any other merge", async () => {
  const world = await startMemoryWorld({ flags: { pay: {} } });
  world.merge(world.open(create("other")));
  const { port } = world.forge;
  const [landingOf, enabled] = [port.landingOf.bind(port), [] as boolean[]];
  port.landingOf = (...given) => (enabled.push(world.get("pay").flag.enabled), landingOf(...given));
  await world.landAll(turn("pay", false));

  expect(enabled).toEqual([true, false]);
});

test("a policy that breaks during a run stops it", async () => {
  const world = await startMemoryWorld();
  whileTracing(world, () => world.forge.push("admin", { [POLICY]: "{" }));
  world.merge(world.open(create("pay")));

  expect(await world.apply()).toMatchObject({
    results: [{ status: "pending" }],
    errors: [expect.stringContaining("The policy on the default branch does not load.")],
  });
  expect(world.entries()).toHaveLength(1);
});

test("a policy that is mended during a run judges its switch-offs", async () => {
  const world = await startMemoryWorld({ flags: { pay: {} } });
  world.forge.push("admin", { [POLICY]: "{" });
  whileTracing(world, () => world.editPolicy(({ revoked }) => revoked.proposers.push(AGENT)));
  world.merge(world.open(turn("pay", false)));
  await world.apply();

  expect(world.get("pay").flag.enabled).toBe(true);
});

test("a run that stops names what waits, not what has a result, and touches no card or closure", async () => {
  const world = await startMemoryWorld({ flags: { pay: {}, done: {} } });
  const { forge } = world;
  forge.cards.set(world.open(rollOut("pay", 5, 25)), "As it was");
  forge.close(world.open(create("unwanted")), "maria");
  forge.push("admin", { [POLICY]: "{" });
  world.merge(world.open(turn("done", false)));
  await world.apply();
  for (const change of [create("waits"), turn("pay", false)]) world.merge(world.open(change));

  expect(await world.apply()).toMatchObject({
    results: [
      { flag: keyOf("pay"), status: "applied" },
      { flag: keyOf("waits"), status: "pending", findings: [{ message: expect.stringContaining("does not load") }] },
    ],
    errors: [expect.stringContaining("does not load")],
  });
  expect([...forge.cards.values()]).toEqual(["As it was"]);
});

test("a forge that is out of reach is an error, and one with no pull requests is not", async () => {
  const world = await startMemoryWorld();
  expect((await world.apply({ forge: down })).errors).toEqual(["503"]);

  world.merge(world.open(create("pay")));
  expect(await world.apply({ forge: async () => ({ ...world.forge.port, pullRequests: undefined }) })).toMatchObject({
    results: [{ status: "applied" }],
    errors: [],
  });
});

test("a direct push has no pull request to comment on", async () => {
  const world = await startMemoryWorld();
  world.forge.push("maria", { "changes/broken.json": "{" });

  expect((await world.apply()).results).toMatchObject([{ status: "rejected", pull_request: null }]);
  expect(world.forge.comments).toEqual([]);
});

test("a repeat is told to its own pull request, and no open one is even listed", async () => {
  const world = await startMemoryWorld();
  const change = create("pay");
  await world.land(change);
  world.forge.port.pullRequests!.listOpen = down;

  expect(await world.landAll({ "changes/again.json": JSON.stringify(change) })).toMatchObject([{ repeat: true }]);
  expect(world.forge.comments.map(({ number }) => number)).toEqual([1, 2]);
});

test("a card is refreshed when any one of its changes has turned stale", async () => {
  const world = await startMemoryWorld({ policy: allowSets, flags: { pay: {} } });
  const number = world.open([rollOut("pay", 5, 25), create("other")]);
  world.forge.cards.set(number, "As it was");
  await world.land(turn("pay", false));

  expect(world.forge.cards.get(number)).toMatch(/stale/i);
});

test("a crash in a set's outside write leaves later pull requests unbegun, and the next run takes them", async () => {
  const world = await startMemoryWorld({ policy: allowSets });
  world.provider.write = down;
  for (const change of [[create("pay"), create(FAR)], create("later")]) world.merge(world.open(change));
  await world.apply();
  expect(world.get("later")).toBeUndefined();

  await world.apply();
  expect(world.get("later").revision).toBe("1");
});
