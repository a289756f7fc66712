import { expect, test } from "vitest";
import { rollOut, turn } from "../support/envelopes.ts";
import { AGENT, codesOf, POLICY, startWorld, type World } from "../support/world.ts";

const start = (forge: "git" | "github") => startWorld({ forge, owners: ["maria", "tom"], flags: { express_pay: {} } });
const asTom = (world: World) => ({
  env: { GITHUB_TOKEN: world.github.token("tom"), FLAGWRIGHT_REPOSITORY: world.github.gitUrl },
});
const inSession = (session: string) => rollOut("express_pay", 5, 25, "1", { agent: { session } });
const statesOf = (world: World, numbers: number[]) => numbers.map((number) => world.github.pullRequest(number).state);

test("revoking a proposer closes its proposals at once, and the merged policy stops what it had merged", async () => {
  await using world = await start("github");
  const [one, two] = [await world.open(inSession("a")), await world.open({ [POLICY]: "forge: git\n" })];
  const [code, others] = [await world.open({ "src/app.ts": "\n" }), await world.open(inSession("a"), { by: "maria" })];
  await world.merge(await world.open(turn("express_pay", false)));
  const argv = ["revoke", "--proposer", "release-agent", "--reason", "@everyone it loops"];

  const done = await world.json(argv, asTom(world));
  expect(done).toMatchObject({
    exit: 0,
    revoked: { proposers: [AGENT] },
    unknown_proposers: [],
    policy: { status: "proposed" },
  });
  expect(done.warning).toBeUndefined();
  expect(statesOf(world, [one, two, code, others])).toEqual(["closed", "closed", "open", "open"]);
  expect(world.github.comments(one).at(-1)?.body).toContain("```text\n@everyone it loops\n```");
  expect(await world.origin("diff", "--numstat", "main", done.policy.branch)).toContain(`1\t1\t${POLICY}`);
  expect(await world.json(argv, asTom(world))).toMatchObject({ exit: 0, closed: [], policy: done.policy });

  expect(await world.check(done.policy)).toMatchObject({ exit: 0 });
  await world.merge(done.policy);
  const { results } = await world.apply();
  expect(results.map((result: any) => [result.status, codesOf(result)[0]])).toContainEqual(["rejected", "revoked"]);
  expect(results).toContainEqual(expect.objectContaining({ status: "denied", pull_request: one }));
  expect(await world.get("express_pay")).toMatchObject({ value: true, revision: "1" });
  expect(await world.json(argv, asTom(world))).toMatchObject({ exit: 0, policy: { status: "in_force" } });
});

test("revoking a session or a request closes only theirs, on any page, and says what that does not bind", async () => {
  await using world = await start("github");
  const named = inSession("b");
  const numbers = [await world.open(inSession("A")), await world.open(named), await world.open(inSession("b"))];
  world.github.faults.pageSize = 1;

  const { exit, stdout } = await world.run(`revoke --session a --request ${named.request_id}`, asTom(world));
  expect(exit).toBe(0);
  expect(statesOf(world, numbers)).toEqual(["closed", "closed", "open"]);
  expect(stdout).toMatch(/Closed 2 pull requests[^]*Not yet in force[^]*Only revoking the proposer binds/);
});

test("a pull request that cannot be closed is named, and stops neither the others nor the policy change", async () => {
  await using world = await start("github");
  const numbers = [await world.open(inSession("a")), await world.open(inSession("a"))];
  world.github.faults.failures.push({ on: new RegExp(`^PATCH .*/pulls/${numbers[0]}$`), answer: 403 });

  expect(await world.json("revoke --proposer agent", asTom(world))).toMatchObject({
    exit: 2,
    policy: { status: "proposed" },
    errors: [expect.stringContaining(`Pull request ${numbers[0]} is still open`)],
  });
  expect(statesOf(world, numbers)).toEqual(["open", "closed"]);
});

test("with plain git it gives the branch to merge, after which a new session's proposal is not the revoked one", async () => {
  await using world = await start("git");
  const first = await world.propose("express_pay", "--off");
  const { stdout } = await world.run("revoke --session run-1 --proposer nobody");
  expect(stdout).toContain("The policy lists no proposer nobody");
  expect(await world.git("status", "--porcelain", "policies")).toBe("");
  await world.git(.../git (merge .*)/.exec(stdout)![1]!.split(" "));

  expect(codesOf(await world.propose("express_pay", "--off"))).toEqual(["revoked"]);
  const second = await world.propose("express_pay", "--off", "--session", "run-2");
  expect(second.request_id).not.toBe(first.request_id);
  expect(await world.accept(second)).toMatchObject({ status: "applied" });
  expect(await world.run("revoke")).toMatchObject({ exit: 2, stderr: expect.stringContaining("--proposer") });
  expect(await world.run(`revoke --session ghp_${"a".repeat(36)}`)).toMatchObject({ exit: 2 });
});
