import { expect, test } from "vitest";
import { startLaunchDarkly } from "../../support/launchdarkly/server.ts";
import { json, PRO, startProviderWorld } from "./world.ts";

const FLAGS = "/api/v2/flags/shop-web";
const ORGANIZATIONS = { id: "pro", when: [{ ...PRO, attribute: "organization:plan" }], percentage: 5 };
const shares = (...weights) => weights.map((weight, variation) => ({ variation, weight }));
const stored = async ({ server }, name) => (await server.callByHand("GET", `${FLAGS}/${name}`)).environments.production;
const refusal = (text) => [{ code: "provider-cannot", message: expect.stringContaining(text) }];

/** Adopts a flag that is on. Its last value is the fallback. */
async function seedWith({ server, adopt }, key, values, members = {}) {
  await server.callByHand("POST", FLAGS, { key, name: key, variations: values.map((value) => ({ value })) });
  await server.configureByHand(key, { on: true, ...members });
  await adopt(`storefront/production/${key}`);
}

test("a new rule's percentage has the default rule's buckets", async () => {
  await using world = await startProviderWorld(startLaunchDarkly);
  const bucketing = { contextKind: "organization", bucketBy: "accountId", seed: 7 };
  await seedWith(world, "a", [true, false], {
    fallthrough: { rollout: { variations: shares(1000, 99_000), ...bucketing } },
  });

  expect(await world.change("a", "--rule", json(ORGANIZATIONS))).toMatchObject({ status: "applied" });

  expect((await stored(world, "a")).rules).toMatchObject([{ rollout: bucketing }]);
});

test("a percentage of organizations is refused where it would be split by user, unless a rollback restores it", async () => {
  await using world = await startProviderWorld(startLaunchDarkly);
  const name = await world.seed();

  expect((await world.propose(name, "--rule", json(ORGANIZATIONS))).findings).toMatchObject(refusal("by user"));
  expect(world.server.writes()).toEqual([]);

  const clauses = [{ contextKind: "organization", attribute: "plan", op: "in", values: ["pro"], negate: false }];
  const rule = { description: "pro", clauses, rollout: { variations: shares(5000, 95_000) }, trackEvents: false };
  await world.server.configureByHand(name, { rules: [rule] });
  const closed = await world.change(name, "--rule", json({ ...ORGANIZATIONS, percentage: 0 }));
  expect(await world.rollBack(closed)).toMatchObject({ status: "applied" });
});

test("the card of a first percentage says what a context without a user gets", async () => {
  await using world = await startProviderWorld(startLaunchDarkly);
  await seedWith(world, "a", [true, false], { fallthrough: { variation: 1 } });

  const { branch } = await world.propose("a", "--percentage", "5");

  expect(await world.card(branch)).toContain("A context without a user always gets the variant");
});

test("a retreat of a flag that is already off leaves its split alone", async () => {
  await using world = await startProviderWorld(startLaunchDarkly);
  const fallthrough = { rollout: { variations: shares(10_000, 20_000, 70_000) } };
  await seedWith(world, "a", ["small", "large", "old"], { on: false, fallthrough });

  expect(await world.change("a", "--retreat", "immediate")).toMatchObject({ status: "applied" });

  expect(world.server.writes()).toEqual([]);
  expect((await world.control("a"))?.retreats).toHaveLength(1);
});

test("0% for an experiment that is off is refused, and not taken for a retreat", async () => {
  await using world = await startProviderWorld(startLaunchDarkly);
  const experimentAllocation = { defaultVariation: 1, canReshuffle: true };
  const fallthrough = { rollout: { variations: shares(50_000, 50_000), experimentAllocation } };
  await seedWith(world, "a", [true, false], { on: false, fallthrough });

  expect((await world.propose("a", "--percentage", "0")).findings).toMatchObject(refusal("experiment"));
  expect(world.server.writes()).toEqual([]);
});

test("a rule keeps its own credential when the rule before it is removed", async () => {
  await using world = await startProviderWorld(startLaunchDarkly);
  const keys = ["madeUp", "unreal"].map((text) => `ghp_${text.repeat(6)}`);
  const rules = ["first", "second"].map((description, at) => ({
    description,
    clauses: [{ attribute: "plan", op: "in", values: [description], negate: false }],
    variation: at + 1,
    trackEvents: false,
  }));
  await seedWith(world, "a", ["shared", ...keys, "none"], { rules });

  expect(await world.change("a", "--remove-rule", "first")).toMatchObject({ status: "applied" });

  expect((await stored(world, "a")).rules).toMatchObject([{ description: "second", variation: 2 }]);
});

test("leaving the allowlist for a split between variants is no narrowing", async () => {
  await using world = await startProviderWorld(startLaunchDarkly);
  const fallthrough = { rollout: { variations: shares(10_000, 20_000, 70_000) } };
  await seedWith(world, "a", ["small", "large", "old"], { fallthrough, targets: [{ values: ["ana"], variation: 0 }] });
  await world.change("a", "--expires", "2027-01-20");
  world.advance("30d");

  expect((await world.propose("a", "--allowlist", "[]")).findings).toMatchObject([{ code: "flag-expired" }]);
});

test("a temporary change that diverged is reported when due, also after its hold is lifted", async () => {
  await using world = await startProviderWorld(startLaunchDarkly);
  const name = await world.seed();
  world.server.faults.storesSomethingElse = true;
  const { status, request_id } = await world.change(name, "--percentage", "20", "--rollback-at", "2027-01-10");
  expect(status).toBe("diverged");
  await world.change(name, "--acknowledge");
  world.advance("30d");
  const temporary = async () => (await world.json("expiry")).dues.filter((due) => due.request_id === request_id);

  expect(await temporary()).toMatchObject([
    { state: "rollback_blocked", message: expect.stringContaining("not confirmed") },
  ]);
  await world.change(name, "--acknowledge");
  expect(await temporary()).toEqual([]);
});

test("a switch-off is judged for a dependent's dependent", async () => {
  await using world = await startProviderWorld(startLaunchDarkly);
  await seedWith(world, "a", [true, false]);
  await seedWith(world, "b", [true, false], { prerequisites: [{ key: "a", variation: 0 }] });
  await seedWith(world, "c", [true, false], { prerequisites: [{ key: "b", variation: 0 }] });
  await world.change("c", "--kind", "permission");
  await world.editPolicy((policy) => policy.rules.push({ when: { kind: "permission" }, approvals: 2 }));

  const off = await world.land(await world.citing("set_boolean_flag", "a", { value: true }, { value: false }));

  expect(off).toMatchObject({ status: "rejected", findings: [{ code: "not-approved" }] });
  expect(world.server.writes()).toEqual([]);
});

test("an edit to a segment that only an unmodelled rule uses is drift", async () => {
  await using world = await startProviderWorld(startLaunchDarkly);
  await world.server.editSegmentByHand("paying", ["pro"]);
  const clauses = [
    { attribute: "segmentMatch", op: "segmentMatch", values: ["paying"], negate: false },
    { attribute: "email", op: "contains", values: ["+beta"], negate: false },
  ];
  await seedWith(world, "a", [true, false], { rules: [{ clauses, variation: 0, trackEvents: false }] });
  await world.drift();

  await world.server.editSegmentByHand("paying", ["free"]);

  expect((await world.drift()).found).toMatchObject([{ target: { type: "segment", name: "paying" } }]);
});
