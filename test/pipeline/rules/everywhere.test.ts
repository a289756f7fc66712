import { expect, test } from "vitest";
import { create, envelope, rollOut, turn } from "../../support/envelopes.ts";
import { DAY } from "../../support/memory/decisions.ts";
import { startMemoryWorld, type MemoryWorld } from "../../support/memory/world.ts";

const [STAGING, LIVE] = ["outside/staging/far", "outside/production/far"];
const KILL = { kind: "operational", expires_at: undefined, binding: "kill_switch", tools: ["refund"] };
const targetOf = (key: string) => {
  const [project, environment, name] = key.split("/");
  return { project, environment, name, type: "flag" };
};
const archive = (key = STAGING) => envelope("archive_flag", key, { revision: "101" }, {});
const codesOf = ({ findings }: any) => findings.map(({ code }) => code);
const edit = ({ provider }: MemoryWorld, key: string, fields: object) =>
  provider.set(key, { flag: { ...provider.peek(key).served.flag!, ...fields } });

/** A service that keeps a flag's archive for all of its environments at once. Both have been at rest for a day. */
async function start({ live = {}, dependents = [] as string[] } = {}) {
  const world = await startMemoryWorld({
    policy: ({ projects }) => (projects.outside.environments.staging = { live: false }),
    flags: { [STAGING]: { percentage: 100 }, [LIVE]: { percentage: 100, ...live } },
  });
  const { provider } = world;
  const [read, write] = [provider.read.bind(provider), provider.write.bind(provider)];
  const twinOf = (key: string) => (key === LIVE ? STAGING : LIVE);
  provider.read = async (target) => {
    const reading = await read(target);
    return {
      ...reading,
      siblings: [targetOf(twinOf(`outside/${target.environment}/${target.name}`))],
      dependents: dependents.map(targetOf),
      prepare: (wanted) => ({ ...reading.prepare(wanted), everywhere: wanted.served.archived }),
    } as any;
  };
  provider.write = async (calls: any[]) => {
    const twin = twinOf(calls[0].path);
    if (calls[0].body.served.archived) provider.set(twin, { ...provider.peek(twin).served, archived: true });
    return write(calls);
  };
  provider.writes.length = 0;
  world.advance(DAY);
  return world;
}

test("an archive's effect on another environment is recorded as observed, not as drift", async () => {
  const world = await start();

  expect(await world.land(archive())).toMatchObject({ status: "applied" });
  expect(world.entries().slice(-2)).toMatchObject([
    { type: "outcome" },
    { type: "observation", target: targetOf(LIVE), provider: "launchdarkly", observed: { archived: true } },
  ]);
  expect(world.ledgerFile(`state/${LIVE}.json`)).not.toHaveProperty("drift");
});

test("an edit to the other environment just before the write is drift", async () => {
  const world = await start();
  const push = world.git.push.bind(world.git);
  world.git.push = (...args) => {
    world.git.push = push;
    edit(world, LIVE, { variant: "edited" });
    return push(...args);
  };
  await world.land(archive());

  expect(world.entries().slice(-2)).toMatchObject([
    { type: "drift", observed: { flag: { variant: "edited" } } },
    { type: "observation", observed: { archived: true } },
  ]);
});

test("a kill that the archive would lift elsewhere meanwhile stays in force", async () => {
  const world = await start({ live: KILL });
  const push = world.git.push.bind(world.git);
  world.git.push = (...args) => {
    world.git.push = push;
    edit(world, LIVE, { enabled: false });
    return push(...args);
  };
  await world.land(archive());

  expect(world.entries().at(-1)).toMatchObject({ type: "drift", observed: { archived: true } });
  expect(world.ledgerFile("published/outside/production/flags.json").config.controls.far).toMatchObject({
    killed: true,
    tools: ["refund"],
  });
});

test("a change that stays in its environment neither reads nor records another", async () => {
  const world = await start();
  edit(world, LIVE, { variant: "edited" });
  await world.land(rollOut(STAGING, 100, 50, "101"));

  expect(world.entries().filter(({ type }) => type === "drift")).toEqual([]);
  expect(world.get(LIVE).flag.variant).toBe(true);
});

test.each<[string, string, (world: MemoryWorld) => unknown]>([
  ["rollout-unfinished", "archived in production too", (world) => edit(world, LIVE, { percentage: 50 })],
  ["archive-too-early", "since the ledger last read it", (world) => edit(world, LIVE, { percentage: 0 })],
  [
    "rollout-unfinished",
    "not modelled",
    ({ provider }) => provider.set(LIVE, { ...provider.peek(LIVE).served, unmodelled: { rules: ["odd"] } }),
  ],
  [
    "side-effect-not-allowed",
    `${LIVE}, which agent may not`,
    (world) => world.editPolicy(({ proposers }) => (proposers.agent.allow[0].flags = ["*/staging/*"])),
  ],
  [
    "side-effect-not-allowed",
    `${LIVE}, which the policy does not govern`,
    (world) => world.editPolicy(({ projects }) => delete projects.outside.environments.production),
  ],
])("an archive from staging is refused for production's sake: %s, %s", async (code, message, spoil) => {
  const world = await start();
  spoil(world);

  expect(await world.land(archive())).toMatchObject({
    status: "rejected",
    findings: [{ code, message: expect.stringContaining(message), fix: expect.stringMatching(/\w\.$/) }],
  });
  expect(world.provider.writes).toEqual([]);
});

test("an archive from production is not held up by staging's rollout", async () => {
  const world = await start();
  edit(world, STAGING, { percentage: 50 });

  expect(await world.land(archive(LIVE))).toMatchObject({ status: "applied" });
});

test("an archive waits while a live environment cannot be read", async () => {
  const world = await start();
  const read = world.provider.read.bind(world.provider);
  world.provider.read = (target) =>
    target.environment === "staging" ? read(target) : Promise.reject(new Error("503"));

  expect(await world.land(archive())).toMatchObject({ status: "pending", findings: [{ code: "could-not-tell" }] });
  expect(world.provider.writes).toEqual([]);
});

test("an archive and a change to the same flag elsewhere are not taken together", async () => {
  const world = await start();
  const results = await world.landAll([archive(), rollOut(LIVE, 100, 50, "101")]);

  expect(results.map(codesOf)).toEqual([["same-flag-twice"], ["archive-too-early", "same-flag-twice"]]);
  expect(world.provider.writes).toEqual([]);
});

test("a change is judged for the flags that need it in its own environment alone", async () => {
  const world = await start({ dependents: ["outside/staging/near", "outside/production/distant"] });
  const deny = (flag: string) => world.editPolicy((policy) => (policy.rules = [{ when: { flag }, deny: true }]));

  deny("near");
  expect(codesOf(await world.land(turn(STAGING, false, "101")))).toEqual(["denied-by-rule"]);
  deny("distant");
  expect(await world.land(turn(STAGING, false, "101"))).toMatchObject({ status: "applied" });
});

test("a new flag is looked for in the other environments", async () => {
  const world = await start();
  const write = world.provider.write.bind(world.provider);
  world.provider.write = (calls: any[]) => {
    world.provider.set("outside/production/fresh", { flag: { ...calls[0].body.served.flag, enabled: false } });
    return write(calls);
  };
  await world.land(create("outside/staging/fresh"));

  expect(world.get("outside/production/fresh")).toEqual({
    revision: "101",
    flag: expect.objectContaining({ enabled: false }),
  });
});
