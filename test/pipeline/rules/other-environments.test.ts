import { expect, test } from "vitest";
import { checkPullRequest } from "../../../src/pipeline/check-pull-request.ts";
import { envelope, rollOut } from "../../support/envelopes.ts";
import { amendReadings, archive, check, DAY, editByHand, ending, flagAt, tag } from "../../support/memory/decisions.ts";
import { allowSets, startMemoryWorld, type MemoryWorld } from "../../support/memory/world.ts";

const [STAGING, LIVE, OTHER] = ["outside/staging/far", "outside/production/far", "outside/production/other"];
const revalue = (key: string, more = {}) =>
  envelope("set_flag_value", key, { variant: true, revision: "101" }, { variant: "new" }, more);
const stagingOnly = (world: MemoryWorld) =>
  world.editPolicy(({ proposers }) => (proposers.agent.allow[0].flags = ["*/staging/*"]));
const cutOffProduction = (world: MemoryWorld) =>
  amendReadings(world, (_, { environment }) => {
    if (environment === "production") throw new Error("It is down.");
    return {};
  });

/** A service that keeps a flag's archive and its variant for all environments at once. */
async function start(percentage = 100) {
  const world = await startMemoryWorld({
    policy: (policy) => (allowSets(policy), (policy.projects.outside.environments.staging = { live: false })),
    flags: { [STAGING]: { percentage: 100 }, [LIVE]: { percentage }, [OTHER]: {} },
  });
  amendReadings(world, ({ prepare, served }, target) => ({
    siblings: [{ ...target, environment: target.environment === "staging" ? "production" : "staging" }],
    prepare: (wanted: any) => ({
      ...prepare(wanted),
      everywhere: wanted.served.archived || wanted.served.flag.variant !== served.flag.variant,
    }),
  }));
  world.advance(DAY);
  return world;
}

test.each<[string, (world: MemoryWorld) => unknown, object]>([
  [
    "an edit there that the ledger has not seen",
    (world) => editByHand(world, LIVE, { percentage: 0 }),
    {
      message:
        "It would be archived in production too. It has changed there since the ledger last read it, and conversations from before then may be running.",
      fix: "Record that with flagwright drift, and wait for them to end.",
    },
  ],
  [
    "the proposer's scope",
    stagingOnly,
    { message: `This also changes ${LIVE}, which agent may not.`, fix: "Ask a code owner to make this change." },
  ],
  [
    "an environment that the policy lacks",
    (world) => world.editPolicy(({ projects }) => delete projects.outside.environments.production),
    { fix: "Add outside/production to the policy, or switch the flag off there." },
  ],
  [
    "code that reads the flag, once",
    ({ forge }) => forge.push("admin", { "app.ts": 'flag("far");\n' }),
    { code: "flag-in-use" },
  ],
])("a refused archive points at its operation, and names %s", async (_, spoil, finding) => {
  const world = await start();
  spoil(world);

  expect(await check(world, archive(STAGING, "101"))).toMatchObject([
    { verdict: "rejected", findings: [{ line: 3, ...finding }] },
  ]);
});

test.each<[string, (world: MemoryWorld) => unknown]>([
  ["is gone", ({ provider }) => provider.flags.delete(LIVE)],
  ["is archived already", ({ provider }) => provider.set(LIVE, { ...provider.peek(LIVE).served, archived: true })],
])("an archive does not wait for an environment where the flag %s", async (_, remove) => {
  const world = await start(50);
  remove(world);

  expect((await check(world, archive(STAGING, "101"))).map(ending)).toEqual(["write"]);
});

test("an environment that cannot be read is not judged by the ledger, unless it is the credential that is missing", async () => {
  const world = await start(50);
  cutOffProduction(world);
  expect(await check(world, archive(STAGING, "101"))).toMatchObject([
    { verdict: "pending", findings: [{ message: "It is down." }] },
  ]);

  const ports = world.ports();
  ports.providers.missingCredential = (_, { environment }) => (environment === "production" ? "TOKEN" : undefined);
  const number = world.open(archive(STAGING, "101"));
  const { card } = await checkPullRequest(ports, { number, comment: false, queued: true });
  expect(card.decisions.map(ending)).toEqual(["rejected rollout-unfinished"]);
});

