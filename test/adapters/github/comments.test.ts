import { expect, test } from "vitest";
import { AGENT, startWorld } from "./world.ts";

const create = { create: true };

test("the card is one comment, found by marker and author on any page", async () => {
  await using world = await startWorld();
  world.faults.pageSize = 2;
  const number = await world.propose();
  const { pullRequests } = world.forge();
  for (const by of [AGENT, "tom"]) world.comment(number, { by, body: "<!-- flagwright:plan -->\nforged" });
  await pullRequests.comment(number, "A result that quotes <!-- flagwright:plan -->");
  const others = world.comments(number);

  await pullRequests.putCard(number, world.card(number, "first"), create);
  const second = world.card(number, "second");
  await pullRequests.putCard(number, second, create);

  const body = `<!-- flagwright:plan -->\n<!-- head ${second.head} read ${second.readAt} -->\nsecond`;
  expect(world.comments(number)).toMatchObject([...others, { author: "github-actions[bot]", body }]);
});

test("an older run never replaces a newer card", async () => {
  await using world = await startWorld();
  const number = await world.propose();
  const { pullRequests } = world.forge();
  const ofOldHead = world.card(number, "old head", world.now() + 60_000);
  await world.pushTo(number, { by: AGENT, files: world.change() });

  await pullRequests.putCard(number, world.card(number, "newest"), create);
  await pullRequests.putCard(number, world.card(number, "read earlier", world.now() - 1), create);
  await pullRequests.putCard(number, ofOldHead, create);

  expect(world.comments(number)).toMatchObject([{ body: expect.stringMatching(/newest$/) }]);
});

test("a stamp from the future does not keep a card in place", async () => {
  await using world = await startWorld();
  const number = await world.propose();
  const { pullRequests } = world.forge();
  await pullRequests.putCard(number, world.card(number, "edited", Date.UTC(2999, 0)), create);
  await pullRequests.putCard(number, world.card(number, "true"), create);

  expect(world.comments(number)).toMatchObject([{ body: expect.stringMatching(/true$/) }]);
});

test("without create, only a card that is there is edited", async () => {
  await using world = await startWorld();
  const number = await world.propose();
  const { pullRequests } = world.forge({ token: world.token("flags[bot]"), self: "flags[bot]" });

  await pullRequests.putCard(number, world.card(number, "none"), { create: false });
  expect(world.comments()).toEqual([]);
  await pullRequests.putCard(number, world.card(number, "fresh"), create);
  await pullRequests.putCard(number, world.card(number, "stale"), { create: false });
  expect(world.comments()).toMatchObject([{ body: expect.stringMatching(/stale$/) }]);
});

test("recent comments are ours only, newest first", async () => {
  await using world = await startWorld();
  world.faults.pageSize = 2;
  const { pullRequests } = world.forge();
  for (const body of ["one", "two", "three"]) {
    const number = await world.propose();
    await pullRequests.comment(number, body);
    world.comment(number, { by: AGENT, body: "forged" });
  }

  expect(await pullRequests.recentComments(2)).toEqual(["three", "two"]);
});

test("a topic has one issue of ours: opened, edited, left alone, closed", async () => {
  await using world = await startWorld();
  const { issues } = world.forge();
  world.openIssue({ by: "tom", title: "Forged", body: "<!-- flagwright:issue expiry -->" });
  await issues.keep("drift", { title: "Drift", body: "one flag" });

  const url = await issues.keep("expiry", { title: "1 expired", body: "a" });
  expect(await issues.keep("expiry", { title: "2 expired", body: "a, b" })).toBe(url);
  world.requests.splice(0);
  expect(await issues.keep("expiry", { title: "2 expired", body: "a, b" })).toBe(url);
  expect(world.requests).toMatchObject([{ method: "GET" }]);
  expect(await issues.keep("expiry", undefined)).toBeUndefined();

  expect(world.issues()).toMatchObject([
    { title: "Forged", state: "open" },
    { title: "Drift", state: "open" },
    { title: "2 expired", state: "closed", body: expect.stringMatching(/a, b$/) },
  ]);
});
