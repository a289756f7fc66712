import { expect, test } from "vitest";
import { isoTime } from "../../../src/domain/time.ts";
import { create, filesOf, keyOf, pathOf, rollOut, turn } from "../../support/envelopes.ts";
import { DAY, FAR } from "../../support/memory/decisions.ts";
import { LEDGER } from "../../support/memory/git.ts";
import { allowSets, startMemoryWorld, type MemoryWorld } from "../../support/memory/world.ts";

const down = () => Promise.reject(new Error("503"));
const cursorsOf = (world: MemoryWorld) => world.ledgerFile("ledger.json").cursors;

test("a merge that cannot be traced waits for a day from when it was first seen, and then needs review", async () => {
  const world = await startMemoryWorld();
  const { floor } = cursorsOf(world);
  world.forge.port.landingOf = down;
  const change = create("pay");
  const waiting = {
    request_id: change.request_id,
    status: "pending",
    path: pathOf(change),
    pull_request: null,
    findings: [{ code: "could-not-tell", message: "503" }],
  };

  expect(await world.landAll(change)).toMatchObject([waiting]);
  const [commit, since, tip] = [world.git.tip(), isoTime(world.now()), world.git.tip(LEDGER)];
  expect(cursorsOf(world)).toMatchObject({ scanned: commit, floor, pending: [{ commit, since }] });

  world.advance(DAY - 1);
  expect((await world.apply()).results).toMatchObject([waiting]);
  expect(world.git.tip(LEDGER)).toBe(tip);

  world.advance(1);
  expect((await world.apply()).results).toMatchObject([
    { status: "needs_review", findings: [{ message: "For a day it could not be told who merged this. 503" }] },
  ]);
  expect(world.entries().at(-1).submission).toMatchObject({ via: "pull_request", merged: true, commit });
  expect([world.get("pay"), cursorsOf(world)]).toMatchObject([undefined, { floor: commit, pending: [] }]);
});

test("a pending result names its pull request, and an unreadable file waits with no id, operation or flag", async () => {
  const world = await startMemoryWorld();
  world.provider.read = down;
  expect(await world.land(create(FAR))).toMatchObject({ status: "pending", pull_request: 1 });

  world.forge.port.landingOf = down;
  expect((await world.landAll({ "changes/broken.json": "{" }))[1]).toMatchObject({
    status: "pending",
    request_id: null,
    operation: null,
    flag: null,
  });
});

test("what waits in an early batch stays pending in the cursors when a later one is applied", async () => {
  const world = await startMemoryWorld();
  world.provider.read = down;
  world.merge(world.open(create(FAR)));
  const commit = world.git.tip();
  await world.landAll(create("pay"));

  expect(cursorsOf(world)).toMatchObject({ scanned: world.git.tip(), pending: [{ commit }] });
});

test.each([
  ["its cursor", 1],
  ["the commit where the ledger began too", 2],
])("after a forced push that took %s, the branch is read again from further back", async (_, lost) => {
  const world = await startMemoryWorld({ flags: { pay: {} } });
  const { git } = world;
  const gone = [cursorsOf(world).floor, world.ledgerFile("ledger.json").began].slice(0, lost);
  const [line, asked] = [git.line.bind(git), [] as unknown[]];
  Object.assign(git, {
    line: async (since: string | null, tip: string) => (
      asked.push(since),
      gone.includes(since) ? undefined : line(since, tip)
    ),
  });

  expect(await world.landAll(rollOut("pay", 5, 25))).toMatchObject([{ status: "applied" }]);
  expect(asked).toEqual([...gone, lost === 1 ? world.ledgerFile("ledger.json").began : null]);
});

test("commits that bring no envelope are not traced, and cost no ledger commit", async () => {
  const world = await startMemoryWorld();
  const change = create("pay");
  await world.land(change);
  const tip = world.git.tip(LEDGER);
  world.forge.push("admin", { [pathOf(change)]: null, "notes.json": "{}" });
  world.forge.port.landingOf = down;

  expect([(await world.apply()).results, world.git.tip(LEDGER)]).toEqual([[], tip]);
});

