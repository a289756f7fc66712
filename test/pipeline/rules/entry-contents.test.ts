import { expect, test } from "vitest";
import { create, rollOut, turn } from "../../support/envelopes.ts";
import { DAY, editByHand, ending, FAR, relabel, tag } from "../../support/memory/decisions.ts";
import { allowSets, startMemoryWorld, type MemoryWorld } from "../../support/memory/world.ts";

const last = (world: MemoryWorld) => world.entries().at(-1);
const types = (world: MemoryWorld) =>
  world
    .entries()
    .slice(1)
    .map(({ type, status }) => status ?? type);

test("a waived approval is on record with no approver, and only once it is merged", async () => {
  const world = await startMemoryWorld({
    policy: ({ rules }) => rules.push({ when: { live: false }, approvals: 0 }),
    flags: { "staging/pay": {} },
  });
  expect(last(world).authorization).toMatchObject({
    approver: null,
    approved_at: null,
    approvals: [],
    self_approved: false,
  });

  world.open(rollOut("staging/pay", 6, 25));
  expect((await world.apply()).results).toMatchObject([{ status: "stale", authorization: null }]);
});

test("an approval that lapsed stays on record", async () => {
  const world = await startMemoryWorld();
  world.merge(world.open(create("pay")));
  world.advance(2 * DAY);

  expect((await world.apply()).results).toMatchObject([
    { status: "needs_review", authorization: { approver: "maria" } },
  ]);
  expect(world.get("pay")).toBeUndefined();
});

test("approvals are listed once each, oldest first, and the proposer's own among them makes it self-approved", async () => {
  const world = await startMemoryWorld({
    codeowners: "* @maria @tom @ana\n",
    policy: ({ rules, approval }) => (rules.push({ approvals: 3, approvers: ["@tom"] }), (approval.allow_self = true)),
  });
  const number = world.open(create("pay"), { by: "maria" });
  for (const by of ["tom", "ana"]) world.forge.act(number, by);
  world.merge(number);
  await world.apply();
  const { acts } = world.forge.pull(number);

  expect(last(world).authorization).toMatchObject({
    approver: "maria",
    approved_at: acts[2].at,
    approvals: acts.map(({ by, at, kind }) => ({ by: by.id, at, act: kind })),
    self_approved: true,
  });
});

test("an entry names its provider only with a guarantee, which an outside one gives when it is read", async () => {
  const world = await startMemoryWorld();
  world.provider.guarantee = "detect_afterwards";
  const providerAfter = async (change: object, proposer?: string) => (
    await world.land(change, { proposer }),
    last(world).provider
  );

  expect(await providerAfter(create(FAR))).toEqual({ type: "launchdarkly", guarantee: "detect_afterwards" });
  expect(await providerAfter(turn(FAR, false, "101"), "stranger")).toBeUndefined();
  expect(await providerAfter(create("nowhere/pay"))).toBeUndefined();
  expect(await providerAfter(turn("nothing", false))).toEqual({ type: "builtin", guarantee: "atomic" });
});

test("a refusal records the flag as it stands, without what its set would have made of it", async () => {
  const world = await startMemoryWorld({ policy: allowSets, flags: { a: {}, b: { prerequisites: ["a"] }, [FAR]: {} } });
  editByHand(world, FAR, { percentage: 70 });
  await world.landAll([rollOut("a", 5, 25), rollOut("b", 5, 25), rollOut(FAR, 5, 25, "101")]);

  expect(world.entries().slice(-3)).toMatchObject([
    { status: "stale", observed: { revision: "102", flag: { percentage: 70 }, metadata: { kind: "release" } } },
    { status: "rejected", observed: { revision: "1", flag: { percentage: 5 } } },
    { status: "rejected", observed: { revision: "1", flag: { percentage: 5 } } },
  ]);
});

test("metadata moves no revision, and outlasts a change to the same flag beside it", async () => {
  const world = await startMemoryWorld({ flags: { pay: {} } });
  const results = await world.landAll([tag("pay"), rollOut("pay", 5, 25)]);

  expect(results.map(({ observed }) => observed.revision)).toEqual(["1", "2"]);
  expect(world.get("pay")).toMatchObject({ flag: { percentage: 25 }, metadata: { tags: ["web"] } });
});

test("a switch-off carries nothing of the refused metadata beside it, and keeps what was applied", async () => {
  const world = await startMemoryWorld({ flags: { pay: {} } });
  const twice = [tag("pay"), relabel("pay", { owner: "@acme/payments" }, { owner: "@sam" })];
  const { metadata } = world.get("pay");
  await world.landAll([...twice, turn("pay", false)]);

  expect(world.get("pay")).toEqual({ revision: "2", flag: expect.objectContaining({ enabled: false }), metadata });
});

test("a creation is never temporary, and a due date is recorded in UTC", async () => {
  const world = await startMemoryWorld();
  const temporary = { rollback: { expires_at: "2027-01-09T20:00:00+02:00" } };
  await world.land(create("pay", {}, temporary));
  await world.land(rollOut("pay", 5, 25, "1", temporary));

  expect(
    world
      .entries()
      .slice(1)
      .map(({ due }) => due),
  ).toEqual([undefined, "2027-01-09T18:00:00Z"]);
});

test("adopting a flag is its own first reading, keeps the provider's revision, and sends nothing", async () => {
  const world = await startMemoryWorld({ flags: { [`${FAR}_model`]: {} } });
  world.provider.set(FAR, world.provider.peek(`${FAR}_model`).served);
  const before = world.entries().length;
  const adoption = relabel(FAR, { kind: null, owner: null }, { kind: "operational", owner: "@sam" });

  expect(ending(await world.land(adoption))).toBe("applied");
  expect([world.entries().length - before, world.get(FAR).revision, world.provider.writes.length]).toEqual([
    1,
    "101",
    1,
  ]);
});

test("an open pull request leaves a reading of a flag that exists or existed, and none of a name that it makes up", async () => {
  const world = await startMemoryWorld({ flags: { [`${FAR}_model`]: {} } });
  const added = async (change: object) => {
    const before = types(world).length;
    const number = world.open(change);
    await world.apply();
    world.forge.pull(number).head = world.git.tip();
    return types(world).slice(before);
  };
  world.provider.set(FAR, world.provider.peek(`${FAR}_model`).served);
  world.provider.flags.delete(`${FAR}_model`);

  expect(await added(turn(`${FAR}_made_up`, false))).toEqual(["rejected"]);
  expect(await added(rollOut(FAR, 6, 25, "101"))).toEqual(["observation", "stale"]);
  expect(await added(turn(`${FAR}_model`, false))).toEqual(["drift", "rejected"]);
  expect(await added(create("pay"))).toEqual([]);
});
