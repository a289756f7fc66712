import { expect, test } from "vitest";
import { create, envelope, rollOut, turn } from "../../support/envelopes.ts";
import { DAY } from "../../support/memory/decisions.ts";
import { allowSets, POLICY, startMemoryWorld, type MemoryWorld } from "../../support/memory/world.ts";

const statuses = (results: any[]) => results.map(({ status }) => String(status));

/** The commits whose pull request a run asks the forge about. */
async function tracedBy(world: MemoryWorld) {
  const asked: string[] = [];
  const { port } = world.forge;
  const landingOf: typeof port.landingOf = (commit, line) => (asked.push(commit), port.landingOf(commit, line));
  await world.apply({ forge: async () => ({ ...port, landingOf }) });
  return asked;
}

test("a switch-off that was merged last is applied first", async () => {
  const world = await startMemoryWorld({ flags: { pay: {}, other: {} } });
  world.merge(world.open(rollOut("other", 5, 25)));
  world.merge(world.open(turn("pay", false)));

  expect((await world.apply()).results.map(({ operation }) => operation)).toEqual([
    "set_boolean_flag",
    "set_rollout_percentage",
  ]);
});

test("while the policy does not load, the last good one judges a switch-off, and the rest waits", async () => {
  const world = await startMemoryWorld({ policy: allowSets, flags: { pay: {}, other: {} } });
  world.forge.push("admin", { [POLICY]: "{" });
  world.merge(world.open([turn("pay", false), rollOut("other", 5, 25)]));

  expect(statuses((await world.apply()).results)).toEqual(["applied", "pending"]);
  expect(world.get("other").revision).toBe("1");
});

test("a run goes back for what is pending, and not for what was finished behind it", async () => {
  const world = await startMemoryWorld({ flags: { pay: {} } });
  world.provider.read = () => Promise.reject(new Error("503"));
  world.merge(world.open(create("outside/production/far")));
  const waiting = world.git.tip();
  await world.apply();
  await world.land(rollOut("pay", 5, 25));

  expect(await tracedBy(world)).toEqual([waiting]);
});

test("an archive comes after the change that lets go of its flag", async () => {
  const world = await startMemoryWorld({
    policy: allowSets,
    flags: { base: { percentage: 100 }, top: { prerequisites: ["base"] } },
  });
  world.advance(DAY);
  const results = await world.landAll([
    envelope("archive_flag", "base", { revision: "1" }, {}),
    envelope("replace_targeting_rule", "top", { prerequisites: ["base"], revision: "1" }, { prerequisites: [] }),
  ]);

  expect(statuses(results)).toEqual(["applied", "applied"]);
});

test("a rollback that needs a person takes its set with it", async () => {
  const world = await startMemoryWorld({ policy: allowSets, flags: { pay: { percentage: 25 }, other: {} } });
  const files = await world.rollbackOf((await world.land(rollOut("pay", 25, 5))).request_id);
  await world.land(rollOut("pay", 5, 6, "2"));

  expect(statuses(await world.landAll([files, rollOut("other", 5, 25)])).sort()).toEqual(["needs_review", "rejected"]);
  expect(world.get("other").revision).toBe("1");
});

test.each([
  ["release", 5, 25, 30, "Wait until"],
  ["release", 5, 20, 30, "Request 25% or less."],
  ["permission", 100, 80, 75, "Wait until"],
  ["permission", 100, 90, 75, "Request 80% or more."],
])("a %s flag's step from %i to %i counts for exactly a day", async (kind, first, second, third, fix) => {
  const world = await startMemoryWorld({ flags: { pay: { kind, percentage: first } } });
  world.advance(DAY);
  world.editPolicy(({ rules }) => rules.push({ max_percentage_step: 20 }));
  await world.land(rollOut("pay", first, second));
  const endsAt = Date.parse(world.entries().at(-1).at) + DAY;
  const next = async (at: number) => {
    world.merge(world.open(rollOut("pay", second, third, "2")));
    return (await world.apply({ clock: () => at })).results;
  };

  expect(await next(endsAt - 1)).toMatchObject([{ findings: [{ fix: expect.stringContaining(fix) }] }]);
  expect(await next(endsAt)).toMatchObject([{ status: "applied" }]);
});

test("a rule on a flag also judges a change to the kill switch that guards it", async () => {
  const kill = { kind: "operational", binding: "kill_switch", percentage: 100, guards: ["pay"] };
  const world = await startMemoryWorld({ flags: { pay: {}, kill } });
  world.editPolicy(({ rules }) => rules.push({ when: { flag: "pay" }, deny: true }));
  const unguard = envelope(
    "set_flag_metadata",
    "kill",
    { guards: ["pay"], revision: null },
    { guards: null },
    { rollback: undefined },
  );

  for (const change of [turn("kill", false), unguard])
    expect(await world.land(change)).toMatchObject({ findings: [{ code: "denied-by-rule" }] });
  expect(world.get("kill")).toMatchObject({ revision: "1", metadata: { guards: ["pay"] } });
});

test("a change waits for a member of its set that cannot be told, and then both are applied", async () => {
  const world = await startMemoryWorld({ policy: allowSets, flags: { pay: {} } });
  const read = world.provider.read.bind(world.provider);
  world.provider.read = () => Promise.reject(new Error("503"));

  expect(statuses(await world.landAll([rollOut("pay", 5, 25), create("outside/production/far")]))).toEqual([
    "pending",
    "pending",
  ]);
  expect(world.get("pay").revision).toBe("1");
  world.provider.read = read;
  expect(statuses((await world.apply()).results)).toEqual(["applied", "applied"]);
});

test("a release may come down by any step", async () => {
  const world = await startMemoryWorld({ flags: { pay: { percentage: 90 } } });
  world.editPolicy(({ rules }) => rules.push({ max_percentage_step: 20 }));

  expect(await world.land(rollOut("pay", 90, 10))).toMatchObject({ status: "applied" });
});
