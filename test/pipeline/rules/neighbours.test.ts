import * as fc from "fast-check";
import { expect, test } from "vitest";
import { checkPullRequest } from "../../../src/pipeline/check-pull-request.ts";
import { create, envelope, rollOut, segment, turn } from "../../support/envelopes.ts";
import { FAR, PRO } from "../../support/memory/decisions.ts";
import { receipt } from "../../support/memory/provider.ts";
import { startMemoryWorld } from "../../support/memory/world.ts";

const statuses = (results: any[]) => results.map(({ status }) => String(status)).sort();

test("whatever a file is called and holds, it gets its entry, and the next change is applied", async () => {
  const pieces = ['{"a":', '"x\\', "-", "🚀", '"', "}", "[", "1e999", '"\\ud83d"', "\0", "x".repeat(79), "é"];
  const text = fc.array(fc.constantFrom(...pieces), { maxLength: 6 }).map((each) => each.join(""));
  const KEY = "api-550e8400-e29b-41d4-a716-446655440000";
  const name = fc.constantFrom("plain", KEY, `${KEY}-old`, "🚀", "a b", "__proto__", "x".repeat(200));
  const world = await startMemoryWorld({ flags: { pay: { percentage: 0 } } });
  let step = 0;
  const property = fc.property(name, text, async (file, content) => {
    world.merge(world.open({ [`changes/${step}/${file}.json`]: content }));
    const results = await world.landAll(rollOut("pay", step / 10, ++step / 10, String(step)));
    expect(statuses(results)).toEqual(["applied", "rejected"]);
  });
  await fc.assert(property, { seed: 1, numRuns: 100, examples: [["plain", '{"a":"x\\🚀"}']], endOnFailure: true });

  expect(world.lines().join()).not.toContain(KEY);
});

test("a provider's message that ends inside an emoji does not lose the outcome", async () => {
  const world = await startMemoryWorld();
  const message = "No \\ud83d 🚀🚀".slice(0, -1);
  world.provider.write = async () => receipt("refused", message);

  expect((await world.land(create(FAR))).findings[0].message).toMatch(/No \\ud83d 🚀\uFFFD$/);
});

test("a rollback of metadata carries nothing of a refused change beside it", async () => {
  const world = await startMemoryWorld({ flags: { pay: {}, other: {} } });
  const tagged = envelope(
    "set_flag_metadata",
    "pay",
    { tags: null, revision: null },
    { tags: ["web"] },
    { rollback: undefined },
  );
  await world.land(tagged);
  const files = await world.rollbackOf(tagged.request_id, "z");
  const results = await world.landAll([rollOut("pay", 5, 50), files, rollOut("other", 6, 50)]);

  expect(statuses(results)).toEqual(["applied", "rejected", "rejected"]);
  expect(world.get("pay")).toMatchObject({ revision: "1", flag: { percentage: 5 } });
  expect(world.get("pay").metadata).not.toHaveProperty("tags");
});

test("deleting a rollback's envelope is pruning, like any other", async () => {
  const world = await startMemoryWorld({ flags: { pay: {} } });
  const files = await world.rollbackOf((await world.land(rollOut("pay", 5, 25))).request_id);
  await world.land(files);
  const number = world.open([{ [Object.keys(files)[0]!]: null }, turn("pay", false, "3")]);

  expect(await checkPullRequest(world.ports(), { number, comment: false })).toMatchObject({ outcome: "passed" });
});

test("an exclusion does not overtake the segment that its pull request creates", async () => {
  const world = await startMemoryWorld({ flags: { "staging/pay": {} } });
  const exclude = [{ op: "in_segment", segment: "staff" }];
  world.merge(world.open(create("earlier")));
  await world.landAll([
    segment("staging/staff", [PRO]),
    envelope("replace_targeting_rule", "staging/pay", { exclude: [], revision: "1" }, { exclude }),
  ]);
  const expected = { conditions: [PRO], revision: "1" };
  await world.land(segment("staging/staff", [{ ...PRO, values: ["free"] }], { expected }));

  expect(world.get("staging/pay").revision).toBe("3");
});

test.each([
  ["is applied", () => turn(FAR, false, "101"), ["applied", "rejected"]],
  ["falls with it, if it proves to be none", () => turn(`${FAR}_gate`, false, "101"), ["rejected", "rejected"]],
])("a switch-off that could not be read waits beside a refused change, and then %s", async (_, off, ends) => {
  const world = await startMemoryWorld({ flags: { [FAR]: {}, [`${FAR}_gate`]: { kind: "permission" } } });
  const read = world.provider.read.bind(world.provider);
  world.provider.read = () => Promise.reject(new Error("It is down."));
  const entries = world.lines();

  expect(statuses(await world.landAll([off(), turn("nothing", true)]))).toEqual(["pending", "pending"]);
  expect(world.lines()).toEqual(entries);
  world.provider.read = read;
  expect(statuses((await world.apply()).results)).toEqual(ends);
});

test("a switch-off that went ahead of an unread change still counts toward the pull request's limit", async () => {
  const world = await startMemoryWorld({ flags: { pay: {}, [FAR]: {} } });
  const read = world.provider.read.bind(world.provider);
  world.provider.read = () => Promise.reject(new Error("It is down."));
  expect(statuses(await world.landAll([turn("pay", false), rollOut(FAR, 5, 25, "101")]))).toEqual([
    "applied",
    "pending",
  ]);
  world.provider.read = read;

  expect((await world.apply()).results).toMatchObject([
    { status: "rejected", findings: [{ code: "too-many-changes" }] },
  ]);
  expect(world.provider.peek(FAR).revision).toBe("101");
});
