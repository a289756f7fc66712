import { expect, test } from "vitest";
import { LEASE_MS } from "../../../src/domain/decide/record.ts";
import { envelope, pathOf, rollOut, turn } from "../../support/envelopes.ts";
import { receipt } from "../../support/memory/provider.ts";
import { allowSets, startMemoryWorld, type MemoryWorld } from "../../support/memory/world.ts";

const [A, B, C] = ["a", "b", "c"].map((name) => `outside/production/${name}`);
const raise = (key: string) => rollOut(key, 5, 25, "101");
const said = ({ findings }: any) => findings.map(({ message }) => message);

/** Flags on the provider, each at 5% and revision 101, and `pay` and `other`, which are built in. */
async function start(...keys: string[]) {
  const flags = Object.fromEntries([...keys, "pay", "other"].map((key) => [key, {}]));
  const world = await startMemoryWorld({ policy: allowSets, flags });
  world.provider.writes.length = 0;
  return { world, write: world.provider.write.bind(world.provider) };
}

function failPushes({ git }: MemoryWorld) {
  git.push = () => Promise.reject(new Error("503"));
}

test("without a credential to write with, a change waits and no attempt is recorded", async () => {
  const { world } = await start(A);
  world.provider.assertWritable = () => {
    throw new Error("The token is not set.");
  };
  world.merge(world.open(rollOut("pay", 5, 25)));
  const before = world.entries().length;

  expect(await world.landAll(raise(A))).toMatchObject([
    { status: "applied" },
    { status: "pending", findings: [{ message: "The token is not set." }] },
  ]);
  expect([world.entries().length, world.provider.writes]).toEqual([before + 1, []]);
});

test("the provider may send until half of the lease has passed, and is told when it has", async () => {
  const { world, write } = await start(A);
  const heard: unknown[] = [];
  Object.assign(world.provider, {
    write: (calls: any, obstacle: () => unknown) => {
      for (const ms of [LEASE_MS / 2, 1]) heard.push((world.advance(ms), obstacle()));
      return write(calls);
    },
  });
  world.merge(world.open(raise(A)));
  await world.apply({ progress: (line) => void heard.push(line) });

  expect(heard).toEqual([`Writing ${A}`, undefined, "Half of the attempt's lease had passed."]);
});

test("a set stops at the first write that fails, and says what went before and what was never sent", async () => {
  const { world, write } = await start(A, B, C);
  world.provider.write = async (calls) => (calls[0].path === B ? receipt("refused") : write(calls));
  const [first, second, third, builtin] = [raise(A), raise(B), raise(C), rollOut("pay", 5, 25)];
  const tags = envelope("set_flag_metadata", "other", { tags: null, revision: null }, { tags: ["web"] });
  const results = await world.landAll([first, second, third, builtin, { ...tags, rollback: undefined }]);

  expect(results.map((each) => [each.status, ...said(each)])).toEqual([
    ["applied"],
    ["applied"],
    ["applied"],
    [
      "failed",
      "The provider refused the write.",
      `Its set stopped half-way. Applied before it, and not undone: ${builtin.request_id}, ${first.request_id}.`,
    ],
    [
      "failed",
      `Nothing was sent. ${second.request_id}, of the same set, was not applied, so the set stopped half-way.`,
    ],
  ]);
  expect(world.entries().at(-1)).toMatchObject({ execution: "not_attempted", replies: [], observed: null });
  expect(world.provider.writes.map(({ key }) => key)).toEqual([A]);
});

test("neither a switch-off nor a change that someone else had just made stops a set, or is named as part of it", async () => {
  const { world, write } = await start(A, B);
  world.provider.write = async (calls) => (calls[0].path === A && (await write(calls)), receipt("refused"));
  const results = await world.landAll([raise(A), raise(B), turn("pay", false)]);

  expect(results.map((each) => [each.status, ...said(each)])).toEqual([
    ["applied"],
    ["no_change"],
    ["failed", "The provider refused the write."],
  ]);
});

