import { expect, test } from "vitest";
import { AGENT, person, startWorld } from "./world.ts";

const numbersOf = (pulls) => pulls.map(({ number }) => number);

test("a pull request is opened, found by its branch and closed, also on Enterprise Server", async () => {
  await using world = await startWorld();
  const { pullRequests } = world.forge({ apiUrl: `${world.url}/api/v3/`, token: world.token(AGENT) });
  const head = await world.push({ by: AGENT, branch: "flags/one", from: world.start, files: world.change() });
  await world.propose({ by: "visitor", fork: true, branch: "flags/one" });

  const opened = await pullRequests.open({ branch: "flags/one", title: "One", body: "" });
  expect(opened).toEqual({
    number: 2,
    author: { id: AGENT, bot: true },
    state: "open",
    baseBranch: "main",
    headBranch: "flags/one",
    head,
    headRepository: "acme/flags",
    updatedAt: world.time(),
    url: `${world.url}/acme/flags/pull/2`,
  });
  await expect(pullRequests.open({ branch: "flags/one", title: "Again", body: "" })).rejects.toThrow("already exists");
  await pullRequests.close(2);
  expect(await pullRequests.fromBranch("flags/one")).toMatchObject([{ number: 2, state: "closed" }]);
});

test("lists hold what aims at the default branch, and stop when they have enough", async () => {
  await using world = await startWorld();
  for (let count = 0; count < 7; count++) await world.propose();
  await world.push({ by: "tom", branch: "side", from: world.start, files: world.change() });
  world.close(2, { by: "tom" });
  const since = new Date(world.now() + 500).toISOString();
  await world.propose({ base: "side" });
  await world.merge(1, { by: "maria" });
  world.comment(3, { by: "tom", body: "Why?" });
  world.faults.pageSize = 2;
  const { pullRequests } = world.forge();

  expect(await pullRequests.updatedSince(since)).toMatchObject([
    { number: 2, state: "closed" },
    { number: 1, state: "merged" },
    { number: 3, state: "open" },
  ]);
  expect(numbersOf(await pullRequests.listOpen(3))).toEqual([3, 7, 6]);
  expect(world.requests).toHaveLength(4);
});

test("a closure is the last one", async () => {
  await using world = await startWorld();
  const number = await world.propose();
  const { pullRequests } = world.forge();
  await expect(pullRequests.closureOf(number)).rejects.toThrow("who closed");
  world.close(number, { by: AGENT });
  world.reopen(number, { by: AGENT });
  world.close(number, { by: "maria" });

  expect(await pullRequests.closureOf(number)).toEqual(person("maria"));
});

test("only a person with write access can approve", async () => {
  await using world = await startWorld({
    users: { writer: "write", keeper: "maintain", triager: "triage", outsider: "none", Copilot: "write" },
  });
  const forge = world.forge();
  const ids = ["admin", "Writer", "keeper", "triager", "outsider", "Copilot", AGENT, "nobody", "a@example.com"];
  const answers = await Promise.all(ids.map((id) => forge.canApprove(id)));

  expect(ids.filter((_, index) => answers[index])).toEqual(["admin", "Writer", "keeper"]);
  await expect(world.forge({ repository: "acme/other" }).canApprove("writer")).rejects.toThrow("404");
});

test("teams include child teams, and a token that cannot read them is told what it lacks", async () => {
  await using world = await startWorld({ teams: { "acme/cards": ["tom", "ines"] } });
  world.setTeam("acme/payments", ["maria"], { children: ["acme/cards"] });
  world.faults.pageSize = 2;

  const forge = world.forge({ teamsToken: world.token("teams[bot]") });
  expect(await forge.teamMembers("acme/payments")).toEqual(["maria", "tom", "ines"]);
  await expect(world.forge().teamMembers("acme/payments")).rejects.toThrow(/acme\/payments.*Members: read/);
});

test("with the least permissions, a check takes 8 requests, an apply 8 and an idle run 1", async () => {
  await using world = await startWorld();
  world.limitToken({ contents: "read", "pull-requests": "write" });
  const number = await world.propose();
  world.review(number, { by: "maria" });

  const check = world.forge();
  await check.pullRequests.actsOn(await check.pullRequests.get(number));
  await Promise.all([check.canApprove("maria"), check.canApprove("Maria"), check.pullRequests.listOpen(20)]);
  await check.pullRequests.putCard(number, world.card(number, "card"), { create: true });
  expect(world.requests.splice(0)).toHaveLength(8);

  const apply = world.forge();
  await apply.landingOf(await world.merge(number, { by: "maria" }), await world.line());
  await apply.canApprove("maria");
  await apply.pullRequests.comment(number, "Applied");
  await Promise.all([apply.pullRequests.updatedSince(world.time()), apply.pullRequests.listOpen(20)]);
  expect(world.requests.splice(0)).toHaveLength(8);

  await world.forge().pullRequests.updatedSince(world.time());
  expect(world.requests).toHaveLength(1);
  await expect(apply.issues.keep("expiry", undefined)).rejects.toThrow("`issues: write`");
});
