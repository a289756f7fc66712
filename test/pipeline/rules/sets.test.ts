import { expect, test } from "vitest";
import { create, pathOf, rollOut, segment, turn } from "../../support/envelopes.ts";
import {
  acknowledge,
  check,
  cutOff,
  ending,
  FAR,
  PRO,
  relabel,
  retarget,
  tag,
} from "../../support/memory/decisions.ts";
import { allowSets, startMemoryWorld } from "../../support/memory/world.ts";

const raise = (name: string) => rollOut(name, 5, 25);
const BROKEN = { "changes/z.json": "{" };
const start = () => startMemoryWorld({ policy: allowSets, flags: { a: {}, b: {}, [FAR]: {} } });

test.each<[string, object[], string[]]>([
  ["a stale change takes its set along", [raise("a"), rollOut("b", 6, 25)], ["rejected set-refused", "stale stale"]],
  ["an unreadable file takes its set along", [raise("a"), BROKEN], ["rejected set-refused", "rejected invalid-json"]],
  ["one that changes nothing stays so", [rollOut("a", 5, 5), raise("z")], ["no_change", "rejected unknown-flag"]],
  ["a switch-off stands alone", [turn("a", false), raise("z")], ["write", "rejected unknown-flag"]],
  ["a stale switch-off falls alone", [raise("a"), turn("b", false, "9")], ["write", "stale stale"]],
  ["metadata stands alone", [tag("a"), raise("z")], ["write", "rejected unknown-flag"]],
  ["metadata of no flag falls alone", [tag("z"), raise("a")], ["rejected unknown-flag", "write"]],
  [
    "a misplaced acknowledgement falls alone",
    [acknowledge("nowhere/z", "1"), raise("a")],
    ["rejected unknown-environment", "write"],
  ],
  ["a flag may have its metadata changed too", [tag("a"), raise("a")], ["write", "write"]],
  [
    "its metadata may change only once",
    [tag("a"), relabel("a", { flow: null }, { flow: true })],
    Array(2).fill("rejected same-flag-twice"),
  ],
  ["unknown flags are not the same flag", [raise("y"), raise("z")], Array(2).fill("rejected unknown-flag")],
  [
    "a new flag may be named by a change that sorts before it",
    [retarget("a", { prerequisites: [] }, { prerequisites: ["z"] }), create("z")],
    ["write", "write"],
  ],
  [
    "a new segment may be named by a new flag that sorts before it",
    [create("A1", { allowlist: [{ op: "in_segment", segment: "staff" }] }), segment("staff", [PRO])],
    ["write", "write"],
  ],
])("in one pull request, %s", async (_, changes, ends) => {
  expect((await check(await start(), changes)).map(ending)).toEqual(ends);
});

test("a change is not made stale by one to its prerequisite in the same set", async () => {
  const world = await startMemoryWorld({ policy: allowSets, flags: { a: {}, b: { prerequisites: ["a"] } } });

  expect((await world.landAll([raise("a"), raise("b")])).map(ending)).toEqual(["applied", "applied"]);
  expect(world.get("b")).toMatchObject({ revision: "3", flag: { percentage: 25 } });
});

test("acknowledgements and metadata are decided first, so that the rest may build on them", async () => {
  const decisions = await check(await start(), [
    raise("a"),
    create("c"),
    segment("staff", [PRO]),
    tag("b"),
    acknowledge("z", null),
  ]);

  expect(decisions.map(({ change }) => change?.request.target.name)).toEqual(["z", "b", "staff", "c", "a"]);
});

test("neither a repeat nor a pruning is a member, even of a request that was refused", async () => {
  const world = await start();
  const [again, pruned] = [raise("y"), raise("z")];
  await world.landAll([again, pruned]);
  const files = { "changes/again.json": JSON.stringify(again), [pathOf(pruned)]: null };
  cutOff(world);

  expect((await world.landAll([files, turn(FAR, false, "101")])).map(ending)).toEqual([
    "rejected unknown-flag",
    "pending could-not-tell",
  ]);
});