test("switch-offs are sent and recorded before the rest of their pull request, and one that fails stops none", async () => {
  const { world, write } = await start(A, B, C);
  const seen: string[] = [];
  world.provider.write = async (calls) => {
    seen.push(`${calls[0].path} after ${world.entries().at(-1).type}`);
    return calls[0].path === B ? receipt("refused") : write(calls);
  };
  const results = await world.landAll([raise(A), turn(B, false, "101"), turn(C, false, "101")]);

  expect(seen).toEqual([`${B} after attempt`, `${C} after attempt`, `${A} after outcome`]);
  expect(results.map(({ status }) => status)).toEqual(["failed", "applied", "applied"]);
});

test("a write that was refused is not looked up in the provider's history", async () => {
  const { world } = await start(A);
  const read = world.provider.read.bind(world.provider);
  world.provider.read = async (target) => ({ ...(await read(target)), raced: () => Promise.reject(new Error("403")) });
  world.provider.write = async () => receipt("refused");

  expect((await world.land(raise(A))).status).toBe("failed");
});

test("an attempt that a later run has settled gets no second outcome from its own", async () => {
  const { world, write } = await start(A);
  world.provider.write = async (calls) => {
    const answer = await write(calls);
    world.advance(LEASE_MS);
    await world.apply();
    return answer;
  };
  await world.landAll(raise(A));

  expect(world.entries().slice(-2)).toMatchObject([{ type: "attempt" }, { status: "applied", execution: "unknown" }]);
});

/** The write arrives, and its job is cancelled before it hears so. Gives the attempt. */
async function abandon(world: MemoryWorld, change: object) {
  const write = world.provider.write.bind(world.provider);
  world.provider.write = async (calls) => (await write(calls), Promise.reject(new Error("The job was cancelled.")));
  world.merge(world.open(change));
  await world.apply();
  return world.entries().at(-1);
}

test("another run's open attempt is reported in full, beside this run's own results", async () => {
  const { world } = await start(A);
  const change = raise(A);
  const { lease_until, authorization } = await abandon(world, change);
  const [message, fix] = [
    "Another run began to write this, and has recorded no outcome.",
    `Run apply from ${lease_until}. It settles this by reading the flag, and sends nothing again.`,
  ];

  expect(await world.landAll(rollOut("pay", 5, 25))).toMatchObject([
    { status: "applied" },
    {
      request_id: change.request_id,
      status: "pending",
      operation: "set_rollout_percentage",
      flag: A,
      path: pathOf(change),
      pull_request: 4,
      authorization,
      execution: "unknown",
      findings: [{ code: "being-written", file: pathOf(change), message, fix }],
    },
  ]);
});

test("an abandoned write that another one raced is diverged, although the flag is as requested", async () => {
  const { world } = await start(A);
  await abandon(world, raise(A));
  world.provider.set(A, world.provider.peek(A).served);
  world.advance(LEASE_MS);

  expect((await world.apply()).results).toMatchObject([{ status: "diverged" }]);
  expect(world.provider.writes).toHaveLength(1);
});

test("when outcomes cannot be recorded, each result says once what became of its write", async () => {
  const { world } = await start(A, B);
  world.provider.write = async () => (failPushes(world), receipt("refused"));
  world.merge(world.open([raise(A), raise(B)]));
  const reported = async () => {
    const { results, errors } = await world.apply();
    return [...results.map((each) => `${each.execution}: ${said(each).join()}`), ...errors];
  };

  expect(await reported()).toEqual([
    "refused: The write was refused, and its outcome could not be recorded.",
    "not_attempted: The write was not attempted, and its outcome could not be recorded.",
    "503",
  ]);
  world.advance(LEASE_MS);
  const unknown = "unknown: The write was unknown, and its outcome could not be recorded.";
  expect(await reported()).toEqual([unknown, unknown, "503"]);
});
