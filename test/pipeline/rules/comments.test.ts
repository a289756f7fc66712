import { expect, test } from "vitest";
import { create, rollOut, turn } from "../../support/envelopes.ts";
import { startMemoryWorld } from "../../support/memory/world.ts";

test("a merged or closed pull request gets one result comment, and one that is open or pending gets none", async () => {
  const world = await startMemoryWorld({ flags: { pay: {} } });
  const { forge } = world;
  forge.comments.splice(0);
  const [merged, denied, withdrawn] = [[create("staging/a"), create("staging/b")], create("c"), create("d")].map(
    (each) => world.open(each),
  );
  world.open(turn("nothing", false));
  world.merge(merged!);
  forge.close(denied!, "maria");
  forge.close(withdrawn!, "release-agent[bot]");
  world.merge(world.open(create("outside/production/far")));
  world.provider.read = () => Promise.reject(new Error("It is down."));

  expect((await world.apply()).results.map(({ status }) => status).sort()).toEqual([
    "applied",
    "applied",
    "denied",
    "pending",
    "rejected",
    "withdrawn",
  ]);
  expect(forge.comments.map(({ number }) => number)).toEqual([merged, denied, withdrawn]);
});

test("a comment that cannot be posted fails the run, and the result stands", async () => {
  const world = await startMemoryWorld();
  world.forge.port.pullRequests!.comment = () => Promise.reject(new Error("No permission."));
  world.merge(world.open(create("pay")));

  expect(await world.apply()).toMatchObject({
    results: [{ status: "applied" }],
    errors: ["The result is in the ledger, but not on pull request 1: No permission."],
  });
});

test("a write refreshes up to 10 cards of its flag and of those that depend on it, and creates none", async () => {
  const world = await startMemoryWorld({ flags: { pay: {}, top: { prerequisites: ["pay"] }, other: {} } });
  const { cards } = world.forge;
  const withCard = (name: string, to = 10) => {
    const number = world.open(rollOut(name, 5, to));
    cards.set(number, "As it was");
    return number;
  };
  const refreshed = () => [...cards].filter(([, body]) => body !== "As it was").map(([number]) => number);
  const same = Array.from({ length: 9 }, (_, index) => withCard("pay", 11 + index));
  const dependent = withCard("top");
  withCard("other");
  world.open(rollOut("pay", 5, 30));

  await world.land(rollOut("pay", 6, 10));
  expect(refreshed()).toEqual([]);
  await world.land(turn("pay", false));
  expect(refreshed()).toEqual([...same.slice(1), dependent]);
});
