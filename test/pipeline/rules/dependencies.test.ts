import { expect, test } from "vitest";
import { create, rollOut, turn } from "../../support/envelopes.ts";
import {
  amendReadings,
  archive,
  check,
  DAY,
  ending,
  FAR,
  flagAt,
  KILL,
  landWith,
  relabel,
  retarget,
  retreat,
  tag,
} from "../../support/memory/decisions.ts";
import { receipt } from "../../support/memory/provider.ts";
import { startMemoryWorld } from "../../support/memory/world.ts";

const needing = (name: string, ...prerequisites: string[]) => retarget(name, { prerequisites: [] }, { prerequisites });
const asFlow = (name: string) => relabel(name, { flow: null }, { flow: true });
const on = (...prerequisites: string[]) => ({ prerequisites });
const flow = true;

test("a refused archive names ten of the flags that depend on it, and counts the rest", async () => {
  const world = await startMemoryWorld({ flags: { [FAR]: { percentage: 100 } } });
  world.advance(DAY);
  amendReadings(world, () => ({
    dependents: Array.from("abcdefghijkl", (name) => flagAt(`outside/production/${name}`)),
  }));
  const { findings } = await world.land(archive(FAR, "101"));

  expect(findings[0].message.replaceAll("outside/production/", "")).toMatch(
    /^a, b, c, d, e, f, g, h, i, j and 2 more /,
  );
  expect(world.provider.writes).toHaveLength(1);
});

test("an archived flag cannot be newly named, and a kill switch that already guards it can still be changed", async () => {
  const world = await startMemoryWorld({
    flags: { done: { percentage: 100 }, pay: {}, kill: { ...KILL, guards: ["done", "pay"] } },
  });
  world.advance(DAY);
  expect(ending(await world.land(archive("done")))).toBe("applied");

  expect(ending(await world.land(needing("pay", "done")))).toBe("rejected unknown-flag");
  expect(world.get("pay").revision).toBe("1");
  expect(ending(await world.land(turn("kill", false)))).toBe("applied");
});

test("an outside provider answers for the prerequisites that the ledger has never seen", async () => {
  const world = await startMemoryWorld();

  expect(ending(await world.land(create(FAR, on("unseen"))))).toBe("applied");
});

test.each<[string, Record<string, object>, object, string[]]>([
  ["a new flag needs itself", {}, create("a", on("a")), ["a would depend on itself, through a."]],
  [
    "a circle closes beside an unknown flag",
    { a: {}, b: on("a") },
    needing("a", "b", "c"),
    ["There is no storefront/production/c.", "a would depend on itself, through b or c."],
  ],
  [
    "a plain flag would join two flows",
    { low: { flow }, mid: {}, top: { flow, ...on("mid") } },
    needing("mid", "low"),
    ["The flow flag top would depend on the flow flag low."],
  ],
  [
    "a flag becomes a flow under another",
    { low: {}, mid: on("low"), top: { flow, ...on("mid") } },
    asFlow("low"),
    ["The flow flag top would depend on the flow flag low."],
  ],
  [
    "a flag becomes a flow over another",
    { low: { flow }, mid: on("low"), top: on("mid") },
    asFlow("top"),
    ["The flow flag top would depend on the flow flag low."],
  ],
  ["a plain flag needs two flows", { a: { flow }, b: { flow } }, create("c", on("a", "b")), []],
  [
    "two flows share a plain flag",
    { low: {}, mid: {}, a: { flow, ...on("mid") }, b: { flow, ...on("mid") } },
    needing("mid", "low"),
    [],
  ],
  ["a flow needs a plain flag", { low: {} }, create("top", { flow, ...on("low") }), []],
])("what the check says when %s", async (_, flags, change, said) => {
  const world = await startMemoryWorld({ flags });
  const [{ verdict, findings }] = await check(world, change);

  expect([verdict, findings.map(({ message }) => message)]).toEqual([said.length > 0 ? "rejected" : "write", said]);
});

test("a chain may be 20 long, counted above and below the new link", async () => {
  const world = await startMemoryWorld();
  const chain = (prefix: string) =>
    Array.from({ length: 10 }, (_, at) => create(`staging/${prefix}${at}`, at > 0 ? on(`${prefix}${at - 1}`) : {}));
  await world.landAll([...chain("low"), ...chain("top"), create("staging/z", on("low9"))]);

  expect((await check(world, needing("staging/top0", "low9"))).map(ending)).toEqual(["write"]);
  expect((await check(world, needing("staging/top0", "z"))).map(ending)).toEqual(["rejected chain-too-long"]);
});

test("flows that were nested in the provider do not stop a change that adds no link", async () => {
  const world = await startMemoryWorld({ flags: { [FAR]: { flow }, [`${FAR}_top`]: { flow } } });
  amendReadings(world, () => ({ dependents: [flagAt(`${FAR}_top`)] }));

  expect(ending(await world.land(rollOut(FAR, 5, 25, "101")))).toBe("applied");
});

test("a hold stops its own flag and whatever would widen on top of it, but no way out", async () => {
  const [TOP, GATE] = [`${FAR}_top`, `${FAR}_gate`];
  const permission = { kind: "permission" };
  const world = await startMemoryWorld({
    flags: { [FAR]: {}, [GATE]: permission, [TOP]: { ...permission, ...on("far", "unseen") } },
  });
  for (const key of [FAR, GATE]) await landWith(world, rollOut(key, 5, 25, "101"), async () => receipt("unknown"));
  const verdicts = async (...changes: object[]) => {
    const found: string[] = [];
    for (const change of changes) found.push(ending((await check(world, change))[0]));
    return [...new Set(found)];
  };

  expect(await verdicts(tag(FAR), turn(GATE, false, "101"), rollOut(TOP, 5, 25, "101"))).toEqual([
    "needs_review on-hold",
  ]);
  expect(await verdicts(turn(FAR, false, "101"), retreat(GATE, 5, "101"), turn(TOP, false, "101"), tag(TOP))).toEqual([
    "write",
  ]);
});

test("archiving a flag that the provider has archived changes nothing, whatever still names it", async () => {
  const world = await startMemoryWorld({ flags: { [FAR]: { percentage: 100 } } });
  world.provider.set(FAR, { ...world.provider.peek(FAR).served, archived: true });
  amendReadings(world, () => ({ dependents: [flagAt(`${FAR}_top`)] }));

  expect(ending(await world.land(archive(FAR, "102")))).toBe("no_change");
});