test("a flag that depends on the archived one is not taken to be archived with it", async () => {
  const world = await start();
  amendReadings(world, () => ({ dependents: [flagAt(OTHER)] }));

  expect((await check(world, archive(STAGING, "101"))).map(ending)).toEqual(["rejected has-dependents"]);
});

test("a change that reaches every environment needs the owners of each, and the same owners only once", async () => {
  const world = await start();
  const owners = async (change: object) => (await check(world, change))[0].approval?.standings.map(({ from }) => from);
  expect(await owners(revalue(STAGING))).toEqual([["@maria"]]);

  world.forge.push("admin", {
    CODEOWNERS: "* @maria\n/changes/outside/production/ @tom\n/changes/outside/staging/near/ @ana\n",
  });
  amendReadings(world, () => ({ dependents: [flagAt("outside/staging/near")] }));
  expect(await owners(revalue(STAGING))).toEqual([["@maria"], ["@tom"]]);
  expect(await owners(rollOut(STAGING, 100, 50, "101"))).toEqual([["@maria"]]);
});

test("a change that is no archive does not wait for a reading of its flag elsewhere", async () => {
  const world = await start();
  cutOffProduction(world);

  expect((await check(world, [revalue(STAGING), tag(LIVE)])).map(ending)).toEqual(["pending could-not-tell", "write"]);
});

test("the scheduler's rollback may reach as far as its parent did, but not where the policy has ceased to govern", async () => {
  const world = await start();
  const { request_id } = await world.land(revalue(STAGING, { rollback: { expires_at: "2027-01-06T00:00:00Z" } }));
  const files = await world.rollbackOf(request_id);
  world.advance(DAY);
  const ends = async () => (await check(world, files, { by: "github-actions[bot]" })).map(ending);
  world.editPolicy((policy) => delete policy.proposers);
  expect(await ends()).toEqual(["write"]);

  world.editPolicy(({ projects }) => delete projects.outside.environments.production);
  expect(await ends()).toEqual(["rejected side-effect-not-allowed"]);
});

test("one flag may change in two environments at once only if neither change reaches the other", async () => {
  const world = await start();
  const said = async (...changes: object[]) =>
    (await check(world, changes)).flatMap(({ findings }) => findings.map(({ message, fix }) => `${message} ${fix}`));
  const lower = (key: string) => rollOut(key, 100, 50, "101");
  const twice = (text: string) => [text, text];

  expect(await said(lower(STAGING), lower(LIVE))).toEqual([]);
  expect(await said(revalue(STAGING), revalue(OTHER))).toEqual([]);
  expect(await said(revalue(STAGING), lower(LIVE))).toEqual(
    twice(
      "This is changed in production and staging, and the provider makes one of those changes in every environment. Keep one, and propose what is left once it is applied.",
    ),
  );
  expect(await said(revalue(STAGING), lower(STAGING))).toEqual(
    twice("2 envelopes here change this flag. Keep one, and propose the next once it is applied."),
  );
});

test("a proposer that the policy names scheduler is held to its own scope", async () => {
  const world = await start();
  stagingOnly(world);
  world.editPolicy((policy) => (policy.proposers = { scheduler: policy.proposers.agent }));

  expect((await check(world, revalue(STAGING))).map(ending)).toEqual(["rejected side-effect-not-allowed"]);
});

test("a merge queue that cannot tell who the proposer is leaves its reach to the apply job", async () => {
  const world = await start();
  world.forge.push("admin", { CODEOWNERS: "* @acme/web\n" });

  expect((await check(world, revalue(STAGING), { by: "sam", queued: true })).map(ending)).toEqual(["write"]);
});
