import { expect, test } from "vitest";
import { create, envelope, rollOut, segment } from "../../support/envelopes.ts";
import { receipt } from "../../support/memory/provider.ts";
import { allowSets, startMemoryWorld, type MemoryWorld } from "../../support/memory/world.ts";

const [STAGING, LIVE] = ["outside/staging/far", "outside/production/far"];
const conditions: any = [{ attribute: "staff", op: "in", values: [true] }];
const needBase = (key = STAGING) =>
  envelope("replace_targeting_rule", key, { prerequisites: [], revision: "101" }, { prerequisites: ["base"] });
const edit = ({ provider }: MemoryWorld, fields: object) =>
  provider.set(LIVE, { flag: { ...provider.peek(LIVE).served.flag!, ...fields } });

/** `calls` notes what the provider is asked. `effect` is what a write in staging does besides, and may answer it. */
async function start(effect: (world: MemoryWorld) => any = () => {}) {
  const world = await startMemoryWorld({
    policy: (policy) => {
      allowSets(policy);
      policy.projects.outside.environments = { staging: {}, production: {} };
    },
    flags: { "outside/staging/base": {}, "outside/production/base": {}, [STAGING]: {}, [LIVE]: {} },
  });
  const { provider } = world;
  const [read, write, calls] = [provider.read.bind(provider), provider.write.bind(provider), [] as string[]];
  provider.read = (target) => (calls.push(`${target.project}/${target.environment}`), read(target));
  provider.write = async (given) => {
    calls.push("write");
    return (given[0].path.includes("staging") && effect(world)) || write(given);
  };
  const before = world.entries().length;
  const recorded = () =>
    world
      .entries()
      .slice(before)
      .map(({ type, status, target }) => `${status ?? type} ${target.environment}`);
  return { world, calls, recorded };
}

const [HERE, THERE] = ["outside/staging", "outside/production"];

test.each<[string, () => object, string[]]>([
  ["a rollout", () => rollOut(STAGING, 5, 25, "101"), [HERE, "write", HERE]],
  ["prerequisites", needBase, [HERE, THERE, "write", HERE, THERE]],
  ["a new flag", () => create("outside/staging/new"), [HERE, THERE, "write", HERE, THERE]],
  ["a segment", () => segment("outside/staging/staff", conditions), [HERE, THERE, "write", HERE, THERE]],
])(
  "around a write of %s, the project's other environments are read only if it may be shared",
  async (_, change, asked) => {
    const { world, calls } = await start();

    expect((await world.land(change())).status).toBe("applied");
    expect(calls).toEqual(asked);
  },
);

test("a flag that the write also made elsewhere gets one first observation there", async () => {
  const { world, recorded } = await start(({ provider }) => provider.set(`${THERE}/new`, provider.peek(LIVE).served));
  await world.land(create(`${HERE}/new`));

  expect(recorded()).toEqual(["observation staging", "attempt staging", "applied staging", "observation production"]);
  expect(world.get(`${THERE}/new`).revision).toBe("101");
});

test("an environment that the write left alone gets no entry, not even a first one", async () => {
  const { world, recorded } = await start();
  await world.land(create(`${HERE}/new`));

  expect(recorded()).toEqual(["observation staging", "attempt staging", "applied staging"]);
});

test("a change elsewhere is not put down to a write that was refused", async () => {
  const { world, recorded } = await start((own) => (edit(own, { percentage: 70 }), receipt("refused")));
  await world.land(needBase());

  expect(recorded()).toEqual(["attempt staging", "failed staging"]);
});

test.each([
  ["before", 1],
  ["after", 2],
])("another environment that cannot be read %s the write is left for drift to find", async (_, failing) => {
  const { world, recorded } = await start((own) => edit(own, { prerequisites: ["base"] }));
  const read = world.provider.read.bind(world.provider);
  let reads = 0;
  world.provider.read = (target) =>
    target.environment === "production" && ++reads === failing ? Promise.reject(new Error("503")) : read(target);
  await world.land(needBase());

  expect([recorded(), reads]).toEqual([["attempt staging", "applied staging"], 2]);
});

test("an environment with an attempt of its own in the set is not read as a side effect", async () => {
  const { world, calls } = await start();
  await world.landAll([needBase(), needBase(LIVE)]);

  expect(calls.slice(2)).toEqual(["write", THERE, "write", HERE]);
});
