import { describe, expect, test } from "vitest";
import { parseConfig, resolveFlagsForConversation } from "../../src/runtime/index.ts";
import { create, envelope, rollOut, segment, turn } from "../support/envelopes.ts";
import { codesOf, startWorld, type World } from "../support/world.ts";

const PRO = { attribute: "plan", op: "in", values: ["pro"] };
const STAFF = { attribute: "email", op: "ends_with", values: ["@example.com"] };
const IN_STAFF = { op: "in_segment", segment: "staff" };
const RULES = [
  { id: "pro", when: [PRO], percentage: 50 },
  { id: "big", when: [{ attribute: "seats", op: "gte", value: 100 }], percentage: 10 },
];
const json = JSON.stringify;

async function state(world: World, name: string) {
  const { read_at: _at, revision: _revision, ...rest } = await world.get(name);
  return rest;
}

describe("from propose to a verified entry, and back by rollback", () => {
  test.each([
    ["set_boolean_flag", ["--off"], { value: false }],
    ["set_flag_value", ["--variant", "blue"], { variant: "blue" }],
    ["set_flag_value", ["--variant", "12.5"], { variant: 12.5 }],
    ["set_flag_value", ["--variant", '{"model":"b","tools":[1,null]}'], { variant: { model: "b", tools: [1, null] } }],
    ["set_flag_value", ["--variant", "null"], { variant: null }],
    ["set_rollout_percentage", ["--percentage", "4.35"], { percentage: 4.35 }],
    [
      "set_rollout_percentage",
      ["--percentage", "75", "--rule-id", "pro"],
      { percentage: 5, rules: [{ percentage: 75 }, {}] },
    ],
    [
      "replace_targeting_rule",
      ["--rule", json({ id: "new", when: [STAFF], percentage: 100 })],
      { rules: [{}, {}, { id: "new" }] },
    ],
    [
      "replace_targeting_rule",
      ["--rule", json({ ...RULES[0], when: [STAFF] })],
      { rules: [{ id: "pro", when: [STAFF] }, {}] },
    ],
    [
      "replace_targeting_rule",
      ["--rule", json(RULES[1]), "--position", "1"],
      { rules: [{ id: "big" }, { id: "pro" }] },
    ],
    ["replace_targeting_rule", ["--remove-rule", "pro"], { rules: [{ id: "big" }] }],
    ["replace_targeting_rule", ["--allowlist", json([STAFF])], { allowlist: [STAFF] }],
    [
      "replace_targeting_rule",
      ["--exclude", json([{ attribute: "plan", op: "equals", value: "pro" }])],
      { exclude: [PRO] },
    ],
    ["replace_targeting_rule", ["--prerequisites", "base"], { prerequisites: ["base"] }],
    [
      "set_flag_metadata",
      ["--owner", "@acme/risk", "--tags", "Data Retention"],
      { metadata: { owner: "@acme/risk", tags: ["data_retention"] } },
    ],
    ["retreat_variant", ["--retreat", "safe_point"], { percentage: 0, value: false }],
  ])("%s %j", async (operation, words, after) => {
    await using world = await startWorld({ flags: { base: {}, checkout: { rules: RULES } } });
    const before = await state(world, "checkout");

    const result = await world.accept(await world.propose("checkout", ...words));
    expect(result).toMatchObject({ status: "applied", operation });
    expect(await state(world, "checkout")).toMatchObject(after);

    expect(await world.accept(await world.json(`rollback ${result.request_id} --pr`))).toMatchObject({
      status: "applied",
    });
    expect(await state(world, "checkout")).toEqual(before);
    expect(await world.json("audit verify")).toMatchObject({ ok: true, entries: 5 });
  });

  test("edit_segment changes the flags that use it, and their revisions", async () => {
    await using world = await startWorld();
    const made = await world.accept(await world.propose("_segments/staff", "--conditions", json([STAFF])));
    await world.land(create("checkout", { percentage: 0, allowlist: [IN_STAFF] }));
    const served = async () => {
      const config = parseConfig((await world.run("export storefront/production")).stdout);
      return resolveFlagsForConversation(config, "c1", { plan: "pro" }).values.checkout;
    };
    const late = await world.open(rollOut("checkout", 0, 5));

    const edit = await world.accept(
      await world.propose("_segments/staff", "--conditions", json([STAFF, PRO]), "--match", "any"),
    );
    expect([await served(), (await world.get("checkout")).revision]).toEqual([true, "2"]);
    expect(codesOf(await world.check(late))).toEqual(["stale"]);

    await world.accept(await world.json(`rollback ${edit.request_id} --pr`));
    expect([await served(), (await world.get("checkout")).revision]).toEqual([false, "3"]);
    expect(codesOf(await world.json(`rollback ${made.request_id} --pr`))).toEqual(["irreversible"]);
  });

  test("archive_flag takes the flag out of what is published, and a rollback restores it", async () => {
    await using world = await startWorld({ flags: { checkout: { percentage: 100 } } });
    const published = async () =>
      Object.keys(parseConfig((await world.run("export storefront/production")).stdout).flags);
    world.advance("25h");

    const result = await world.accept(await world.propose("checkout", "--archive"));
    expect([result.status, await published()]).toEqual(["applied", []]);
    expect(codesOf(await world.propose("checkout", "--off"))).toEqual(["flag-archived"]);
    expect(codesOf(await world.land(create("checkout")))).toEqual(["name-used"]);

    await world.accept(await world.json(`rollback ${result.request_id} --pr`));
    expect(await published()).toEqual(["checkout"]);
  });

  test("create_flag cannot be rolled back, and acknowledge_state has nothing to do without a hold", async () => {
    await using world = await startWorld();
    const result = await world.accept(
      await world.propose("checkout", "--create", "--kind", "operational", "--owner", "maria"),
    );

    expect(result).toMatchObject({ status: "applied", observed: { value: false, percentage: 0, revision: "1" } });
    expect(await world.json(`rollback ${result.request_id} --pr`)).toMatchObject({
      exit: 1,
      findings: [{ code: "irreversible" }],
    });
    expect(await world.propose("checkout", "--acknowledge")).toMatchObject({ exit: 0, status: "no_change" });
  });
});

