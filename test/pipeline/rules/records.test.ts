import { expect, test } from "vitest";
import { proposeRollback } from "../../../src/pipeline/propose.ts";
import { create, envelope, keyOf, rollOut, turn } from "../../support/envelopes.ts";
import { DAY } from "../../support/memory/decisions.ts";
import { receipt } from "../../support/memory/provider.ts";
import { startMemoryWorld, type MemoryWorld } from "../../support/memory/world.ts";

const recordOf = (world: MemoryWorld, name: string) => world.ledgerFile(`state/${keyOf(name)}.json`);
const temporary = { rollback: { expires_at: "2027-01-05T12:00:00Z" } };
const retreat = (percentage: number, revision: string, live_conversations: string) =>
  envelope("retreat_variant", "pay", { percentage, revision }, { live_conversations });

test("a rollback takes its parent's step and due date off the record, and no other's", async () => {
  const world = await startMemoryWorld({ flags: { pay: {} } });
  const raise = await world.land(rollOut("pay", 5, 25, "1", temporary));
  expect(recordOf(world, "pay")).toMatchObject({ steps: [{ to: 5 }, { to: 25 }], temporary: [{ revision: "2" }] });
  await world.land(await world.rollbackOf(raise.request_id));

  expect(recordOf(world, "pay").steps).toMatchObject([{ to: 5 }]);
  expect(recordOf(world, "pay")).not.toHaveProperty("temporary");
});

test("steps that no window can reach are forgotten", async () => {
  const world = await startMemoryWorld({ flags: { pay: {} } });
  world.advance(30 * DAY);
  await world.land(rollOut("pay", 5, 25));

  expect(recordOf(world, "pay").steps).toMatchObject([{ from: 5, to: 25 }]);
});

test("a second retreat moves the revision, though nothing that is served changes", async () => {
  const world = await startMemoryWorld({ flags: { pay: {} } });
  await world.land(retreat(5, "1", "let_finish"));
  const second = await world.land(retreat(0, "2", "immediate"));
  expect(recordOf(world, "pay")).toMatchObject({ snapshot: { revision: "3" }, retreats: [{}, {}] });

  await world.land(await world.rollbackOf(second.request_id));
  expect(recordOf(world, "pay").retreats).toMatchObject([{ live_conversations: "let_finish" }]);
});

test("the scheduler may propose a temporary change's rollback from the moment that it is due", async () => {
  const world = await startMemoryWorld({ flags: { pay: {} } });
  const raise = await world.land(rollOut("pay", 5, 25, "1", temporary));
  const workspace: any = { changes: async () => [], write: async () => {} };
  const asked = async () =>
    (
      await proposeRollback(world.ports(), raise.request_id, {
        claims: {},
        delivery: { proposer: "github-actions[bot]", to: { workspace } },
      })
    ).status;

  world.advance(Date.parse(temporary.rollback.expires_at) - world.now() - 1);
  expect(await asked()).toBe("refused");
  world.advance(1);
  expect(await asked()).toBe("proposed");
});

test("a kill that the provider refused is lifted, although another flag's attempt is open", async () => {
  const [KILL, OTHER] = ["outside/production/kill", "outside/production/other"];
  const world = await startMemoryWorld({ flags: { [KILL]: { kind: "operational", binding: "kill_switch" } } });
  world.provider.write = () => Promise.reject(new Error("The job was cancelled."));
  world.merge(world.open(create(OTHER)));
  await world.apply();
  world.provider.write = async () => receipt("refused");
  world.merge(world.open(turn(KILL, false, "101")));
  await world.apply();

  expect(world.ledgerFile("ledger.json").attempts).toHaveLength(1);
  expect(world.ledgerFile("published/outside/production/flags.json").config.controls.kill).not.toHaveProperty("killed");
});

test("closing the scheduler's rollback keeps the change, on record", async () => {
  const world = await startMemoryWorld({ flags: { pay: {} } });
  const raise = await world.land(rollOut("pay", 5, 25, "1", temporary));
  world.advance(2 * DAY);
  world.forge.close(world.open(await world.rollbackOf(raise.request_id), { by: "github-actions[bot]" }), "maria");

  expect((await world.apply()).results).toMatchObject([{ status: "denied" }]);
  expect(recordOf(world, "pay")).toMatchObject({ snapshot: { flag: { percentage: 25 } }, temporary: [] });
});

test("an acknowledgement drops the due date of a change that was edited since, and no other", async () => {
  const world = await startMemoryWorld({ flags: { pay: {} } });
  const acknowledge = (revision: string) =>
    world.land(envelope("acknowledge_state", "pay", { revision }, {}, { rollback: undefined }));
  await world.land(rollOut("pay", 5, 25, "1", temporary));
  expect(await acknowledge("2")).toMatchObject({ status: "no_change" });
  await world.land(rollOut("pay", 25, 30, "2", temporary));

  expect(await acknowledge("3")).toMatchObject({ status: "applied" });
  expect(recordOf(world, "pay").temporary).toMatchObject([{ revision: "3" }]);
});

test("a temporary change that could not be confirmed is still due once its hold is lifted", async () => {
  const FAR = "outside/production/far";
  const world = await startMemoryWorld({ flags: { [FAR]: {} } });
  world.provider.write = async () => receipt("unknown");
  const { request_id } = await world.land(rollOut(FAR, 5, 25, "101", temporary));
  await world.land(envelope("acknowledge_state", FAR, { revision: "101" }, {}, { rollback: undefined }));

  expect(recordOf(world, FAR).temporary).toEqual([{ request_id, due: temporary.rollback.expires_at, revision: null }]);
  expect(recordOf(world, FAR)).not.toHaveProperty("hold");
});

test("archiving a flow flag makes room for another", async () => {
  const world = await startMemoryWorld({
    policy: (policy) => (policy.expiry = { max_flow_flags: 2 }),
    flags: { one: { flow: true, percentage: 100 }, two: { flow: true } },
  });
  world.advance(DAY);
  await world.land(envelope("archive_flag", "one", { revision: "1" }, {}));

  expect(await world.land(create("three", { flow: true }))).toMatchObject({ status: "applied" });
  expect((await world.land(create("four", { flow: true }))).findings[0].fix).toBe(
    "Finish and archive three or two first.",
  );
});

test("the approver on record is whoever acted last, whatever the order of the owners", async () => {
  const world = await startMemoryWorld({
    codeowners: "* @maria @tom\n",
    policy: ({ rules }) => rules.push({ approvals: 2 }),
  });
  const number = world.open(create("pay"));
  world.forge.act(number, "tom");
  world.merge(number);

  const { results } = await world.apply();
  expect(results).toMatchObject([{ status: "applied", authorization: { approver: "maria" } }]);
});
