import { expect, test } from "vitest";
import { startLaunchDarkly } from "../../support/launchdarkly/server.ts";
import { drive, isIn, rule, segmentNamed } from "../flag-service/driver.ts";

const FLAGS = "/api/v2/flags/shop-web";
const SEGMENTS = "/api/v2/segments/shop-web/production";
const shares = (...pairs) => pairs.map(([variation, weight]) => ({ variation, weight }));
const stored = async (server, name) => (await server.callByHand("GET", `${FLAGS}/${name}`)).environments.production;

async function createModelFlag(server, members) {
  const variations = ["small", "large", "old"].map((value) => ({ value }));
  await server.callByHand("POST", FLAGS, { key: "model", name: "Model", variations });
  await server.configureByHand("model", { on: true, ...members });
}

test("a percentage is one conditional patch, which keeps who is in which bucket", async () => {
  await using server = await startLaunchDarkly();
  const { change, seed } = drive(server);
  const name = await seed();
  const bucketing = { bucketBy: "accountId", contextKind: "organization", seed: 7 };
  await server.configureByHand(name, {
    fallthrough: { rollout: { variations: shares([1, 90_000], [0, 10_000]), ...bucketing } },
  });

  const { calls, after } = await change(name, { percentage: 12.345 });

  expect(after.unmodelled).toEqual({ settings: { "everyone else": { ...bucketing, variantLast: true } } });
  const value = { rollout: { variations: shares([1, 87_655], [0, 12_345]), ...bucketing } };
  const patch = [
    { op: "test", path: "/environments/production/version", value: 3 },
    { op: "replace", path: "/environments/production/fallthrough", value },
  ];
  expect(calls).toEqual([
    { method: "PATCH", path: `${FLAGS}/${name}`, body: { comment: "Flagwright ffchg_test", patch } },
  ]);
});

test("the fallback is the off variation, whichever that is", async () => {
  await using server = await startLaunchDarkly();
  const { read, seed } = drive(server);
  const name = await seed({ percentage: 30 });
  await server.configureByHand(name, { offVariation: 0 });

  expect((await read(name)).served.flag).toMatchObject({ fallback: true, variant: false, percentage: 70 });
});

test("a flag with no off variation says so, and can retreat but not roll out", async () => {
  await using server = await startLaunchDarkly();
  const { change, refusal } = drive(server);
  await createModelFlag(server, {});
  await server.callByHand("PATCH", `${FLAGS}/model`, {
    patch: [{ op: "remove", path: "/environments/production/offVariation" }],
  });

  expect(await refusal("model", { percentage: 50 })).toContain("no off variation");
  const { after } = await change("model", { enabled: false, percentage: 0 });
  expect(after).toMatchObject({
    flag: { enabled: false, fallback: null },
    unmodelled: { notes: [expect.stringContaining("default in their code")] },
  });
});

test("a split between variations is shown, can only go to 0%, and comes back with a rollback", async () => {
  await using server = await startLaunchDarkly();
  const { change, refusal, rollBack } = drive(server);
  const variations = shares([0, 10_000], [1, 20_000], [2, 70_000]);
  await createModelFlag(server, { fallthrough: { rollout: { variations } } });

  expect(await refusal("model", { percentage: 50 })).toContain("split between");
  const closed = await change("model", { percentage: 0 });

  expect(closed.before.served.flag.percentage).toBe(30);
  expect(closed.before.served.unmodelled.settings["everyone else"].split).toContainEqual({
    value: "large",
    percentage: 20,
  });
  await rollBack("model", closed);
  expect((await stored(server, "model")).fallthrough.rollout.variations).toEqual(variations);
});

test("a retreat from an experiment switches the flag off and leaves the experiment alone", async () => {
  await using server = await startLaunchDarkly();
  const { change, refusal } = drive(server);
  const experimentAllocation = { defaultVariation: 2, canReshuffle: true };
  await createModelFlag(server, {
    fallthrough: { rollout: { variations: shares([0, 50_000], [2, 50_000]), experimentAllocation } },
  });

  expect(await refusal("model", { percentage: 10 })).toContain("experiment");
  const { after, effects } = await change("model", { enabled: false, percentage: 0 });

  expect(after.flag).toMatchObject({ enabled: false, percentage: 50 });
  expect(effects).toEqual([expect.stringContaining("keeps its 50%")]);
});

test("allowed keys are targets until an exclusion has to come before them", async () => {
  await using server = await startLaunchDarkly();
  const { change, seed } = drive(server);
  const name = await seed({ percentage: 0 });

  await change(name, { allowlist: [isIn("key", "ana")] });
  expect(await stored(server, name)).toMatchObject({ targets: [{ values: ["ana"], variation: 0 }], rules: [] });
  await change(name, { exclude: [isIn("organization:plan", "trial")] });

  const rules = [
    { variation: 1, clauses: [{ contextKind: "organization", attribute: "plan" }] },
    { variation: 0, clauses: [{ attribute: "key" }] },
  ];
  expect(await stored(server, name)).toMatchObject({ targets: [], rules });
});