test("a retreat is published for live conversations, even when the slice was already empty", async () => {
  await using world = await startWorld({ flags: { checkout: { percentage: 0 } } });
  const { request_id, seq } = await world.accept(await world.propose("checkout", "--retreat", "immediate"));
  const retreats = async () =>
    parseConfig((await world.run("export storefront/production")).stdout).controls.checkout.retreats;

  expect(await retreats()).toMatchObject([{ live_conversations: "immediate", request_id, version: { epoch: 1, seq } }]);
  await world.accept(await world.json(`rollback ${request_id} --pr`));
  expect(await retreats()).toBeUndefined();
});

test("a change of metadata leaves the revision alone, and makes nothing stale", async () => {
  await using world = await startWorld({ flags: { checkout: {} } });
  const waiting = await world.open(rollOut("checkout", 5, 10));
  await world.accept(await world.propose("checkout", "--owner", "tom"));

  await world.merge(waiting);
  expect((await world.apply()).results).toMatchObject([
    { status: "applied", observed: { revision: "2", metadata: { owner: "tom" } } },
  ]);
});

test("an expected value that was never true is stale, though its revision is current", async () => {
  await using world = await startWorld({ flags: { checkout: {} } });

  expect(await world.land(rollOut("checkout", 90, 95))).toMatchObject({ status: "stale", observed: { percentage: 5 } });
  expect(
    await world.land(envelope("set_boolean_flag", "checkout", { value: true, revision: "1" }, { value: true })),
  ).toMatchObject({ status: "no_change" });
  expect(await world.get("checkout")).toMatchObject({ percentage: 5, revision: "1" });
});

test("a rollback may ask for nothing but the undoing of its parent", async () => {
  await using world = await startWorld({ flags: { checkout: {}, other: {} } });
  const parent = rollOut("checkout", 5, 25);
  await world.land(parent);
  const undo = (name: string, percentage: number, parent_request_id = parent.request_id) =>
    envelope(
      "rollback_change",
      name,
      { percentage: 25, revision: "2" },
      { percentage },
      { parent_request_id, rollback: undefined },
    );

  expect(codesOf(await world.land(undo("checkout", 100)))).toEqual(["rollback-mismatch"]);
  expect(codesOf(await world.land(undo("other", 5)))).toEqual(["rollback-mismatch"]);
  expect(codesOf(await world.land(undo("checkout", 5, "ffchg_nobody")))).toEqual(["unknown-parent"]);
  expect(await world.get("checkout")).toMatchObject({ percentage: 25, revision: "2" });
  expect(await world.land(undo("checkout", 5))).toMatchObject({ status: "applied" });
});

