import { describe, expect, test } from "vitest";
import { create, filesOf, pathOf, rollOut, turn } from "../support/envelopes.ts";
import { AGENT, codesOf, startWorld, type World } from "../support/world.ts";

const start = (more = {}) => startWorld({ forge: "github", owners: ["maria", "tom"], ...more });
const only = async (world: World, env = {}) => {
  const { results } = await world.apply(env);
  expect(results).toHaveLength(1);
  return results[0];
};
const nothingWritten = async (world: World) =>
  expect(await world.origin("ls-tree", "flagwright/ledger", "state")).toBe("");

describe("merges", () => {
  test("by merge commit, squash and rebase are all drained by one run, in order, and each gets its comment", async () => {
    await using world = await start();
    const changes = [create("a"), create("b", { prerequisites: ["a"] }), create("c", { prerequisites: ["b"] })];
    const numbers = [];
    for (const [index, method] of ["merge", "squash", "rebase"].entries()) {
      // The first commit's envelope is not the one that is merged.
      const commits = [
        filesOf({ ...changes[index], reason: "A draft" }),
        { [`notes-${index}.md`]: "Notes" },
        filesOf(changes[index]),
      ];
      numbers.push(await world.github.openPullRequest({ by: AGENT, commits }));
      await world.merge(numbers.at(-1), { method });
    }
    const { exit, results } = await world.apply();

    expect([exit, results]).toMatchObject([0, numbers.map((pull_request) => ({ status: "applied", pull_request }))]);
    expect((await world.entries()).slice(1).map(({ envelope }) => envelope)).toEqual(changes);
    expect(world.github.comments().map(({ number, body }) => [number, body.includes("Applied and read back")])).toEqual(
      numbers.map((number) => [number, true]),
    );
  });

  test("by rebase take their owners from before the first commit", async () => {
    await using world = await start();
    const commits = [{ ".github/CODEOWNERS": "* @sam\n" }, filesOf(create("a"))];
    await world.merge(await world.github.openPullRequest({ by: AGENT, commits }), { by: "sam", method: "rebase" });

    expect(codesOf(await only(world))).toEqual(["touches-guarded", "not-approved"]);
    await nothingWritten(world);
  });

  test("that are only indirect approve nothing", async () => {
    await using world = await start();
    const number = await world.open(create("a"));
    world.github.review(number, { by: "tom" });
    await world.github.mergeIndirectly(number, { by: "maria" });

    expect(codesOf(await only(world))).toEqual(["direct-push"]);
    await nothingWritten(world);
  });

  test("that GitHub cannot trace yet stay pending, and after a day need review", async () => {
    await using world = await start();
    world.github.faults.commitLookupLags = true;
    await world.merge(await world.open(create("a")));

    expect(await world.apply()).toMatchObject({
      exit: 2,
      results: [{ status: "pending", findings: [{ code: "could-not-tell" }] }],
    });
    world.advance("25h");
    expect(await only(world)).toMatchObject({ status: "needs_review", findings: [{ code: "untraced" }] });
    await nothingWritten(world);
  });

  test("from a fork count, and a merge queue credits whoever queued", async () => {
    await using world = await start();
    const [forked, queued] = [await world.open(create("a"), { fork: true }), await world.open(create("b"))];
    expect(await world.check(forked)).toMatchObject({ exit: 0 });
    world.github.queue(forked, { by: "tom" });
    world.github.queue(queued, { by: "sam" });
    await world.github.mergeQueue([forked, queued], { method: "squash" });

    expect((await world.apply()).results).toMatchObject([
      { status: "applied", authorization: { approvals: [{ by: "tom", act: "merge_queue" }] } },
      { status: "rejected" },
    ]);
  });
});

