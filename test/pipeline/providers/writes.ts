import { expect, test } from "vitest";
import { freshName } from "../../adapters/flag-service/driver.ts";
import { rollOut } from "../../support/envelopes.ts";
import { codesOf } from "../../support/world.ts";
import { json, seedKillSwitch, startProviderWorld, type Open } from "./world.ts";

const PERCENTAGE = "set_rollout_percentage";

/** Other writers, as the pipeline meets them. */
export function raceTests(open: Open) {
  test("an edit there and back makes a change stale, and a rollback need review", async () => {
    await using world = await startProviderWorld(open);
    const { server } = world;
    const name = await world.seed();
    const first = await world.change(name, "--percentage", "20");
    const [change, rollback] = [
      await world.propose(name, "--percentage", "25"),
      await world.json(`rollback ${first.request_id} --pr`),
    ];
    await server.editByHand(name, { enabled: false });
    await server.editByHand(name, { enabled: true });
    server.requests.splice(0);

    expect(await world.accept(change)).toMatchObject({ exit: 1, status: "stale", observed: { percentage: 20 } });
    expect(await world.accept(rollback)).toMatchObject({ exit: 1, status: "needs_review" });
    expect(server.writes()).toEqual([]);
  });

  test("an edit just before the write is kept and recorded as drift, or else its loss puts the flag on hold", async () => {
    await using world = await startProviderWorld(open);
    const { server } = world;
    const name = await world.seed();
    server.faults.beforeNextWrite = () => server.editByHand(name, { percentage: 2 });

    const { exit, status } = await world.change(name, "--percentage", "25");

    const kept = (await server.peek(name)).percentage === 2;
    expect([exit, status]).toEqual([1, kept ? "stale" : "diverged"]);
    expect(await world.history(name)).toEqual(kept ? ["attempt", "drift", "stale"] : ["attempt", "diverged"]);
    expect((await world.drift()).open).toHaveLength(kept ? 1 : 0);
    expect("hold" in (await world.get(name))).toBe(!kept);
  });
}

