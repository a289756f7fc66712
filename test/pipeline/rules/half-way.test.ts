import { expect, test } from "vitest";
import { create, rollOut } from "../../support/envelopes.ts";
import { receipt } from "../../support/memory/provider.ts";
import { allowSets, startMemoryWorld } from "../../support/memory/world.ts";

const [FAR, NEAR] = ["outside/production/far", "outside/production/near"];

test("a write whose outcome cannot be recorded is still reported, and the next run settles it", async () => {
  const world = await startMemoryWorld({ flags: { [FAR]: {} } });
  const push = world.git.push.bind(world.git);
  world.git.push = (...args) => (world.provider.writes.length > 1 ? Promise.reject(new Error("503")) : push(...args));
  const raise = rollOut(FAR, 5, 25, "101");
  world.merge(world.open(raise));

  const { results, errors } = await world.apply();
  expect(errors).not.toEqual([]);
  expect(results).toMatchObject([{ request_id: raise.request_id, final: false, execution: "accepted" }]);

  world.git.push = push;
  world.advance(3_600_000);
  await world.apply();
  expect(world.get(FAR).flag.percentage).toBe(25);
  expect(world.provider.writes).toHaveLength(2);
});

test("a set that stops half-way names its own members, and no other pull request's", async () => {
  const world = await startMemoryWorld({ policy: allowSets, flags: { [FAR]: {} } });
  world.provider.write = async () => receipt("refused");
  const [other, member] = [create("other"), create("member")];
  world.merge(world.open(other));

  const results = await world.landAll([member, rollOut(FAR, 5, 25, "101")]);
  const { message } = results.flatMap(({ findings }) => findings).find(({ code }) => code === "set-half-way");
  expect(message).toBe(`Its set stopped half-way. Applied before it, and not undone: ${member.request_id}.`);
});

test("each pull request's attempt is settled before the next one's is recorded", async () => {
  const world = await startMemoryWorld();
  world.merge(world.open(create(FAR)));
  await world.landAll(create(NEAR));

  const steps = world.entries().filter(({ type }) => type === "attempt" || type === "outcome");
  expect(steps.map(({ type, target }) => `${type} ${target.name}`)).toEqual([
    "attempt far",
    "outcome far",
    "attempt near",
    "outcome near",
  ]);
});
