import { expect, test } from "vitest";
import { create, envelope, rollOut } from "../../support/envelopes.ts";
import { DAY } from "../../support/memory/decisions.ts";
import { startMemoryWorld, type MemoryWorld } from "../../support/memory/world.ts";

/** The flag `pay` was made a day before the limit came into force. */
async function limitedTo(points: number, pay: object, classify: object[] = []) {
  const world = await startMemoryWorld({ flags: { pay } });
  world.editPolicy((policy) => Object.assign(policy, { classify, rules: [{ max_percentage_step: points }] }));
  world.advance(DAY);
  return world;
}

async function refusalOf(world: MemoryWorld, change: any) {
  const before = world.get(change.flag.name);
  const result = await world.land(change);
  expect(result).toMatchObject({ status: "rejected", findings: [{ code: "step-too-large" }] });
  expect(world.get(change.flag.name)).toEqual(before);
  const [{ message, fix }] = result.findings;
  return `${message.split(";")[0]}. ${fix}`;
}

test("a step may be exactly the limit, to a thousandth of a point", async () => {
  const world = await limitedTo(0.3, { percentage: 0.6 });

  expect(await refusalOf(world, rollOut("pay", 0.6, 0.901))).toBe(
    "The rollout goes from 0.6% to 0.901%. Request 0.9% or less.",
  );
  expect(await world.land(rollOut("pay", 0.6, 0.9))).toMatchObject({ status: "applied" });
});

test.each([
  [DAY - 1, "rejected", 15],
  [DAY, "applied", 25],
])("a second full step %i ms after the first is %s", async (gapMs, status, percentage) => {
  const world = await limitedTo(10, {});
  await world.land(rollOut("pay", 5, 15));
  const { at } = world.ledgerFile("state/storefront/production/pay.json").steps.at(-1);
  world.merge(world.open(rollOut("pay", 15, 25, "2")));
  world.advance(Date.parse(at) + gapMs - world.now());

  expect((await world.apply()).results).toMatchObject([{ status }]);
  expect(world.get("pay").flag.percentage).toBe(percentage);
});

test("a new experiment starts from 0, and a new operational flag may start anywhere but is then limited", async () => {
  const world = await limitedTo(10, { kind: "operational" });

  expect(await refusalOf(world, create("x", { kind: "experiment", percentage: 50 }))).toBe(
    "The rollout goes from 0% to 50%. Request 10% or less.",
  );
  expect(await world.land(create("x", { kind: "operational", percentage: 100 }))).toMatchObject({ status: "applied" });
  expect(await refusalOf(world, rollOut("pay", 5, 50))).toBe("The rollout goes from 5% to 50%. Request 15% or less.");
});

test("a rollback may rise by any step", async () => {
  const world = await limitedTo(10, { percentage: 80 });
  const { request_id } = await world.land(rollOut("pay", 80, 5));

  expect(await world.land(await world.rollbackOf(request_id))).toMatchObject({ status: "applied" });
});

test("a release that is no switch-off, since its fallback is true, may come down by any step", async () => {
  const world = await limitedTo(10, { percentage: 80, variant: false, fallback: true });

  expect(await world.land(rollOut("pay", 80, 5))).toMatchObject({ status: "applied" });
});

test("steps down add up for a flag that policy classifies as a permission", async () => {
  const world = await limitedTo(10, { percentage: 50 }, [{ flags: "*/*/pay", kind: "permission" }]);
  await world.land(rollOut("pay", 50, 45));

  expect(await refusalOf(world, rollOut("pay", 45, 39, "2"))).toBe(
    "The rollout goes from 45% to 39%, and was at 50% within the last 24h. Request 40% or more.",
  );
  await world.land(rollOut("pay", 45, 40, "2"));
  expect(await refusalOf(world, rollOut("pay", 40, 39, "3"))).toBe(
    "The rollout goes from 40% to 39%, and was at 50% within the last 24h. Wait until the earlier steps leave the window.",
  );
});

test("everyone's steps do not count against a rule that was already there", async () => {
  const rule = { id: "pro", when: [{ attribute: "plan", op: "in", values: ["pro"] }], percentage: 50 };
  const world = await limitedTo(10, { rules: [rule] });
  await world.land(rollOut("pay", 5, 15));
  const change = envelope(
    "replace_targeting_rule",
    "pay",
    { rule, revision: "2" },
    { rule: { ...rule, percentage: 60 } },
  );

  expect(await world.land(change)).toMatchObject({ status: "applied" });
});
