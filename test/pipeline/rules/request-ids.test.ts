import { expect, test } from "vitest";
import { create, pathOf, rollOut, turn } from "../../support/envelopes.ts";
import { amendReadings, check, cutOff, ending, FAR, flagAt, landWith } from "../../support/memory/decisions.ts";
import { AGENT, startMemoryWorld, type MemoryWorld } from "../../support/memory/world.ts";

const cancelled = () => Promise.reject(new Error("The job was cancelled."));
const endings = async (world: MemoryWorld) => (await world.apply()).results.map(ending);
const copyOf = (change: object, name = "copy") => ({ [`changes/${name}.json`]: JSON.stringify(change) });

test("an open pull request's refusal is recorded once for each content, wherever and however it is written", async () => {
  const world = await startMemoryWorld();
  const change = turn("nothing", false);
  const number = world.open(change);
  expect(await endings(world)).toEqual(["rejected unknown-flag"]);

  world.forge.pushTo(number, { [pathOf(change)]: JSON.stringify(change) });
  world.open(copyOf(change));
  expect(await endings(world)).toEqual([]);
  world.forge.pushTo(number, { [pathOf(change)]: JSON.stringify({ ...change, reason: "Another" }) });
  expect(await endings(world)).toEqual(["rejected unknown-flag"]);
});

test("each pull request that is closed is recorded, and leaves the id free", async () => {
  const world = await startMemoryWorld();
  const change = create("pay");
  world.forge.close(world.open(change), "maria");
  world.forge.close(world.open(change), AGENT);
  world.forge.close(world.open({ "changes/broken.json": "{" }), AGENT);
  await world.apply();

  expect(world.entries().slice(1)).toMatchObject([
    { status: "denied", closed_by: "maria", final: false, proposer: { name: "agent" }, observed: null },
    { status: "withdrawn", closed_by: AGENT, final: false, submission: { merged: false } },
    { status: "withdrawn", request_id: null },
  ]);
  expect(ending(await world.land(change))).toBe("applied");
});

test("only the first merged envelope that is decided gives its id a final result", async () => {
  const world = await startMemoryWorld();
  const [change, deleted] = [turn("nothing", false), create("pay")];
  const finals = async (given: object) => (await world.landAll(given)).map(({ final }) => final);

  expect(await finals(change)).toEqual([true]);
  expect(await finals(copyOf({ ...change, reason: "Another" }))).toEqual([false]);
  expect(await finals({ "changes/broken.json": "{" })).toEqual([false]);
  world.merge(world.open(deleted));
  expect(await finals({ [pathOf(deleted)]: null })).toEqual([false]);
});

test("an id waits for the envelope that was merged first with it, unless its own file has gone", async () => {
  const world = await startMemoryWorld();
  const first = create(FAR);
  const { request_id } = first;
  cutOff(world);
  for (const given of [first, create("pay", {}, { request_id }), copyOf(first)]) world.merge(world.open(given));
  const results = await world.landAll({ "changes/copy.json": null });

  expect(results.map(({ status, findings }) => [status, findings[0].message])).toEqual([
    ["withdrawn", "The envelope was deleted or replaced before it was applied."],
    ["pending", "It is down."],
    ["pending", `${pathOf(first)} was merged first with this id, and has no result yet.`],
  ]);
  expect(world.get("pay")).toBeUndefined();
});

test("a merged envelope may not be reformatted, but if that is merged anyway it is only a repeat", async () => {
  const world = await startMemoryWorld();
  const change = create("pay");
  const { seq } = await world.land(change);
  const reformatted = { [pathOf(change)]: JSON.stringify(change) };

  expect((await check(world, reformatted)).map(ending)).toEqual(["rejected envelope-edited"]);
  expect(await check(world, copyOf(change))).toMatchObject([{ verdict: "repeat", first: { seq } }]);
  expect(await world.land(reformatted)).toMatchObject({ repeat: true, seq });
  expect(world.get("pay").revision).toBe("1");
});

test("the check of a pruning knows the request's result, and needs none of a file that had no id", async () => {
  const world = await startMemoryWorld();
  const change = create("pay");
  const { seq } = await world.land(change);
  await world.land({ "changes/z.json": "{" });

  expect(await check(world, { [pathOf(change)]: null, "changes/z.json": null })).toMatchObject([
    { verdict: "pruned", first: { seq }, findings: [] },
    { verdict: "pruned", first: undefined, findings: [] },
  ]);
});

test("an open attempt holds up its own id, its flag and what affects it, and no refusal or other flag", async () => {
  const [BASE, OTHER] = [`${FAR}_base`, `${FAR}_other`];
  const world = await startMemoryWorld({ flags: { [FAR]: {}, [BASE]: {}, [OTHER]: {} } });
  amendReadings(world, (_, { name }) => ({ dependents: name === "far_base" ? [flagAt(FAR)] : [] }));
  const raise = (key: string, more = {}) => rollOut(key, 5, 25, "101", more);
  const open = raise(FAR);
  await landWith(world, open, cancelled);
  const { at, lease_until } = world.entries().at(-1);
  world.editPolicy(({ rules }) => rules.push({ require: "impact" }));
  const waits = (message: string) => [{ verdict: "pending", findings: [{ message }] }];

  expect(Date.parse(lease_until) - Date.parse(at)).toBe(600_000);
  expect(await check(world, copyOf(open))).toMatchObject(waits(`${open.request_id} is being written now.`));
  for (const change of [raise(BASE), rollOut(FAR, 6, 25, "101")]) {
    expect(await check(world, change)).toMatchObject(
      waits(`${open.request_id} is being written to ${FAR}, until ${lease_until} at the latest.`),
    );
  }
  const others = [raise(FAR, { impact: undefined }), raise(`${FAR}_none`), raise(OTHER)];
  const decisions = [];
  for (const change of others) decisions.push(...(await check(world, change)));
  expect(decisions.map(ending)).toEqual(["rejected missing-required", "rejected unknown-flag", "write"]);
});
