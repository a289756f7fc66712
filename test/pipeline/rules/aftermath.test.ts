import { expect, test } from "vitest";
import { create, envelope, rollOut, turn } from "../../support/envelopes.ts";
import { allowSets, startMemoryWorld, type MemoryWorld } from "../../support/memory/world.ts";

const [FAR, NEAR] = ["outside/production/far", "outside/production/near"];
const KILL = { kind: "operational", expires_at: undefined, binding: "kill_switch", percentage: 100, tools: ["refund"] };
const receipt = (execution: any) => ({ execution, provider_request_id: null, replies: [] });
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
