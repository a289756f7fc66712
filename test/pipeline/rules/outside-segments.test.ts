import { expect, test } from "vitest";
import { create, envelope, rollOut, segment } from "../../support/envelopes.ts";
import { receipt } from "../../support/memory/provider.ts";
import { startMemoryWorld, type MemoryWorld } from "../../support/memory/world.ts";

const [FAR, STAFF] = ["outside/production/far", "outside/production/staff"];
const conditions: any = [{ attribute: "staff", op: "in", values: [true] }];
const allowlist: any[] = ["staff", "beta"].map((name) => ({ op: "in_segment", segment: name }));
const segmentsSeen = (world: MemoryWorld) =>
  world
    .entries()
    .flatMap(({ type, target }) => (target?.type === "segment" ? `${type} ${target.name}` : []))
    .sort();

/** Two segments that the ledger has not seen. `reads` notes each reading of one, and `onRead` comes before it. */
async function start(onRead: (name: string) => unknown = () => {}) {
  const world = await startMemoryWorld();
  const { provider } = world;
  for (const key of [STAFF, "outside/production/beta"]) provider.set(key, { segment: { match: "all", conditions } });
  const [read, reads] = [provider.read.bind(provider), [] as string[]];
  provider.read = async (target) => {
    if (target.type === "segment") await (reads.push(target.name), onRead(target.name));
    return read(target);
  };
  return { world, reads };
}

function makeByHand({ provider }: MemoryWorld) {
  const rest = { exclude: [], prerequisites: [], rules: [], percentage: 5, variant: true, fallback: false };
  provider.set(FAR, { flag: { enabled: true, allowlist, ...rest } });
}
const adopt = () =>
  envelope(
    "set_flag_metadata",
    FAR,
    { kind: null, owner: null, revision: null },
    { kind: "operational", owner: "@acme/payments" },
    { rollback: undefined },
  );

test("adopting a flag takes a first reading of its segments, and later changes do not read them again", async () => {
  const { world, reads } = await start();
  makeByHand(world);
  expect((await world.land(adopt())).status).toBe("applied");
  expect(segmentsSeen(world)).toEqual(["observation beta", "observation staff"]);

  expect((await world.land(rollOut(FAR, 5, 25, "101"))).status).toBe("applied");
  expect(reads).toEqual(["staff", "beta"]);
});

test("a write that may have arrived has its segments watched too", async () => {
  const { world } = await start();
  world.provider.write = async () => receipt("unknown");

  expect((await world.land(create(FAR, { allowlist }))).status).toBe("unverified");
  expect(segmentsSeen(world)).toEqual(["observation beta", "observation staff"]);
});

test("a refused change has no segment read", async () => {
  const { world, reads } = await start();
  await world.land(create(FAR));
  makeByHand(world);

  expect([(await world.land(rollOut(FAR, 5, 25, "101"))).status, reads]).toEqual(["stale", []]);
});

test("a segment that cannot be read fails nothing, and the others are still watched", async () => {
  const { world } = await start((name) => name === "staff" && Promise.reject(new Error("503")));

  expect((await world.land(create(FAR, { allowlist }))).status).toBe("applied");
  expect(segmentsSeen(world)).toEqual(["observation beta"]);
});

test("a segment that another run has recorded meanwhile is left to it", async () => {
  const { world, reads } = await start(async () => {
    if (reads.length > 1) return;
    await world.land(create("outside/production/near", { allowlist }));
  });
  await world.land(create(FAR, { allowlist }));

  expect(segmentsSeen(world)).toEqual(["observation beta", "observation staff"]);
});

test("a built-in flag's segments are never asked of a provider", async () => {
  const { world, reads } = await start();
  await world.land(segment("staff", conditions));

  expect([(await world.land(create("pay", { allowlist: allowlist.slice(0, 1) }))).status, reads]).toEqual([
    "applied",
    [],
  ]);
});
