import { expect, test } from "vitest";
import { AGENT, person, startWorld } from "./world.ts";

test("each person's last verdict stands, across pages", async () => {
  await using world = await startWorld();
  world.faults.pageSize = 3;
  const number = await world.propose();
  for (const by of ["commenter", "objector", "dismissed"]) world.review(number, { by });
  world.review(number, { by: "convinced", verdict: "changes_requested" });
  world.review(number, { by: "commenter", verdict: "commented" });
  world.review(number, { by: "objector", verdict: "changes_requested" });
  world.dismiss(number, { by: "admin", reviewer: "dismissed" });
  world.review(number, { by: "convinced" });
  world.review(number, { by: "Copilot" });

  const { acts } = await world.actsOn(number);
  expect(acts.map(({ by }) => by)).toEqual([person("commenter"), person("convinced"), { id: "Copilot", bot: true }]);
});

test("a review whose commit moved to the new head still dates from before the push", async () => {
  await using world = await startWorld();
  world.faults.reviewCommitMoves = true;
  const number = await world.propose();
  world.review(number, { by: "maria" });
  const at = world.time();
  await world.pushTo(number, { by: AGENT, files: world.change() });

  expect(await world.actsOn(number)).toEqual({
    acts: [{ kind: "review", by: person("maria"), at }],
    lastPushAt: world.time(),
  });
});

test("a review sent after a push, from a page that showed the old commit, is no act", async () => {
  await using world = await startWorld();
  const number = await world.propose();
  const commit = world.pullRequest(number).head.sha;
  await world.pushTo(number, { by: AGENT, files: world.change() });
  world.review(number, { by: "maria", commit });

  expect((await world.actsOn(number)).acts).toEqual([]);
});

test("whoever asked Copilot for the pull request is not its reviewer", async () => {
  await using world = await startWorld();
  const copilots = await world.propose({ by: "Copilot", requester: "maria" });
  const reviewedByCopilot = await world.propose({ requester: "maria" });
  for (const number of [copilots, reviewedByCopilot]) for (const by of ["maria", "tom"]) world.review(number, { by });

  expect((await world.actsOn(copilots)).acts).toMatchObject([{ by: person("tom") }]);
  expect((await world.actsOn(reviewedByCopilot)).acts).toHaveLength(2);
});

test("a new base counts as a push", async () => {
  await using world = await startWorld();
  await world.push({ by: AGENT, branch: "side", from: world.start, files: world.change() });
  const number = await world.propose({ base: "side" });
  world.review(number, { by: "maria" });
  world.retarget(number, { by: AGENT });

  expect((await world.actsOn(number)).lastPushAt).toBe(world.time());
});

async function approvedAfterPush(world, options = {}) {
  const number = await world.propose(options);
  await world.pushTo(number, { by: AGENT, files: world.change() });
  const lastPushAt = world.time();
  world.review(number, { by: "maria" });
  return { number, lastPushAt, tip: await world.merge(number, { by: "tom" }) };
}

test.for([false, true])("the last push outlives the branch and its name (filter forgets it: %s)", async (forgets) => {
  await using world = await startWorld();
  world.faults.deletedBranchHasNoActivity = forgets;
  const { number, lastPushAt, tip } = await approvedAfterPush(world);
  await world.pushTo(number, { by: AGENT, files: world.change() });
  await world.deleteBranch(number, { by: "tom" });

  expect(await world.landingOf(tip)).toMatchObject({ lastPushAt, acts: [{ kind: "merge" }, { kind: "review" }] });
});

test("the last push to a fork is known while the fork can be read", async () => {
  await using world = await startWorld();
  const { number, lastPushAt, tip } = await approvedAfterPush(world, { by: "visitor", fork: true });
  expect(await world.landingOf(tip)).toMatchObject({ lastPushAt });

  world.faults.forksHidden = true;
  expect(await world.landingOf(tip)).not.toHaveProperty("lastPushAt");
  world.faults.forksHidden = false;
  world.deleteFork(number);
  expect(await world.landingOf(tip)).not.toHaveProperty("lastPushAt");
});

test("an earlier push is never taken for the last while the log is behind", async () => {
  await using world = await startWorld();
  const number = await world.propose();
  world.armAutoMerge(number, { by: "maria" });
  world.faults.activityLags = true;
  await world.pushTo(number, { by: AGENT, files: world.change() });
  world.faults.activityLags = false;
  const tip = await world.merge(number);
  world.faults.activityLags = true;

  await expect(world.landingOf(tip)).rejects.toThrow("does not show the last push");
  expect(await world.landingOf(tip, { clock: () => world.now() + 3_600_000 })).not.toHaveProperty("lastPushAt");
});

test("a branch whose only push is not shown yet is waited for too", async () => {
  await using world = await startWorld();
  world.faults.activityLags = true;
  const number = await world.propose();
  world.armAutoMerge(number, { by: "maria" });
  world.faults.activityLags = false;
  const tip = await world.merge(number);
  world.faults.activityLags = true;

  await expect(world.landingOf(tip)).rejects.toThrow("does not show the last push");
});
