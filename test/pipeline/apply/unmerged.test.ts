import { expect, test } from "vitest";
import { create, turn } from "../../support/envelopes.ts";
import { startMemoryWorld, type MemoryWorld } from "../../support/memory/world.ts";

function closeMany(world: MemoryWorld, count: number, by?: string) {
  for (let index = 0; index < count; index++) world.forge.close(world.open(create(`flag_${index}`), { by }), "maria");
}

/** Notes each call of a port's method. */
function callsOf(port: any, name: string) {
  const [calls, own] = [[] as any[], port[name].bind(port)];
  port[name] = (...given: unknown[]) => (calls.push(given[0]), own(...given));
  return calls;
}

test("an outsider's pull requests are never fetched or recorded, and are listed only once", async () => {
  const world = await startMemoryWorld({ flags: { express_pay: {} } });
  const before = world.entries().length;
  closeMany(world, 300, "stranger");
  for (let index = 0; index < 150; index++) world.open(turn("express_pay", false), { by: "stranger" });
  const denied = world.open(create("wanted"));
  world.forge.close(denied, "maria");
  const fetched = callsOf(world.git, "fetchPullRequests");

  expect(await world.landAll(turn("express_pay", false))).toMatchObject([{ status: "applied" }, { status: "denied" }]);
  expect([fetched.flat(), world.entries().length]).toEqual([[denied], before + 2]);
  closeMany(world, 60, "stranger");
  await world.apply();
  const { pull_requests_at } = world.ledgerFile("ledger.json").cursors;
  expect(await world.forge.port.pullRequests!.updatedSince(pull_requests_at)).toHaveLength(1);
  expect(world.entries()).toHaveLength(before + 2);
});

test("closures come last and 50 a run, and the next runs take the rest", async () => {
  const world = await startMemoryWorld({ flags: { express_pay: {} } });
  closeMany(world, 110);
  const first = await world.landAll(turn("express_pay", false));

  expect([first[0].status, first.length]).toEqual(["applied", 51]);
  for (const left of [50, 10, 0]) expect((await world.apply()).results).toHaveLength(left);
});

test("an idle run asks nothing again about closures that it has recorded", async () => {
  const world = await startMemoryWorld();
  closeMany(world, 5);
  for (const pull of world.forge.pulls) pull.updatedAt = world.forge.pulls.at(-1)!.updatedAt;
  expect((await world.apply()).results).toHaveLength(5);
  const asked = callsOf(world.forge.port.pullRequests, "closureOf");

  expect([(await world.apply()).results, asked]).toEqual([[], []]);
  world.advance(120_000);
  await world.apply();
  const fetched = callsOf(world.git, "fetchPullRequests");
  await world.apply();
  expect(fetched).toEqual([]);
});

test("a closure that cannot be told yet holds up no other, and is recorded later", async () => {
  const world = await startMemoryWorld();
  closeMany(world, 3);
  const pullRequests = world.forge.port.pullRequests!;
  const closureOf = pullRequests.closureOf.bind(pullRequests);
  pullRequests.closureOf = (number) => (number === 2 ? Promise.reject(new Error("Not shown yet.")) : closureOf(number));

  expect(await world.apply()).toMatchObject({
    results: [{ pull_request: 1 }, { pull_request: 3 }],
    errors: ["Not shown yet."],
  });
  pullRequests.closureOf = closureOf;
  expect(await world.apply()).toMatchObject({ results: [{ pull_request: 2, status: "denied" }], errors: [] });
});
