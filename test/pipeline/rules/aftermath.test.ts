import { expect, test } from "vitest";
import { LEASE_MS } from "../../../src/domain/decide/record.ts";
import { create, envelope, rollOut, turn } from "../../support/envelopes.ts";
import { receipt } from "../../support/memory/provider.ts";
import { allowSets, startMemoryWorld, type MemoryWorld } from "../../support/memory/world.ts";

const [FAR, NEAR] = ["outside/production/far", "outside/production/near"];
const KILL = { kind: "operational", expires_at: undefined, binding: "kill_switch", percentage: 100, tools: ["refund"] };
const recordOf = (world: MemoryWorld, key = FAR) => world.ledgerFile(`state/${key}.json`);
const controlsOf = (world: MemoryWorld) => world.ledgerFile("published/outside/production/flags.json").config.controls;
const edit = ({ provider }: MemoryWorld, percentage: number) =>
  provider.set(FAR, { flag: { ...provider.peek(FAR).served.flag!, percentage } });
const acknowledge = (revision: string | null) =>
  envelope("acknowledge_state", FAR, { revision }, {}, { rollback: undefined });

/** Leaves an attempt open, as a job does that is cancelled in mid-write. */
async function abandon(world: MemoryWorld, change: object) {
  const write = world.provider.write.bind(world.provider);
  world.provider.write = () => Promise.reject(new Error("The job was cancelled."));
  world.merge(world.open(change));
  await world.apply();
  world.provider.write = write;
}

test("an edit that made the provider refuse is drift, although another flag's attempt is open", async () => {
  const world = await startMemoryWorld({ flags: { [FAR]: {} } });
  await abandon(world, create(NEAR));
  world.provider.write = async () => (edit(world, 70), receipt("refused"));
  await world.land(rollOut(FAR, 5, 25, "101"));

  expect(world.entries().slice(-2)).toMatchObject([{ type: "drift" }, { status: "stale" }]);
  expect(recordOf(world)).toMatchObject({ drift: { before: { flag: { percentage: 5 } } } });
});

test("a write over an outside edit settles that drift, and a change of metadata does not", async () => {
  const world = await startMemoryWorld({ flags: { [FAR]: {} } });
  edit(world, 10);
  const tags = envelope(
    "set_flag_metadata",
    FAR,
    { tags: null, revision: null },
    { tags: ["a"] },
    { rollback: undefined },
  );

  await world.land(tags);
  expect(recordOf(world)).toHaveProperty("drift");
  await world.land(rollOut(FAR, 10, 25, "102"));
  expect(recordOf(world)).not.toHaveProperty("drift");
});

test.each([
  ["diverged", "accepted"],
  ["unverified", "unknown"],
])("a write that is %s holds the flag until someone acknowledges it", async (status, execution) => {
  const world = await startMemoryWorld({ flags: { [FAR]: {} } });
  const write = world.provider.write.bind(world.provider);
  world.provider.write = async () => (edit(world, 70), receipt(execution));
  const { request_id } = await world.land(rollOut(FAR, 5, 25, "101"));
  world.provider.write = write;

  expect(recordOf(world).hold).toMatchObject({ status, request_id });
  expect(await world.land(rollOut(FAR, 70, 75, "102"))).toMatchObject({ status: "needs_review" });
  await world.land(acknowledge("102"));
  expect(await world.land(rollOut(FAR, 70, 75, "102"))).toMatchObject({ status: "applied" });
});

test("a new flag that could not be read back keeps its metadata, and one that was never sent has none", async () => {
  const world = await startMemoryWorld({ policy: allowSets });
  world.provider.write = async () => {
    world.provider.read = () => Promise.reject(new Error("503"));
    return receipt("accepted");
  };
  const results = await world.landAll([create(FAR, { tags: ["auth"] }), create(NEAR)]);

  expect(results.map(({ status }) => status)).toEqual(["unverified", "failed"]);
  expect(world.get(FAR).metadata).toMatchObject({ kind: "release", tags: ["auth"] });
  expect(world.get(NEAR)).not.toHaveProperty("metadata");
});

test("a kill reaches applications with its attempt, and outlasts a switch that vanishes", async () => {
  const world = await startMemoryWorld({ flags: { [FAR]: KILL } });
  await abandon(world, turn(FAR, false, "101"));
  expect(controlsOf(world).far.killed).toBe(true);

  world.provider.flags.delete(FAR);
  world.advance(3_600_000);
  await world.apply();
  expect(controlsOf(world).far).toMatchObject({ killed: true, tools: ["refund"] });

  await world.land(acknowledge(null));
  expect(controlsOf(world)).toEqual({});
});

test("a change waits behind an open attempt on its flag, and a switch-off does not", async () => {
  const world = await startMemoryWorld({ flags: { [FAR]: {} } });
  await abandon(world, rollOut(FAR, 5, 25, "101"));

  expect(await world.land(rollOut(FAR, 5, 10, "101"))).toMatchObject({
    status: "pending",
    findings: [{ message: expect.stringContaining(`is being written to ${FAR}`) }],
  });
  expect(await world.land(turn(FAR, false, "101"))).toMatchObject({ status: "applied" });
});

test("a segment that an outside flag uses is read once, so that drift can tell an edit", async () => {
  const world = await startMemoryWorld();
  const staff = { segment: { match: "all", conditions: [{ attribute: "staff", op: "in", values: [true] }] } };
  world.provider.set("outside/production/staff", staff as any);
  const allowlist = [{ op: "in_segment", segment: "staff" }];
  await world.land(create(FAR, { allowlist }));
  await world.land(create(NEAR, { allowlist }));

  expect(world.entries().filter(({ target }) => target?.type === "segment")).toMatchObject([
    { type: "observation", provider: "launchdarkly", observed: staff },
  ]);
});

test("a run that stalls past half of its lease sends nothing", async () => {
  const world = await startMemoryWorld({ flags: { [FAR]: {} } });
  const push = world.git.push.bind(world.git);
  world.git.push = (...args) => (world.advance(LEASE_MS / 2 + 1000), push(...args));

  expect(await world.land(rollOut(FAR, 5, 25, "101"))).toMatchObject({
    status: "failed",
    execution: "not_attempted",
    findings: [{ message: "Nothing was sent. Half of the attempt's lease had passed." }],
  });
  expect(world.provider.writes).toHaveLength(1);
});

test("an abandoned attempt stays open while its flag cannot be read", async () => {
  const world = await startMemoryWorld({ flags: { [FAR]: {} } });
  const raise = rollOut(FAR, 5, 25, "101");
  await abandon(world, raise);
  world.advance(LEASE_MS);
  world.provider.read = () => Promise.reject(new Error("503"));

  expect(await world.apply()).toMatchObject({
    errors: [`${raise.request_id} is still open: 503`],
    results: [{ status: "pending", execution: "unknown", findings: [{ code: "being-written" }] }],
  });
  expect(world.entries().at(-1).type).toBe("attempt");
});

test("a job whose clock is behind the last one's still records what it reads", async () => {
  const world = await startMemoryWorld({ flags: { [FAR]: {} } });
  edit(world, 70);
  world.merge(world.open(rollOut(FAR, 5, 25, "101")));
  const behind = Date.parse(recordOf(world).read_at) - 1000;

  expect((await world.apply({ clock: () => behind })).results).toMatchObject([{ status: "stale" }]);
  expect(world.get(FAR).flag.percentage).toBe(70);
});
