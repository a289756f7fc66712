import { expect, test } from "vitest";
import { create, pathOf, turn } from "../../support/envelopes.ts";
import { LEDGER } from "../../support/memory/git.ts";
import { startMemoryWorld, type MemoryWorld } from "../../support/memory/world.ts";

const [MINUTE, DAY] = [60_000, 86_400_000];
const down = () => Promise.reject(new Error("503"));
const cursorMs = (world: MemoryWorld) => Date.parse(world.ledgerFile("ledger.json").cursors.pull_requests_at);

/** Gives the time of the last closure. */
function close(world: MemoryWorld, count = 1, by?: string) {
  for (let index = 0; index < count; index++) world.forge.close(world.open(create(`flag_${index}`), { by }), "maria");
  return world.now();
}

test.each([
  [MINUTE, 0],
  [MINUTE + 1, 1000],
])("%i ms after the last closure, the cursor goes %i ms past its second", async (ageMs, pastMs) => {
  const world = await startMemoryWorld();
  const closedAt = close(world);
  world.advance(ageMs);
  await world.apply();

  expect(cursorMs(world)).toBe(closedAt + pastMs);
});

test("the cursor waits for a day at a closure that cannot be told, which is then recorded with nobody's name", async () => {
  const world = await startMemoryWorld();
  const closedAt = close(world);
  world.forge.port.pullRequests!.closureOf = down;
  world.advance(DAY - 1);
  expect(await world.apply()).toMatchObject({ results: [], errors: ["503"] });
  expect(cursorMs(world)).toBe(closedAt);

  world.advance(1);
  expect(await world.apply()).toMatchObject({ results: [{ status: "denied" }], errors: [] });
  expect(world.entries().at(-1)).not.toHaveProperty("closed_by");
});

test("strangers' pull requests cost a commit only once there are 50", async () => {
  const world = await startMemoryWorld();
  const tip = world.git.tip(LEDGER);
  close(world, 49, "stranger");
  await world.apply();
  expect(world.git.tip(LEDGER)).toBe(tip);

  const closedAt = close(world, 1, "stranger");
  await world.apply();
  expect(cursorMs(world)).toBe(closedAt);
});

test("the cursor passes strangers' later pull requests, and a run that finds nothing new commits nothing", async () => {
  const world = await startMemoryWorld();
  close(world);
  const lastAt = close(world, 1, "stranger");
  await world.apply();
  expect(cursorMs(world)).toBe(lastAt);

  close(world);
  await world.apply();
  const tip = world.git.tip(LEDGER);
  await world.apply();
  expect(world.git.tip(LEDGER)).toBe(tip);
});

test("nobody is asked who closed an open pull request, or one whose only news is what it prunes", async () => {
  const world = await startMemoryWorld();
  const old = create("old");
  await world.land(old);
  world.forge.close(world.open([create("unwanted"), { [pathOf(old)]: null }]), "maria");
  expect((await world.apply()).results).toMatchObject([{ status: "denied" }]);
  world.forge.port.pullRequests!.closureOf = down;
  world.open(turn("nothing", false));

  expect(await world.apply()).toMatchObject({ results: [{ status: "rejected", merged: false }], errors: [] });
});

test("an old second with more closures than the cap is not left behind, and does not use up the next run's cap", async () => {
  const world = await startMemoryWorld();
  close(world, 51);
  for (const pull of world.forge.pulls) pull.updatedAt = world.forge.pulls[50].updatedAt;
  world.advance(DAY);

  for (const left of [50, 1]) expect((await world.apply()).results).toHaveLength(left);
});