test("other targets are shown and kept, and a user target beside them gets its placeholder", async () => {
  await using server = await startLaunchDarkly();
  const organizations = { contextKind: "organization", values: ["acme"], variation: 0 };
  await createModelFlag(server, { targets: [{ values: ["tom"], variation: 1 }], contextTargets: [organizations] });

  const { after } = await drive(server).change("model", { exclude: [isIn("key", "ana")] });

  expect(after.unmodelled.targets).toEqual([
    { contextKind: "user", keys: ["tom"], serves: "large" },
    { contextKind: "organization", keys: ["acme"], serves: "small" },
  ]);
  expect((await stored(server, "model")).contextTargets).toContainEqual({
    contextKind: "user",
    values: [],
    variation: 2,
  });
});

test("a rule keeps its own fields and id through an edit, and a disabled one keeps its place", async () => {
  await using server = await startLaunchDarkly();
  const { change, read } = drive(server);
  const clauses = [{ attribute: "plan", op: "in", values: ["pro"], negate: false }];
  const common = { clauses, variation: 0, trackEvents: true };
  await createModelFlag(server, {
    rules: [
      { ...common, description: "Pro plan", ref: "r1" },
      { ...common, description: "paused", disabled: true },
      common,
    ],
  });
  const [first, last] = (await read("model")).served.flag.rules;

  const { after } = await change("model", { rules: [last, { ...first, percentage: 40 }] });

  expect(after.unmodelled.order).toEqual([last.id, "paused", first.id]);
  expect((await stored(server, "model")).rules[2]).toMatchObject({
    description: "Pro plan",
    ref: "r1",
    trackEvents: true,
  });
});

test("the card is told that not_in differs for a missing attribute", async () => {
  await using server = await startLaunchDarkly();
  const { change, seed } = drive(server);
  const { effects } = await change(await seed(), { exclude: [{ attribute: "plan", op: "not_in", values: ["pro"] }] });
  expect(effects).toEqual([expect.stringContaining("lacks the attribute")]);
});

test("a prerequisite on one of several variations is shown, and cannot be added", async () => {
  await using server = await startLaunchDarkly();
  const { read, refusal, seed } = drive(server);
  await createModelFlag(server, {});
  const name = await seed();

  expect(await refusal(name, { prerequisites: ["model"] })).toContain("requires one variation");
  await server.configureByHand(name, { prerequisites: [{ key: "model", variation: 1 }] });
  expect((await read(name)).served).toMatchObject({
    flag: { prerequisites: [] },
    unmodelled: { prerequisites: [{ flag: "model", serves: "large" }] },
  });
});

test.for([
  [{ variant: "blue" }, "of type boolean"],
  [{ variant: false }, "same value as the fallback"],
  [
    { rules: [rule("new", 100, { attribute: "app", op: "version_gte", value: "1.0.0" })] },
    "no operator like version_gte",
  ],
  [{ allowlist: [isIn("/address/city", "Porto")] }, "does not name an attribute"],
])("%j is refused", async ([edit, reason]) => {
  await using server = await startLaunchDarkly();
  const { refusal, seed } = drive(server);
  expect(await refusal(await seed(), edit)).toContain(reason);
});

test("a segment keeps whom it excludes, and a big one is refused", async () => {
  await using server = await startLaunchDarkly();
  const { change, refusal } = drive(server);
  await server.editSegmentByHand("paying", ["pro"]);
  await server.callByHand("PATCH", `${SEGMENTS}/paying`, { patch: [{ op: "add", path: "/excluded/-", value: "eve" }] });
  await server.callByHand("POST", SEGMENTS, { key: "big", name: "Big", unbounded: true });
  const edit = (served) => ({
    ...served,
    segment: { match: "any", conditions: [isIn("key", "ana"), isIn("plan", "team")] },
  });

  const { after, wanted } = await change(segmentNamed("paying"), edit);

  expect(after).toEqual(wanted);
  expect(await server.callByHand("GET", `${SEGMENTS}/paying`)).toMatchObject({ included: ["ana"], excluded: ["eve"] });
  expect(await refusal(segmentNamed("big"), edit)).toContain("big or synced");
});

test("a prerequisite keeps its variant, and gets no third variation from another environment", async () => {
  await using server = await startLaunchDarkly();
  const { refusal, seed } = drive(server);
  await server.callByHand("POST", FLAGS, {
    key: "model",
    name: "Model",
    variations: [{ value: "new" }, { value: "old" }],
  });
  const child = await seed();
  await server.configureByHand(child, { prerequisites: [{ key: "model", variation: 0 }] });

  expect(await refusal("model", { variant: "newer" })).toContain(child);
  expect(await drive(server, "staging").refusal("model", { variant: "newer" })).toContain(child);
});