describe("what was approved is what is written", () => {
  test("an owner arms auto-merge at 5%, the agent pushes 100%, and it fires", async () => {
    await using world = await start();
    const change = create("a");
    const number = await world.open(change);
    world.github.armAutoMerge(number, { by: "maria" });
    await world.github.pushTo(number, {
      by: AGENT,
      files: filesOf({ ...change, requested: { ...change.requested, percentage: 100 } }),
    });
    await world.github.merge(number);

    expect(await only(world)).toMatchObject({
      status: "rejected",
      findings: [{ message: expect.stringContaining("before the last push") }],
    });
    await nothingWritten(world);
  });

  test("a review from before the last push does not count, though its commit_id is the head", async () => {
    await using world = await start();
    world.github.faults.reviewCommitMoves = true;
    const change = create("a");
    const number = await world.open(change);
    world.github.review(number, { by: "maria" });
    await world.github.pushTo(number, {
      by: AGENT,
      files: { [pathOf(change)]: JSON.stringify({ ...change, reason: "Other" }) },
    });
    await world.merge(number, { by: "sam" });

    expect(codesOf(await only(world))).toEqual(["not-approved"]);
    await nothingWritten(world);
  });
});

describe("reviews", () => {
  test("an owner's approval counts whoever merges, and the ledger says who, when and under which policy", async () => {
    await using world = await start();
    const number = await world.open(create("a"));
    world.github.review(number, { by: "tom" });
    const reviewedAt = world.now();
    expect(await world.card(number)).toContain("Approved by `tom`.** Any merge now");
    await world.merge(number, { by: AGENT });
    const { status, authorization } = await only(world);

    expect([status, authorization]).toMatchObject([
      "applied",
      {
        approver: "tom",
        approvals: [{ act: "review" }],
        policy_digest: expect.stringMatching(/^sha256:[0-9a-f]{64}$/),
      },
    ]);
    expect(Date.parse(authorization.approved_at)).toBe(reviewedAt);
  });

  test.each([
    ["dismissed", (world: World, number: number) => world.github.dismiss(number, { by: "sam", reviewer: "tom" })],
    [
      "followed by a request for changes",
      (world: World, number: number) => world.github.review(number, { by: "tom", verdict: "changes_requested" }),
    ],
    ["by an owner without write access", (world: World) => world.github.setPermission("tom", "read")],
  ])("one that is %s does not", async (_, spoil) => {
    await using world = await start();
    const number = await world.open(create("a"));
    world.github.review(number, { by: "tom" });
    spoil(world, number);
    await world.merge(number, { by: "sam" });

    expect(codesOf(await only(world))).toEqual(["not-approved"]);
    await nothingWritten(world);
  });

  test("an approval that is not applied within a day lapses, unless policy gives it longer", async () => {
    await using world = await start();
    await world.merge(await world.open(create("a")));
    world.advance("25h");

    expect(await only(world)).toMatchObject({ status: "needs_review", findings: [{ code: "approval-lapsed" }] });
    await nothingWritten(world);
    await world.editPolicy((policy) => (policy.approval.lapse_after = "2d"));
    await world.merge(await world.open(create("a")));
    world.advance("25h");
    expect(await only(world)).toMatchObject({ status: "applied" });
  });
});

describe("several approvers", () => {
  test("a permission flag needs two owners where there are two, and the card says whose act is missing", async () => {
    await using world = await start();
    expect(codesOf(await world.land(create("admin", { kind: "permission" })))).toEqual(["not-approved"]);
    await nothingWritten(world);

    const number = await world.open(create("admin", { kind: "permission" }));
    expect(await world.card(number)).toContain("Approvals still needed: 2 from `maria` or `tom`");
    world.github.review(number, { by: "maria" });
    expect(await world.card(number)).toContain("A merge by `tom` approves this");
    await world.merge(number, { by: "tom" });
    expect(await only(world)).toMatchObject({
      status: "applied",
      authorization: { approvals: [{ by: "maria" }, { by: "tom" }] },
    });
  });

  test("one person's review and merge are one approval, and a lone owner is enough", async () => {
    await using world = await start();
    const number = await world.open(create("admin", { kind: "permission" }));
    world.github.review(number, { by: "maria" });
    await world.merge(number);
    expect(codesOf(await only(world))).toEqual(["not-approved"]);

    await world.push({ ".github/CODEOWNERS": "* @maria\n" });
    expect(await world.land(create("admin", { kind: "permission" }))).toMatchObject({ status: "applied" });
  });

  test("a named approver is needed beside an owner", async () => {
    await using world = await start({
      policy(policy: any) {
        policy.teams = { "acme/security": ["ana"] };
        policy.rules.push({ when: { tag: "auth" }, approvers: ["@acme/security"] });
      },
    });
    expect(codesOf(await world.land(create("login", { tags: ["auth"] })))).toEqual(["not-approved"]);

    const number = await world.open(create("login", { tags: ["auth"] }));
    world.github.review(number, { by: "ana" });
    await world.merge(number);
    expect(await only(world)).toMatchObject({ status: "applied" });
  });
});