describe("dependencies", () => {
  test("cycles and unknown names are refused", async () => {
    await using world = await startWorld({
      flags: { a: {}, b: { prerequisites: ["a"] }, c: { prerequisites: ["b"] } },
    });
    await world.land(segment("staff", [STAFF]));
    await world.land(segment("all_staff", [IN_STAFF]));
    const tip = await world.ledgerTip();

    expect(codesOf(await world.propose("a", "--prerequisites", "c"))).toEqual(["dependency-cycle"]);
    expect(codesOf(await world.propose("a", "--prerequisites", "a"))).toEqual(["dependency-cycle"]);
    expect(
      codesOf(
        await world.propose("_segments/staff", "--conditions", json([{ op: "not_in_segment", segment: "all_staff" }])),
      ),
    ).toEqual(["dependency-cycle"]);
    expect(codesOf(await world.propose("a", "--prerequisites", "nope"))).toEqual(["unknown-flag"]);
    expect(codesOf(await world.propose("a", "--allowlist", json([{ op: "in_segment", segment: "nope" }])))).toEqual([
      "unknown-segment",
    ]);
    expect(codesOf(await world.land(create("A")))).toEqual(["name-clash"]);
    expect((await world.git("diff", "--name-only", tip, "flagwright/ledger")).split("\n")).not.toContainEqual(
      expect.stringMatching(/^(state|published)/),
    );
  });

  test("two changes of one pull request cannot make a cycle between them", async () => {
    await using world = await startWorld({ flags: { "staging/a": {}, "staging/b": {} } });
    const needs = (name: string, other: string) =>
      envelope(
        "replace_targeting_rule",
        `staging/${name}`,
        { prerequisites: [], revision: "1" },
        { prerequisites: [other] },
      );
    const results = await world.landAll([needs("a", "b"), needs("b", "a")]);

    expect(results.flatMap(codesOf)).toEqual(["dependency-cycle"]);
    expect(await world.get("staging/b")).toMatchObject({ prerequisites: [] });
  });

  test("a flag that another depends on cannot be archived, and its change moves that one's revision", async () => {
    await using world = await startWorld({ flags: { a: { percentage: 100 }, b: { prerequisites: ["a"] } } });
    world.advance("2d");

    expect(codesOf(await world.propose("a", "--archive"))).toEqual(["has-dependents"]);
    await world.land(turn("a", false));
    expect(await world.get("b")).toMatchObject({ revision: "2" });
  });

  test("a kill switch cannot be archived while it holds something off", async () => {
    await using world = await startWorld({
      flags: { stop: { binding: "kill_switch", tools: ["refund"], enabled: false } },
    });
    world.advance("2d");

    expect(codesOf(await world.propose("stop", "--archive"))).toEqual(["kill-in-force"]);
  });
});

describe("the changes of one pull request", () => {
  const flags = { "staging/a": {}, "staging/b": {}, "staging/c": {} };

  test("stand or fall together, apart from switch-offs and metadata", async () => {
    await using world = await startWorld({ flags });
    const owner = envelope(
      "set_flag_metadata",
      "staging/a",
      { owner: "@acme/payments", revision: "1" },
      { owner: "tom" },
      { rollback: undefined },
    );
    const results = await world.landAll([
      rollOut("staging/a", 5, 50),
      rollOut("staging/b", 5, 50, "7"),
      turn("staging/c", false),
      owner,
    ]);

    expect(results.map((each) => [each.operation, each.status, ...codesOf(each)])).toEqual([
      ["set_flag_metadata", "applied"],
      ["set_rollout_percentage", "rejected", "set-refused"],
      ["set_rollout_percentage", "stale", "stale"],
      ["set_boolean_flag", "applied"],
    ]);
    expect(await world.get("staging/a")).toMatchObject({ percentage: 5, revision: "1" });
  });

  test("do not make each other stale, and may build on each other", async () => {
    await using world = await startWorld({ flags: { "staging/a": {}, "staging/b": { prerequisites: ["a"] } } });
    const results = await world.landAll([
      rollOut("staging/a", 5, 50),
      rollOut("staging/b", 5, 50),
      create("staging/added", { allowlist: [IN_STAFF] }),
      segment("staging/staff", [STAFF]),
    ]);

    expect(results.map(({ status }) => status)).toEqual(["applied", "applied", "applied", "applied"]);
    expect(await world.get("staging/b")).toMatchObject({ percentage: 50, revision: "3" });
  });

  test("are one a flag", async () => {
    await using world = await startWorld({ flags });
    const results = await world.landAll([rollOut("staging/a", 5, 50), rollOut("staging/a", 5, 60)]);

    expect(results.map(codesOf)).toEqual([["same-flag-twice"], ["same-flag-twice"]]);
    expect(await world.get("staging/a")).toMatchObject({ percentage: 5 });
  });
});
