import { expect, test } from "vitest";
import { AGENT, person, startWorld } from "./world.ts";

test.for(["merge", "squash", "rebase"] as const)("under auto-merge by %s the act is the arming", async (method) => {
  await using world = await startWorld();
  const number = await world.propose();
  world.armAutoMerge(number, { by: "maria", method });
  const at = world.time();
  await world.pushTo(number, { by: AGENT, files: world.change() });
  const lastPushAt = world.time();

  expect(await world.landingOf(await world.merge(number, { method }))).toMatchObject({
    acts: [{ kind: "auto_merge", by: person("maria"), at }],
    lastPushAt,
  });
});

test("when auto-merge queues the pull request, the act is still the arming", async () => {
  await using world = await startWorld();
  const number = await world.propose();
  world.armAutoMerge(number, { by: "maria" });
  const at = world.time();
  await world.pushTo(number, { by: AGENT, files: world.change() });
  world.queue(number);

  const { acts } = await world.landingOf(await world.mergeQueue([number]));
  expect(acts).toEqual([{ kind: "auto_merge", by: person("maria"), at }]);
});

test("the last queueing is the act, even if the queue's bot is named as the merger", async () => {
  await using world = await startWorld();
  const number = await world.propose();
  world.queue(number, { by: "maria" });
  world.dequeue(number);
  world.queue(number, { by: "tom" });
  const at = world.time();

  const { acts } = await world.landingOf(await world.mergeQueue([number], { mergedBy: "github-merge-queue[bot]" }));
  expect(acts).toEqual([{ kind: "merge_queue", by: person("tom"), at }]);
});

test.for(["maria", AGENT])("a cancelled arming is not behind a later merge by %s", async (by) => {
  await using world = await startWorld();
  const number = await world.propose();
  world.armAutoMerge(number, { by: "maria" });
  world.disarmAutoMerge(number, { by: "maria" });

  const { acts } = await world.landingOf(await world.merge(number, { by }));
  expect(acts).toMatchObject([{ kind: "merge", by: { id: by } }]);
});

test("an arming that ends a second before its own merge is still the act", async () => {
  await using world = await startWorld();
  const number = await world.propose();
  world.armAutoMerge(number, { by: "maria" });
  world.faults.sameSecond = true;
  world.disarmAutoMerge(number, { by: "maria" });
  world.faults.sameSecond = false;

  const { acts } = await world.landingOf(await world.merge(number, { by: "maria" }));
  expect(acts).toMatchObject([{ kind: "auto_merge" }]);
});

test("someone who merges by hand while another's auto-merge waits is the merger", async () => {
  await using world = await startWorld();
  const number = await world.propose();
  world.armAutoMerge(number, { by: "maria" });

  const { acts } = await world.landingOf(await world.merge(number, { by: "tom" }));
  expect(acts).toMatchObject([{ kind: "merge", by: person("tom") }]);
});

test("an auto-merge whose arming is missing from the timeline is not taken for a direct merge", async () => {
  await using world = await startWorld();
  const number = await world.propose();
  world.faults.timelineLags = true;
  world.armAutoMerge(number, { by: "maria" });
  world.faults.timelineLags = false;
  const tip = await world.merge(number);
  world.faults.timelineLags = true;

  await expect(world.landingOf(tip)).rejects.toThrow("who merged pull request 1");
});

test("a review sent after the merge is no act", async () => {
  await using world = await startWorld();
  const number = await world.propose();
  const tip = await world.merge(number, { by: "tom" });
  world.review(number, { by: "maria" });

  expect((await world.landingOf(tip)).acts).toMatchObject([{ kind: "merge" }]);
});