describe("owners", () => {
  test("a child team's member counts, and a token that cannot read teams leaves the change pending", async () => {
    await using world = await start({ owners: ["acme/payments"] });
    world.github.setTeam("acme/oncall", ["ana"]);
    world.github.setTeam("acme/payments", ["maria"], { children: ["acme/oncall"] });
    const number = await world.open(create("a"));
    expect(await world.check(number)).toMatchObject({ exit: 2, ok: false });
    await world.merge(number, { by: "ana" });

    expect(await world.apply()).toMatchObject({
      exit: 2,
      results: [{ status: "pending", findings: [{ message: expect.stringContaining("Members") }] }],
    });
    await nothingWritten(world);
    expect(await only(world, { FLAGWRIGHT_TEAMS_TOKEN: world.github.token("admin") })).toMatchObject({
      status: "applied",
      authorization: { approver: "ana" },
    });
  });

  test("the check fails if nobody could approve, and allow_self is said on the card and in the ledger", async () => {
    await using world = await start({ owners: ["maria"] });
    const number = await world.open(create("a"), { by: "maria" });
    expect(codesOf(await world.check(number))).toEqual(["nobody-can-approve"]);

    await world.editPolicy((policy) => (policy.approval.allow_self = true));
    expect(await world.card(number)).toContain("self-approved");
    await world.merge(number);
    expect(await only(world)).toMatchObject({ status: "applied", authorization: { self_approved: true } });

    const other = await world.open(create("b"));
    await world.push({ ".github/CODEOWNERS": "/docs/ @maria\n" });
    expect(codesOf(await world.check(other))).toEqual(["no-owner"]);
    await world.push({ ".github/CODEOWNERS": "* maria@example.com\n" });
    expect(codesOf(await world.check(other))).toEqual(["nobody-can-approve"]);
  });
});

describe("pull requests that are not merged", () => {
  test("closed by someone else is denied, by its proposer withdrawn, and neither uses up the id", async () => {
    await using world = await start();
    const [denied, withdrawn] = [create("a"), create("b")];
    const number = await world.open(denied);
    world.github.close(number, { by: "maria" });
    world.github.close(await world.open(withdrawn), { by: AGENT });

    expect((await world.apply()).results).toMatchObject([{ status: "denied", final: false }, { status: "withdrawn" }]);
    await nothingWritten(world);
    expect(await world.json(`status ${denied.request_id}`)).toMatchObject({ exit: 1, status: "denied" });
    expect(world.github.comments(number)).toMatchObject([{ body: expect.stringContaining("Denied") }]);
    expect((await world.apply()).results).toEqual([]);

    world.github.reopen(number, { by: "maria" });
    await world.merge(number);
    expect(await only(world)).toMatchObject({ request_id: denied.request_id, status: "applied" });
  });

  test("a known proposer's refusal is recorded once a digest while it stays open, and an outsider's never", async () => {
    await using world = await start({ flags: { a: {} } });
    await world.editPolicy((policy) => (policy.proposers.agent.allow[0].operations = ["set_boolean_flag"]));
    const change = rollOut("a", 5, 100);
    const number = await world.open(change);
    await world.open(turn("a", false));
    world.github.close(await world.open(turn("a", false), { by: "sam" }), { by: "maria" });
    await world.open(rollOut("a", 5, 100), { by: "sam", fork: true });
    const refusals = async () => (
      await world.apply(),
      (await world.entries()).slice(2).map((entry) => [entry.status, entry.final, entry.envelope.requested.percentage])
    );

    expect(await refusals()).toEqual([["rejected", false, 100]]);
    await world.github.pushTo(number, { by: AGENT, files: { [pathOf(change)]: JSON.stringify(change) } });
    expect(await refusals()).toHaveLength(1);
    await world.github.pushTo(number, { by: AGENT, files: filesOf({ ...change, requested: { percentage: 90 } }) });
    expect((await refusals()).at(-1)).toEqual(["rejected", false, 90]);
  });
});
