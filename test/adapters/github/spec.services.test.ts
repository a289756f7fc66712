import { beforeAll, expect, test } from "vitest";
import { routes } from "../../support/github/rest.ts";
import { specCheck } from "../../support/github/spec-check.ts";
import { AGENT, startWorld } from "./world.ts";

const specs = process.env.FLAGWRIGHT_SPECS ?? "";

beforeAll(() => {
  if (!specs) throw new Error("Set FLAGWRIGHT_SPECS to the folder that holds github-rest.json.");
});

test("every route, asked and answered, fits GitHub's description", async () => {
  await using world = await startWorld({ teams: { "acme/payments": ["maria", "tom"] } });
  world.faults.pageSize = 2;
  const forge = world.forge({ teamsToken: world.token("teams[bot]") });
  const { pullRequests, issues } = forge;

  const number = await world.propose({ by: "visitor", fork: true });
  world.review(number, { by: "tom" });
  world.dismiss(number, { by: "maria", reviewer: "tom" });
  world.armAutoMerge(number, { by: "maria" });
  world.queue(number);
  await pullRequests.get(number);
  for (const body of ["one", "two"]) await pullRequests.putCard(number, world.card(number, body), { create: true });
  await forge.landingOf(await world.mergeQueue([number]), await world.line());
  await Promise.all([forge.teamMembers("acme/payments"), forge.canApprove("maria"), forge.canApprove("nobody")]);

  await world.push({ by: AGENT, branch: "two", from: world.start, files: world.change() });
  const opened = await pullRequests.open({ branch: "two", title: "Two", body: "" });
  await expect(pullRequests.open({ branch: "two", title: "Two", body: "" })).rejects.toThrow("422");
  await Promise.all([pullRequests.listOpen(5), pullRequests.fromBranch("two"), pullRequests.recentComments(5)]);
  for (const body of ["one", "two"]) await issues.keep("expiry", { title: "Expired", body });
  await issues.keep("expiry", undefined);
  await pullRequests.close(opened.number);
  await pullRequests.closureOf(opened.number);
  world.deleteFork(number);
  await pullRequests.updatedSince("2020-01-01T00:00:00Z");

  expect(world.routesUsed).toEqual(new Set(routes.map(({ name }) => name)));
});

test("a request that departs from the description fails the test when the server stops", async () => {
  const world = await startWorld();
  const headers = { authorization: `token ${world.token()}` };
  await fetch(`${world.url}/repos/acme/flags/pulls?state=merged&since=today`, { headers });
  await fetch(`${world.url}/repos/acme/flags/issues`, { headers, method: "POST", body: '{"titel":"x"}' });

  const { message } = await world[Symbol.asyncDispose]().catch((error) => error);
  expect(message).toContain("the API version is not pinned");
  expect(message).toContain("state must be equal to one of the allowed values");
  expect(message).toContain("unknown parameter since");
  expect(message).toContain("request must have required property 'title'");
  expect(message).toContain("unknown key titel");
});

test("a reply that departs from the description is found", async () => {
  await using world = await startWorld();
  const pull = world.pullRequest(await world.propose());
  const problemsWith = (body, status = 200) =>
    specCheck(specs)({
      name: "GET /repos/{owner}/{repo}/pulls/{pull_number}",
      headers: { "x-github-api-version": "2022-11-28" },
      params: {},
      query: {},
      body: undefined,
      reply: { status, body },
    });

  expect(problemsWith(pull)).toEqual([]);
  expect(problemsWith({ ...pull, user: { ...pull.user, id: "7" } })).toEqual([
    expect.stringContaining("user/id must be integer"),
  ]);
  expect(problemsWith(pull, 201)).toEqual([expect.stringContaining("undescribed status 201")]);
});
