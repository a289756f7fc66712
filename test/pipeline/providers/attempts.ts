import { expect, test } from "vitest";
import { freshName } from "../../adapters/flag-service/driver.ts";
import { seedKillSwitch, startProviderWorld, type Open, type ProviderWorld } from "./world.ts";

const LEDGER = "refs/heads/flagwright/ledger";

/** Runs `apply` so that it sends its write and can record no outcome, as if it had died there. */
async function dieAfterWriting(world: ProviderWorld) {
  world.server.faults.afterNextWrite = () => (world.github.faults.refusedRefs = [LEDGER]);
  const unrecorded = { status: "pending", execution: "accepted", findings: [{ code: "being-written" }] };
  expect(await world.apply()).toMatchObject({ exit: 2, results: [unrecorded] });
  world.github.faults.refusedRefs = [];
}

/** Attempts and their leases. */
export function attemptTests(open: Open) {
  const start = () => startProviderWorld(open, { forge: "github" });

  test("the provider gets no write while the ledger push is refused, and then one, after its attempt", async () => {
    await using world = await start();
    const { server, github } = world;
    const name = await world.seed();
    await world.merged(name, "--off");
    github.faults.refusedRefs = [LEDGER];

    expect(await world.apply()).toMatchObject({ exit: 2, errors: [expect.stringContaining("flagwright/ledger")] });
    expect(server.writes()).toEqual([]);

    github.faults.refusedRefs = [];
    let attempt;
    server.faults.beforeNextWrite = async () => (attempt = (await world.entries()).at(-1));
    expect(await world.apply()).toMatchObject({ exit: 0, results: [{ status: "applied" }] });
    expect(attempt).toMatchObject({ type: "attempt", authorization: { approver: "maria" } });
    expect(server.writes().map(({ token: _token, ...call }) => call)).toEqual(attempt.calls);
  });

  test("a kill whose run died is published at once, stays pending through its lease, and is settled by reading", async () => {
    await using world = await start();
    const name = await seedKillSwitch(world);
    const { request_id, pull_request } = await world.merged(name, "--off");
    await dieAfterWriting(world);

    expect(await world.control(name)).toMatchObject({ killed: true });
    expect(await world.apply()).toMatchObject({ exit: 2, results: [{ request_id, status: "pending" }] });
    expect(await world.drift()).toMatchObject({ found: [] });

    world.advance("10m");
    const settled = { request_id, status: "applied", execution: "unknown" };
    expect(await world.apply()).toMatchObject({ exit: 0, results: [settled] });
    expect(world.github.comments(pull_request.number).at(-1)?.body).toContain("Applied and read back");
    expect(await world.control(name)).toMatchObject({ killed: true });
    expect(world.server.writes()).toHaveLength(1);
  });

  test.for([
    ["someone has edited the flag since", "unverified"],
    ["it raced another write", "diverged"],
  ])("an abandoned attempt is not applied if %s", async ([, status]) => {
    await using world = await start();
    const { server } = world;
    const name = await world.seed();
    await world.merged(name, "--off");
    const edit = (percentage) => server.editByHand(name, { percentage });
    if (status === "diverged") server.faults.beforeNextWrite = () => edit(2).then(() => edit(10));
    await dieAfterWriting(world);
    if (status === "unverified") await edit(2);

    world.advance("10m");
    expect(await world.apply()).toMatchObject({ exit: 1, results: [{ status }] });
    expect((await world.get(name)).hold).toMatchObject({ status });
    expect(server.writes()).toHaveLength(1);
  });

  test("a switch-off passes an open attempt, which any other change to the flag waits for", async () => {
    await using world = await start();
    const { server } = world;
    const name = await world.seed();
    await world.merged(name, "--percentage", "25");
    await dieAfterWriting(world);

    const widening = await world.citing("set_rollout_percentage", name, { percentage: 25 }, { percentage: 50 });
    await world.merge(await world.open(widening));
    expect((await world.apply()).results[0]).toMatchObject({ request_id: widening.request_id, status: "pending" });
    expect(await world.change(name, "--off")).toMatchObject({ status: "applied" });
    expect(await server.peek(name)).toEqual({ enabled: false, percentage: 25 });

    world.advance("10m");
    expect((await world.apply()).results.map(({ status }) => status)).toEqual(["unverified", "needs_review"]);
    expect(server.writes()).toHaveLength(2);
    expect(await world.json("audit verify")).toMatchObject({ ok: true });
  });

  test("a switch-off that overtakes a write on its way is not undone by it", async () => {
    await using world = await start();
    const { server } = world;
    const name = await seedKillSwitch(world);
    await world.change(name, "--percentage", "50");
    const kill = await world.propose(name, "--off");
    let killed;
    server.faults.beforeNextWrite = async () => (killed = await world.accept(kill));

    const overtaken = await world.change(name, "--percentage", "60");

    expect(killed.status).toBe("applied");
    expect(["diverged", "stale"]).toContain(overtaken.status);
    expect((await server.peek(name)).enabled).toBe(false);
    expect(await world.control(name)).toMatchObject({ killed: true });
    expect(await world.history(name)).not.toContain("drift");
  });

  test("no call is sent once half of the lease has passed", async () => {
    await using world = await start();
    const { server, github } = world;
    const name = await world.seed();
    await world.merged(name, "--percentage", "25");
    github.faults.beforeNextPush = () => world.advance("6m");

    expect((await world.apply()).results).toMatchObject([{ status: "failed", execution: "not_attempted" }]);
    expect(server.writes()).toEqual([]);

    server.faults.afterNextWrite = () => world.advance("6m");
    const creation = await world.change(freshName(), ..."--create --kind operational --owner maria --on".split(" "));
    expect(creation).toMatchObject({ status: "unverified", observed: { value: false } });
    expect(server.writes()).toHaveLength(1);
  });

  test("a reading from a clock that was ahead does not hide a later kill", async () => {
    await using world = await startProviderWorld(open);
    world.advance("5m");
    const name = await world.seed({ percentage: 100 });
    world.advance(-4 * 60_000);

    await world.change(name, "--binding", "kill_switch", "--tools", "issue_refund");
    await world.change(name, "--off");

    expect(await world.control(name)).toMatchObject({ killed: true, tools: ["issue_refund"] });
    await world.server.editByHand(name, { enabled: true });
    expect((await world.drift()).found).toHaveLength(1);
  });
}