/** A failing provider, as the pipeline meets it. */
export function failureTests(open: Open) {
  test.for([
    ["loseNextReply", { exit: 0, status: "applied", execution: "unknown" }, 25],
    ["loseNextWrite", { exit: 1, status: "unverified", execution: "unknown" }, 10],
    ["storesSomethingElse", { exit: 1, status: "diverged", execution: "accepted", observed: { percentage: 24 } }, 24],
    [
      "approvalRequired",
      {
        exit: 1,
        status: "failed",
        execution: "refused",
        findings: [{ message: expect.stringContaining("requires its own approval") }],
      },
      10,
    ],
  ] as const)("with %s there is one write, however often apply runs", async ([fault, result, percentage]) => {
    await using world = await startProviderWorld(open);
    const { server } = world;
    const name = await world.seed();
    server.faults[fault] = true;

    expect(await world.change(name, "--percentage", "25")).toMatchObject(result);
    world.advance("1h");
    expect(await world.apply()).toMatchObject({ exit: 0, results: [] });

    expect(server.writes()).toHaveLength(1);
    expect(await server.peek(name)).toEqual({ enabled: true, percentage });
    const held = result.status === "unverified" || result.status === "diverged";
    expect((await world.get(name)).hold?.status).toBe(held ? result.status : undefined);
  });

  test("a failed read-back is unverified, and its hold admits only a switch-off until it is acknowledged", async () => {
    await using world = await startProviderWorld(open);
    const { server } = world;
    const [name, child] = [await world.seed(), await world.seed()];
    await world.change(child, "--prerequisites", name);
    server.faults.failReadBack = true;

    const unverified = await world.change(name, "--percentage", "25");
    expect(unverified).toMatchObject({ exit: 1, status: "unverified", execution: "accepted", observed: null });
    server.faults.reset();
    server.requests.splice(0);

    for (const each of [name, child]) {
      const { percentage } = await server.peek(each);
      const widening = await world.land(await world.citing(PERCENTAGE, each, { percentage }, { percentage: 50 }));
      expect(widening).toMatchObject({ status: "needs_review", findings: [{ code: "on-hold" }] });
    }
    expect(server.writes()).toEqual([]);
    expect(await world.drift()).toMatchObject({ found: [], open: [] });
    expect(await world.change(name, "--percentage", "15")).toMatchObject({ status: "applied" });
    expect((await world.get(name)).hold).toMatchObject({ request_id: unverified.request_id });

    expect(await world.change(name, "--acknowledge")).toMatchObject({ status: "applied" });
    expect(await world.change(name, "--percentage", "50")).toMatchObject({ status: "applied" });
    expect(await world.json("audit verify")).toMatchObject({ ok: true });
  });

  test("a kill that cannot be confirmed holds in live conversations until a person has looked", async () => {
    await using world = await startProviderWorld(open);
    const name = await seedKillSwitch(world);
    world.server.faults.approvalRequired = true;
    expect(await world.change(name, "--off")).toMatchObject({ status: "failed" });
    expect(await world.control(name)).not.toHaveProperty("killed");

    Object.assign(world.server.faults, { approvalRequired: false, loseNextWrite: true });
    expect(await world.change(name, "--off")).toMatchObject({ status: "unverified", observed: { value: true } });
    expect(await world.control(name)).toMatchObject({ killed: true });

    await world.change(name, "--acknowledge");
    expect(await world.control(name)).not.toHaveProperty("killed");
  });

  test("a new flag that could not be read back is on hold, and keeps its kind", async () => {
    await using world = await startProviderWorld(open);
    const name = freshName();
    world.server.faults.failReadBack = true;

    const creation = await world.change(name, ..."--create --kind permission --owner maria".split(" "));
    world.server.faults.reset();

    expect(creation.status).toBe("unverified");
    expect(await world.get(name)).toMatchObject({ value: false, metadata: { kind: "permission" }, hold: {} });
  });

  test("a creation that never arrived is acknowledged, and then made again under the same name", async () => {
    await using world = await startProviderWorld(open);
    const name = freshName();
    const words = "--create --kind operational --owner maria".split(" ");
    world.server.faults.loseNextWrite = true;
    expect(await world.change(name, ...words)).toMatchObject({ status: "unverified", observed: { revision: null } });

    expect(await world.change(name, "--acknowledge")).toMatchObject({ status: "applied" });
    expect(await world.change(name, ...words)).toMatchObject({ status: "applied" });
  });

  test("while the provider is down its change waits, and a built-in one goes on", async () => {
    await using world = await startProviderWorld(open, { flags: { "internal/production/banner": {} } });
    const name = await world.seed();
    await world.merged(name, "--percentage", "25");
    await world.merged("internal/production/banner", "--percentage", "25");
    world.server.faults.readsFail = true;

    const { exit, results } = await world.apply();
    expect([exit, results.map(({ status }) => status)]).toEqual([2, ["applied", "pending"]]);
    expect(results[1].findings[0].message).toContain("answered 503");
    expect(world.server.writes()).toEqual([]);

    world.server.faults.reset();
    expect(await world.apply()).toMatchObject({ exit: 0, results: [{ status: "applied" }] });
  });

  test("a set stops at the first change that fails, and says so; a switch-off beside it goes first", async () => {
    await using world = await startProviderWorld(open, {
      policy: (policy) => (policy.rules[0].max_changes_per_pull_request = 4),
    });
    const { server } = world;
    const names = [await world.seed(), await world.seed(), await world.seed(), await world.seed()].sort();
    const envelopes = [];
    for (const [at, name] of names.entries())
      envelopes.push(await world.citing(PERCENTAGE, name, { percentage: 10 }, { percentage: at === 3 ? 0 : 25 }));
    let beforeTheSet;
    server.faults.afterNextWrite = () => {
      server.faults.afterNextWrite = async () => {
        beforeTheSet = await world.history(names[3]);
        server.faults.approvalRequired = true;
      };
    };

    const results = await world.landAll(envelopes);

    expect(beforeTheSet).toEqual(["attempt", "applied"]);
    expect(results.map(({ status, execution }) => `${status} ${execution}`)).toEqual([
      "applied accepted",
      "applied accepted",
      "failed refused",
      "failed not_attempted",
    ]);
    expect(results[2].findings[1]).toMatchObject({
      code: "set-half-way",
      message: expect.stringContaining(results[1].request_id),
    });
    expect(results[3].findings[0].message).toContain("the set stopped half-way");
    const shares = await Promise.all(names.map(async (name) => (await server.peek(name)).percentage));
    expect(shares).toEqual([25, 10, 10, 0]);
  });

  test("a set that fails at the provider names the built-in change that went before", async () => {
    await using world = await startProviderWorld(open, {
      policy: (policy) => (policy.rules[0].max_changes_per_pull_request = 2),
      flags: { "internal/production/banner": {} },
    });
    const builtin = rollOut("internal/production/banner", 5, 25);
    const outside = await world.citing(PERCENTAGE, await world.seed(), { percentage: 10 }, { percentage: 25 });
    world.server.faults.approvalRequired = true;

    const [first, second] = await world.landAll([builtin, outside]);

    expect([first.status, codesOf(second)]).toEqual(["applied", ["failed", "set-half-way"]]);
    expect(second.findings[1].fix).toContain(`flagwright rollback ${builtin.request_id}`);
  });

  test("a switch leaves alone the rules that the model cannot hold, and the read-back confirms them", async () => {
    await using world = await startProviderWorld(open);
    const { server } = world;
    const name = await world.seed({ oddRule: true });
    const { unmodelled } = await world.get(name);
    expect(json(unmodelled)).toContain("+beta");

    const off = await world.propose(name, "--off");
    expect(await world.card(off.branch)).toContain("+beta");
    expect((await world.accept(off)).observed).toMatchObject({ value: false, percentage: 10, unmodelled });
    expect(json(server.writes())).not.toMatch(/beta|rollout/);

    server.faults.afterNextWrite = () => server.editByHand(name, { oddRule: true });
    expect(codesOf(await world.change(name, "--on"))).toEqual(["diverged"]);
  });
}
