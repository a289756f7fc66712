import { expect, test } from "vitest";
import { CannotTell } from "../../../src/domain/cannot-tell.ts";
import { AGENT, person, startWorld } from "./world.ts";

test.for([
  ["merge", 1],
  ["squash", 1],
  ["rebase", 3],
] as const)("a pull request landed by %s is one landing, whichever commit is asked about", async ([method, count]) => {
  await using world = await startWorld();
  const number = await world.propose({ commits: [world.change(), world.change(), world.change()] });
  const base = await world.push({ by: "tom", files: world.change() });
  const head = await world.merge(number, { by: "maria", method });
  const at = world.time();
  await world.push({ by: "tom", files: world.change() });

  const [forge, line] = [world.forge(), await world.line()];
  const landings = await Promise.all(line.slice(1, -1).map(({ id }) => forge.landingOf(id, line)));

  const author = { id: AGENT, bot: true };
  const acts = [{ kind: "merge", by: person("maria"), at }];
  expect(landings).toEqual(Array(count).fill({ via: "pull_request", pullRequest: number, base, head, author, acts }));
  expect(world.requests).toHaveLength(3);
});

test.for(["merge", "squash", "rebase"] as const)(
  "a queue's batch by %s splits into its pull requests",
  async (method) => {
    await using world = await startWorld();
    const numbers = [];
    for (const by of ["maria", "tom", "ines"]) {
      numbers.push(await world.propose({ commits: [world.change(), world.change()] }));
      world.queue(numbers.at(-1), { by });
    }
    const tip = await world.mergeQueue(numbers, { method });

    const [forge, line] = [world.forge(), await world.line()];
    const landings = [...new Set(await Promise.all(line.map(({ id }) => forge.landingOf(id, line))))];

    const heads = numbers.map((number) => world.pullRequest(number).merge_commit_sha);
    expect(landings).toMatchObject([
      { pullRequest: 1, base: world.start, head: heads[0], acts: [{ kind: "merge_queue", by: person("maria") }] },
      { pullRequest: 2, base: heads[0], head: heads[1], acts: [{ kind: "merge_queue", by: person("tom") }] },
      { pullRequest: 3, base: heads[1], head: tip, acts: [{ kind: "merge_queue", by: person("ines") }] },
    ]);
  },
);

test("a direct push is one landing by its pusher, with no acts", async () => {
  await using world = await startWorld();
  const head = await world.push({ by: "tom", commits: [world.change(), world.change()] });
  const [first] = await world.line();

  const landing = { via: "push", base: world.start, head, author: person("tom"), acts: [] };
  expect(await world.landingOf(first.id)).toEqual(landing);
});

test("the first commit of a repository has no base", async () => {
  await using world = await startWorld();
  const root = { id: world.start, parents: [], author: "", committer: "", committedAt: "" };

  expect(await world.forge().landingOf(root.id, [root])).toMatchObject({ via: "push", base: null, head: root.id });
});

test("a forced push owns only the commits that it brought", async () => {
  await using world = await startWorld();
  const merged = await world.merge(await world.propose(), { by: "maria" });
  await world.push({ by: "tom", files: world.change() });
  const forced = await world.push({ by: "ines", from: merged, files: world.change() });

  expect(await world.landingOf(merged)).toMatchObject({ via: "pull_request", head: merged });
  expect(await world.landingOf(forced)).toMatchObject({ via: "push", base: merged, author: person("ines") });
});

test("an approved pull request that is merged by a push gives no acts", async () => {
  await using world = await startWorld();
  const number = await world.propose();
  world.review(number, { by: "maria" });
  const tip = await world.mergeIndirectly(number, { by: "maria" });

  expect(world.pullRequest(number).merged).toBe(true);
  expect(await world.landingOf(tip)).toMatchObject({ via: "push", acts: [] });
});

test("a pull request carried in by another lends it no approval", async () => {
  await using world = await startWorld();
  const inner = await world.propose();
  world.review(inner, { by: "maria" });
  const outer = await world.propose({ from: world.pullRequest(inner).head.sha });
  const tip = await world.merge(outer, { by: "tom" });

  expect(world.pullRequest(inner).merged).toBe(true);
  expect(await world.landingOf(tip)).toMatchObject({ pullRequest: outer, acts: [{ by: person("tom") }] });
});

test("two pull requests with the same head cannot be told apart", async () => {
  await using world = await startWorld();
  const number = await world.propose();
  await world.openPullRequest({ by: "tom", from: world.pullRequest(number).head.sha });

  await expect(world.landingOf(await world.merge(number, { by: "maria" }))).rejects.toThrow("1 and 2 each claim");
});

test.for(["commitLookupLags", "activityLags", "timelineLags"])("while %s, a merge is undecided", async (fault) => {
  await using world = await startWorld();
  const number = await world.propose();
  world.faults[fault] = true;
  const tip = await world.merge(number, { by: "maria" });

  await expect(world.landingOf(tip)).rejects.toThrow(CannotTell);
  world.faults[fault] = false;
  expect(await world.landingOf(tip)).toMatchObject({ via: "pull_request", pullRequest: number });
});

test("the activity log is read only as far as needed, and each page once", async () => {
  await using world = await startWorld();
  for (let count = 0; count < 8; count++) await world.push({ by: "tom", files: world.change() });
  world.faults.pageSize = 2;
  const [forge, line] = [world.forge(), await world.line()];

  await Promise.all(line.slice(-3).map(({ id }) => forge.landingOf(id, line)));
  expect(world.requests).toHaveLength(2);
  await forge.landingOf(line[0].id, line);
  expect(world.requests).toHaveLength(4);
});

test("a run sees a merge that lands after it first read the log", async () => {
  await using world = await startWorld();
  const forge = world.forge();
  await forge.landingOf(await world.push({ by: "tom", files: world.change() }), await world.line());
  const tip = await world.merge(await world.propose(), { by: "maria" });

  expect(await forge.landingOf(tip, await world.line())).toMatchObject({ via: "pull_request" });
});