test("a rebased pull request is one proposal: its net change, without what it prunes", async () => {
  const world = await startMemoryWorld({ policy: allowSets });
  const [old, dropped] = [create("old"), create("dropped")];
  await world.land(old);
  const number = world.open([create("first"), dropped]);
  world.forge.pushTo(number, { ...filesOf(create("second")), [pathOf(dropped)]: null, [pathOf(old)]: null });
  world.forge.merge(number, "maria", "rebase");

  expect((await world.apply()).results).toMatchObject([
    { flag: keyOf("first"), status: "applied" },
    { flag: keyOf("second"), status: "applied" },
  ]);
  expect(
    world
      .entries()
      .slice(2)
      .map(({ submission }) => submission.commit),
  ).toEqual([world.git.tip(), world.git.tip()]);
});

test("a rebased pull request whose last commit alone has an envelope is judged with its earlier commits", async () => {
  const world = await startMemoryWorld();
  const number = world.open({ CODEOWNERS: "* @maria @tom\n" });
  world.forge.pushTo(number, filesOf(create("pay")));
  world.forge.merge(number, "maria", "rebase");

  expect((await world.apply()).results).toMatchObject([{ status: "rejected" }]);
  expect(world.get("pay")).toBeUndefined();
});

test("where the forge knows each file's author, that is the proposer", async () => {
  const world = await startMemoryWorld();
  const change = create("pay");
  world.merge(world.open(change));
  world.forge.landings.at(-1)!.authors = new Map([[pathOf(change), { id: "stranger", bot: false }]]);
  await world.apply();

  expect(world.entries().at(-1)).toMatchObject({ status: "rejected", proposer: { id: "stranger" } });
  expect(world.get("pay")).toBeUndefined();
});

test.each([
  ["deleted", "changes/a.json", null, "withdrawn"],
  ["replaced", "changes/a.json", "[", "withdrawn"],
  ["not found again, since its name is not UTF-8", "changes/\uFFFD.json", null, "rejected"],
])("a merged file is withdrawn only if it is known to be gone: %s", async (_, path, text, status) => {
  const world = await startMemoryWorld();
  world.merge(world.open({ [path]: "{" }));
  world.forge.push("admin", { [path]: text });

  expect((await world.apply()).results[0]).toMatchObject({ path, status });
});

test.each([
  ["is still there", false, "other", true],
  ["was deleted", true, "pay", false],
])(
  "a switch-off may take the id of an earlier envelope only if that is gone: it %s",
  async (_, deleted, applied, enabled) => {
    const world = await startMemoryWorld({ flags: { pay: {}, other: {} } });
    const first = rollOut("other", 5, 25);
    world.merge(world.open(first));
    if (deleted) world.forge.push("admin", { [pathOf(first)]: null });
    const results = await world.landAll(turn("pay", false, "1", { request_id: first.request_id }));

    expect(results.filter(({ status }) => status === "applied")).toMatchObject([{ flag: keyOf(applied) }]);
    expect(world.get("pay").flag.enabled).toBe(enabled);
  },
);

test("a slow run does not move the cursors back behind a run that has been further", async () => {
  const world = await startMemoryWorld();
  const { port } = world.forge;
  const landingOf = port.landingOf.bind(port);
  port.landingOf = async (...given) => {
    port.landingOf = landingOf;
    await world.landAll(create("later"));
    return landingOf(...given);
  };

  expect(await world.landAll(create("pay"))).toEqual([]);
  expect(cursorsOf(world)).toMatchObject({ scanned: world.git.tip(), floor: world.git.tip() });
});

test("a run that finishes what an overlapping run left pending takes it off the list", async () => {
  const world = await startMemoryWorld();
  const { port } = world.forge;
  const landingOf = port.landingOf.bind(port);
  port.landingOf = async (...given) => {
    port.landingOf = down;
    await world.apply();
    return landingOf(...given);
  };

  expect(await world.landAll(create("pay"))).toMatchObject([{ status: "applied" }]);
  expect(cursorsOf(world)).toMatchObject({ floor: world.git.tip(), pending: [] });
});

test("a rebased pull request that waits is named once, however many of its commits have envelopes", async () => {
  const world = await startMemoryWorld({ policy: allowSets });
  const number = world.open(create("pay"));
  world.forge.pushTo(number, filesOf(create(FAR)));
  world.forge.merge(number, "maria", "rebase");
  world.provider.read = down;

  expect((await world.apply()).results).toMatchObject([{ status: "pending" }, { status: "pending" }]);
});
