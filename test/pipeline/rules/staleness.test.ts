import { expect, test } from "vitest";
import { create, envelope, rollOut, segment, turn } from "../../support/envelopes.ts";
import {
  acknowledge,
  amendReadings,
  archive,
  check,
  DAY,
  editByHand,
  ending,
  FAR,
  PRO,
  relabel,
  retarget,
  retreat,
  tag,
} from "../../support/memory/decisions.ts";
import { startMemoryWorld } from "../../support/memory/world.ts";

const rule = (id: string, percentage = 50) => ({ id, when: [PRO], percentage });
const ofRule = (rule_id: string) =>
  envelope("set_rollout_percentage", "pay", { percentage: 50, rule_id, revision: "1" }, { percentage: 60, rule_id });

test("a switch-off of a flag that is already off is stale, and is not asked for paperwork", async () => {
  const world = await startMemoryWorld({ flags: { pay: {} } });
  await world.land(turn("pay", false));
  world.editPolicy(({ rules }) => rules.push({ require: "correlation_id" }));

  expect(ending(await world.land(turn("pay", false)))).toBe("stale stale");
  expect(world.get("pay").revision).toBe("2");
});

test.each<[string, object, object, object]>([
  ["a rollout", rollOut("pay", 10, 20), { percentage: 10 }, { percentage: 20 }],
  ["a retreat, which names no earlier state", retreat("pay", 10), { percentage: 5 }, { percentage: 0 }],
  ["a rollout of a rule that is gone", ofRule("gone"), { rules: [rule("a")] }, { rules: [rule("a")] }],
  [
    "a rule that also moves",
    retarget("pay", { rule: rule("a", 10) }, { rule: rule("a", 20), position: 1 }),
    { rules: [rule("a", 10)] },
    { rules: [rule("a", 20)] },
  ],
  [
    "a prerequisite that does not exist",
    retarget("pay", { prerequisites: [] }, { prerequisites: ["nothing"] }, "9"),
    { prerequisites: [] },
    { prerequisites: ["nothing"] },
  ],
])("a stale change is shown from what its proposer saw: %s", async (_, change, before, after) => {
  const world = await startMemoryWorld({ flags: { pay: { rules: [rule("a")] } } });

  expect(await check(world, change)).toMatchObject([
    { verdict: "stale", change: { live: world.get("pay"), before: { flag: before }, after: { flag: after } } },
  ]);
});

test("a stale creation is shown from nothing, and a stale edit of a segment from what was seen", async () => {
  const world = await startMemoryWorld({ flags: { pay: {} } });
  await world.land(segment("staff", [PRO]));
  const conditions = [{ ...PRO, values: ["free"] }];
  const beforeOf = async (change: object) => (await check(world, change))[0].change?.before;

  expect(await beforeOf(create("pay"))).toEqual({ revision: null });
  expect(await beforeOf(segment("staff", [PRO], { expected: { conditions, revision: "1" } }))).toMatchObject({
    segment: { conditions },
  });
  expect(await beforeOf(relabel("pay", { owner: "@sam" }, { owner: "@tom" }))).toMatchObject({
    revision: "1",
    metadata: { owner: "@sam" },
  });
});

test.each([
  [
    "metadata at a revision that has passed",
    relabel("pay", { tags: null, revision: "9" }, { tags: ["web"] }),
    "The flag changed after this was proposed (revision 9 → 1).",
  ],
  [
    "metadata that is not as expected",
    relabel("pay", { tags: ["old"] }, { tags: ["web"] }),
    "expected is not what the flag holds at revision 1.",
  ],
  [
    "an acknowledgement that there is no such flag",
    acknowledge("pay", null),
    "expected is not what the flag holds at revision 1.",
  ],
  [
    "a retreat with one of two values wrong",
    { ...retreat("pay", 5), expected: { percentage: 5, value: false, revision: "1" } },
    "expected is not what the flag holds at revision 1.",
  ],
])("%s is stale", async (_, change, message) => {
  const world = await startMemoryWorld({ flags: { pay: {} } });
  const before = world.get("pay");

  expect(await world.land(change)).toMatchObject({ status: "stale", findings: [{ message }] });
  expect(world.get("pay")).toEqual(before);
});