test("beside a change that cannot be told, only what would be written waits, and it says for what", async () => {
  const world = await start();
  const unread = rollOut(FAR, 5, 25, "101");
  cutOff(world);

  expect(await check(world, [unread, raise("a"), rollOut("b", 5, 5), tag("b")])).toMatchObject([
    { verdict: "write" },
    { verdict: "pending", findings: [{ message: "It is down." }] },
    {
      verdict: "pending",
      findings: [{ message: `It is approved as a set with ${pathOf(unread)}, which is pending.` }],
      waitsFor: { submission: { path: pathOf(unread) } },
    },
    { verdict: "no_change" },
  ]);
});

test("a change that cannot be told falls with its set, so that no later run applies it alone", async () => {
  const world = await start();
  const mend = cutOff(world);
  const results = await world.landAll([rollOut(FAR, 5, 25, "101"), raise("z")]);
  mend();

  expect(results.map(ending)).toEqual(["rejected set-refused", "rejected unknown-flag"]);
  expect([(await world.apply()).results, world.provider.peek(FAR).revision]).toEqual([[], "101"]);
});

test("an unread switch-off keeps its own cause once merged, and before the merge it hides no refusal", async () => {
  const world = await start();
  const set = [turn(FAR, false, "101"), raise("z")];
  cutOff(world);

  expect((await check(world, set)).map(ending)).toEqual(["rejected set-refused", "rejected unknown-flag"]);
  expect(await world.landAll(set)).toMatchObject([
    { findings: [{ message: "It is down." }] },
    { findings: [{ message: expect.stringContaining(pathOf(set[0])) }] },
  ]);
});

test("each rule counts the changes that it selects, and the default counts the live ones that no rule limits", async () => {
  const world = await startMemoryWorld({ flags: { pay: {} } });
  world.editPolicy(({ rules }) =>
    rules.push({ name: "pairs", when: { flag: "x*" }, max_changes_per_pull_request: 2 }, { high_risk: true }),
  );
  const said = async (...names: string[]) =>
    (await check(world, [tag("pay"), ...names.map((name) => create(name))])).map(
      ({ findings }) => findings[0]?.message,
    );
  const excess =
    "This pull request makes 3 such changes, and policy allows 2 changes (pairs, policies/flagwright.json:1).";
  const none = undefined;

  expect(await said("a", "staging/a", "staging/b", "x1", "x2")).toEqual(Array(6).fill(none));
  expect(await said("a", "x1", "x2", "x3")).toEqual([
    none,
    expect.stringContaining("as a set"),
    excess,
    excess,
    excess,
  ]);
  expect(await said("a", "b")).toEqual([none, ...Array(2).fill(expect.stringContaining("the default"))]);
});

test.each<[string, object, string]>([
  ["switch-offs", { switch_off: true }, "applied"],
  ["its kind and proposer", { kind: "release", proposer: "agent" }, "rejected too-many-changes"],
])("a switch-off that went ahead is counted by the rule that selects %s", async (_, when, ends) => {
  const world = await startMemoryWorld({ flags: { pay: {}, [FAR]: {} } });
  world.editPolicy(({ rules }) => rules.push({ when, max_changes_per_pull_request: 1 }));
  const mend = cutOff(world);
  await world.landAll([turn("pay", false), rollOut(FAR, 5, 25, "101")]);
  mend();

  expect((await world.apply()).results.map(ending)).toEqual([ends]);
  expect(world.provider.peek(FAR).revision).toBe(ends === "applied" ? "102" : "101");
});

test("neither metadata that went ahead nor a repeat of an earlier switch-off counts toward the limit", async () => {
  const world = await startMemoryWorld({ flags: { pay: {}, [FAR]: {} } });
  const off = turn("pay", false);
  await world.land(off);
  const mend = cutOff(world);
  await world.landAll([tag("pay"), { "changes/again.json": JSON.stringify(off) }, rollOut(FAR, 5, 25, "101")]);
  mend();

  expect((await world.apply()).results.map(ending)).toEqual(["applied"]);
});

test("a change is judged with the metadata that its pull request sets, unless that is refused", async () => {
  const world = await start();
  world.editPolicy(({ rules }) =>
    rules.push({ when: { tag: "web", operation: "set_rollout_percentage" }, deny: true }),
  );
  const ends = async (metadata: object) => (await check(world, [metadata, rollOut(FAR, 5, 25, "101")])).map(ending);

  expect(await ends(tag(FAR))).toEqual(["write", "rejected denied-by-rule"]);
  expect(await ends(relabel(FAR, { tags: ["old"] }, { tags: ["web"] }))).toEqual(["stale stale", "write"]);
});
