import { expect, test } from "vitest";
import { envelope, rollOut, turn } from "../../support/envelopes.ts";
import { check, ending, FAR, landWith, PRO, relabel, retarget, retreat, tag } from "../../support/memory/decisions.ts";
import { receipt } from "../../support/memory/provider.ts";
import { startMemoryWorld } from "../../support/memory/world.ts";

const rule = (id: string) => ({ id, when: [PRO], percentage: 50 });
const undo = (parent: any, expected: object, requested: object, operation = "rollback_change") =>
  envelope(operation, Object.values(parent.flag).join("/"), expected, requested, {
    parent_request_id: parent.request_id,
    rollback: undefined,
  });

test("rollback_boolean_flag undoes a switch", async () => {
  const world = await startMemoryWorld({ flags: { pay: {} } });
  const off = turn("pay", false);
  await world.land(off);
  await world.land(undo(off, { value: false, revision: "2" }, { value: true }, "rollback_boolean_flag"));

  expect(world.get("pay")).toMatchObject({ revision: "3", flag: { enabled: true } });
});

test.each([
  ["names no position", {}, "applied", ["a", "b"]],
  ["names the old position", { position: 1 }, "applied", ["a", "b"]],
  ["names another", { position: 2 }, "rejected rollback-mismatch", ["b", "a"]],
])("a rollback can only put a moved rule back where it was: one that %s", async (_, place, ends, order) => {
  const world = await startMemoryWorld({ flags: { pay: { rules: [rule("a"), rule("b")] } } });
  const move = retarget("pay", { rule: rule("a") }, { rule: rule("a"), position: 2 });
  await world.land(move);
  const result = await world.land(undo(move, { rule: rule("a"), revision: "2" }, { rule: rule("a"), ...place }));

  expect([ending(result), world.get("pay").flag.rules.map(({ id }) => id)]).toEqual([ends, order]);
});

test("the rollback of a retreat restores all that the retreat closed", async () => {
  const world = await startMemoryWorld({ flags: { pay: { allowlist: [PRO] } } });
  const { flag } = world.get("pay");
  const { request_id } = await world.land(retreat("pay", 5));
  await world.land(await world.rollbackOf(request_id));

  expect(world.get("pay")).toMatchObject({ revision: "3", flag });
});

test("a change to what is already so changes nothing, also on a flag that has retreated", async () => {
  const world = await startMemoryWorld({ flags: { pay: {} } });
  await world.land(retreat("pay", 5));

  expect(ending(await world.land(rollOut("pay", 0, 0, "2")))).toBe("no_change");
});

test("a rollback that someone has forestalled says that there is nothing to undo", async () => {
  const world = await startMemoryWorld({ flags: { pay: {} } });
  const files = await world.rollbackOf((await world.land(rollOut("pay", 5, 25))).request_id);
  await world.land(rollOut("pay", 25, 5, "2"));

  expect(await world.land(files)).toMatchObject({
    status: "needs_review",
    findings: [{ fix: "It is already as this would leave it, so there is nothing to undo." }],
  });
  expect(world.get("pay").revision).toBe("3");
});

test("an overtaken rollback is shown from what its parent left, and one of metadata from today's flag", async () => {
  const world = await startMemoryWorld({ flags: { pay: {} } });
  const ofTags = await world.rollbackOf((await world.land(tag("pay"))).request_id);
  const ofRaise = await world.rollbackOf((await world.land(rollOut("pay", 5, 25))).request_id);
  await world.land(rollOut("pay", 25, 30, "2"));
  await world.land(relabel("pay", { tags: ["web"] }, { tags: ["app"] }));

  expect([...(await check(world, ofRaise)), ...(await check(world, ofTags))]).toMatchObject([
    { verdict: "needs_review", change: { before: { flag: { percentage: 25 } }, after: { flag: { percentage: 5 } } } },
    { verdict: "needs_review", change: { before: world.get("pay"), after: { flag: { percentage: 30 } } } },
  ]);
});

test.each([
  ["is still being written", () => Promise.reject(new Error("Cancelled.")), "rejected unknown-parent"],
  ["the provider refused", async () => receipt("refused"), "rejected parent-not-applied"],
])("a change that %s cannot be rolled back", async (_, write, ends) => {
  const world = await startMemoryWorld({ flags: { [FAR]: {} } });
  const raise = rollOut(FAR, 5, 25, "101");
  await landWith(world, raise, write);

  expect(ending(await world.land(undo(raise, { percentage: 25, revision: "102" }, { percentage: 5 })))).toBe(ends);
  expect(world.provider.writes).toHaveLength(1);
});

test("the scheduler alone may roll back what is due, may do nothing else, and cannot withdraw it", async () => {
  const world = await startMemoryWorld({ flags: { pay: {}, other: {} } });
  const until = (expires_at: string) => ({ rollback: { expires_at } });
  const land = async (change: object) => world.rollbackOf((await world.land(change)).request_id);
  const lasting = await land(rollOut("pay", 5, 10, "1", until("2027-02-01")));
  const due = await land(rollOut("pay", 10, 25, "2", until("2027-01-04T13:00:00Z")));
  world.advance(3_600_000);
  const by = "github-actions[bot]";

  expect(await check(world, due, { by })).toMatchObject([
    { verdict: "write", proposer: { name: "scheduler", asOwner: false } },
  ]);
  for (const refused of [lasting, turn("other", false), turn("nothing", false)])
    expect(ending((await check(world, refused, { by }))[0])).toMatch(/^rejected unknown-proposer/);
  expect((await check(world, due, { by: "other[bot]" })).map(ending)).toEqual(["rejected unknown-proposer"]);

  world.forge.close(world.open(due, { by }), by);
  expect((await world.apply()).results).toMatchObject([{ status: "denied" }]);
});