test("a fresh change that cannot be made is rejected, and not taken for one that changes nothing", async () => {
  const world = await startMemoryWorld({ flags: { pay: {} } });

  expect(ending(await world.land(retarget("pay", { rule: null }, { rule: rule("a"), position: 2 })))).toBe(
    "rejected invalid-value",
  );
  expect(world.get("pay").revision).toBe("1");
});

test("an archived flag makes an earlier change stale, may be acknowledged, and comes back by a rollback", async () => {
  const world = await startMemoryWorld({ flags: { pay: { percentage: 100 } } });
  world.advance(DAY);
  const { request_id } = await world.land(archive("pay"));

  expect(ending(await world.land(turn("pay", false)))).toBe("stale stale");
  expect(ending(await world.land(acknowledge("pay", "2")))).toBe("no_change");
  expect(ending(await world.land(await world.rollbackOf(request_id)))).toBe("applied");
  expect(world.get("pay")).not.toHaveProperty("archived");
});

test("the name of a flag that was deleted in the provider is not used again, though the loss can be acknowledged", async () => {
  const world = await startMemoryWorld({ flags: { [FAR]: {} } });
  world.provider.flags.delete(FAR);

  expect(ending(await world.land(create(FAR)))).toBe("rejected name-used");
  expect(ending(await world.land(acknowledge(FAR, null)))).toBe("applied");
  expect(world.provider.writes).toHaveLength(1);
});

test("the provider is told why a state is wanted, and is not asked about a change that will write nothing", async () => {
  const world = await startMemoryWorld({ flags: { [FAR]: { kind: "experiment" } } });
  const raise = await world.land(rollOut(FAR, 5, 25, "101"));
  const undo = await world.rollbackOf(raise.request_id);
  const asked: unknown[] = [];
  amendReadings(world, ({ prepare }) => ({
    prepare: (wanted: any) => (
      asked.push([wanted.served.flag.percentage, wanted.kind, wanted.purpose]),
      prepare(wanted)
    ),
  }));
  for (const change of [rollOut(FAR, 25, 30, "102"), undo, retreat(FAR, 25, "102")]) await check(world, change);
  for (const change of [rollOut(FAR, 25, 30, "101"), rollOut(FAR, 25, 25, "102"), tag(FAR)]) await check(world, change);

  expect(asked).toEqual([
    [30, "experiment", undefined],
    [5, "experiment", "rollback"],
    [0, "experiment", "retreat"],
  ]);
});

test("policy judges what the provider would really serve, so a side effect that widens is no switch-off", async () => {
  const world = await startMemoryWorld({ flags: { [FAR]: {} } });
  world.editPolicy(({ rules }) => rules.push({ when: { switch_off: false }, deny: true }));
  amendReadings(world, ({ prepare }) => ({
    prepare: (wanted: any) => prepare({ ...wanted, served: { flag: { ...wanted.served.flag, percentage: 100 } } }),
  }));

  expect(ending(await world.land(rollOut(FAR, 5, 1, "101")))).toBe("rejected denied-by-rule");
  expect(world.provider.writes).toHaveLength(1);
});

test("an acknowledgement is applied if there is drift to settle, and changes nothing a second time", async () => {
  const world = await startMemoryWorld({ flags: { [FAR]: {} } });
  editByHand(world, FAR, { percentage: 70 });

  expect(ending(await world.land(acknowledge(FAR, "102")))).toBe("applied");
  expect(ending(await world.land(acknowledge(FAR, "102")))).toBe("no_change");
  expect(ending(await world.land(acknowledge("nothing", null)))).toBe("no_change");
});

test("a switch-off that counts on an earlier merge is not called stale for going first", async () => {
  const world = await startMemoryWorld({ flags: { pay: {} } });
  world.merge(world.open(rollOut("pay", 5, 25)));

  expect((await world.landAll(turn("pay", false, "2"))).map(ending)).toEqual(["applied", "applied"]);
});
