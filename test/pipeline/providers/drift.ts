import { expect, test } from "vitest";
import { freshName } from "../../adapters/flag-service/driver.ts";
import { json, seedKillSwitch, startProviderWorld, type Open } from "./world.ts";

/** Edits made in the provider's own pages. */
export function driftTests(open: Open) {
  test("outside edits are recorded once, never reverted, and listed in one issue until they are settled", async () => {
    await using world = await startProviderWorld(open, { forge: "github" });
    const { server, github } = world;
    const [edited, archived, tagged] = [await world.seed(), await world.seed(), await world.seed()];
    await server.editByHand(edited, { percentage: 80 });
    await server.editByHand(tagged, { tag: "web" });

    const change = {
      target: { name: edited },
      before: { flag: { percentage: 10 } },
      observed: { flag: { percentage: 80 } },
    };
    expect(await world.drift()).toMatchObject({ exit: 1, found: [change] });
    expect(github.issues()).toMatchObject([{ title: "1 flag changed outside Flagwright", state: "open" }]);
    expect(github.issues()[0].body).toMatch(/^- .*10%.*\n\+ .*80%/m);
    const tip = await world.ledgerTip();
    expect(await world.drift()).toMatchObject({ exit: 0, found: [], open: [{ target: { name: edited } }] });
    expect(await world.ledgerTip()).toBe(tip);

    await server.editByHand(archived, { archived: true });
    await world.drift();
    expect(github.issues()).toMatchObject([
      { title: expect.stringMatching(/^3 flags/), body: expect.stringContaining(archived) },
    ]);
    expect(server.writes()).toEqual([]);
    expect(await server.peek(edited)).toEqual({ enabled: true, percentage: 80 });

    await world.change(edited, "--percentage", "10");
    for (const name of [archived, `staging/${archived}`]) await world.change(name, "--acknowledge");
    server.faults.answer = { status: 401 };
    expect(await world.drift()).toMatchObject({
      exit: 2,
      errors: expect.arrayContaining([expect.stringContaining("401")]),
    });
    expect(github.issues()).toMatchObject([{ state: "open" }]);
    server.faults.reset();
    expect(await world.drift()).toMatchObject({ exit: 0, open: [] });
    expect(github.issues()).toMatchObject([{ state: "closed" }]);
    expect(await world.json("audit verify")).toMatchObject({ ok: true });
  });

  test("an edit to a segment that a flag uses is drift, and one there and back is not", async () => {
    await using world = await startProviderWorld(open);
    const { server } = world;
    const [name, segment] = [await world.seed(), freshName("segment")];
    await server.editSegmentByHand(segment, ["pro", "team"]);
    await world.change(name, "--allowlist", json([{ op: "in_segment", segment }]));

    await server.editSegmentByHand(segment, ["free"]);
    expect((await world.drift()).found).toMatchObject([{ target: { type: "segment", name: segment } }]);
    await server.editSegmentByHand(segment, ["team", "pro"]);
    expect((await world.drift()).open).toEqual([]);

    await server.editByHand(name, { enabled: false });
    await server.editByHand(name, { enabled: true });
    expect(await world.drift()).toMatchObject({ exit: 0, found: [] });
    const unread = await world.json(`get storefront/production/${name}`, { env: { FLAGWRIGHT_READ_TOKEN: "" } });
    expect(unread.revision).toBe((await world.get(name)).revision);
  });

  test("a flag that is deleted in the provider is drift, which can be acknowledged", async () => {
    await using world = await startProviderWorld(open);
    const name = freshName();
    await world.server.createByHand(name);
    await world.adopt(`storefront/production/${name}`);
    await world.server.deleteByHand(name);

    expect((await world.run("drift")).stdout).toContain("DELETED in the provider");
    expect(await world.change(name, "--acknowledge")).toMatchObject({ status: "applied" });
    expect(await world.drift()).toMatchObject({ exit: 0, open: [] });
  });

  test("the order of rules is drift, and the order of keys is not", async () => {
    await using world = await startProviderWorld(open);
    const { server } = world;
    const name = await world.seed({ percentage: 0 });
    for (const plan of ["pro", "team"]) {
      const rule = { id: plan, when: [{ attribute: "plan", op: "in", values: [plan] }], percentage: 100 };
      await world.change(name, "--rule", json(rule));
    }

    server.faults.reverseKeys = true;
    const tip = await world.ledgerTip();
    expect(await world.drift()).toMatchObject({ exit: 0, found: [] });
    expect(await world.ledgerTip()).toBe(tip);

    await server.swapRulesByHand(name);
    expect((await world.drift()).found).toMatchObject([
      { observed: { flag: { rules: [{ id: "team" }, { id: "pro" }] } } },
    ]);
  });

  test("a reading from before a concurrent kill is not stored over it", async () => {
    await using world = await startProviderWorld(open, { forge: "github" });
    const { server, github } = world;
    const name = await seedKillSwitch(world);
    await server.editByHand(name, { percentage: 80 });
    const kill = await world.propose(name, "--off");
    // Its clock is ahead, so the readings' times cannot be what protects the kill.
    world.advance("5m");
    github.faults.beforeNextPush = async () => {
      world.advance(-4 * 60_000);
      expect(await world.accept(kill)).toMatchObject({ status: "applied" });
    };

    expect(await world.drift()).toMatchObject({ exit: 0, found: [] });

    expect((await world.history(name)).slice(-3)).toEqual(["drift", "attempt", "applied"]);
    expect(await world.control(name)).toMatchObject({ killed: true });
  });

  test("our own archive is not drift in another environment, even while it is being written", async () => {
    await using world = await startProviderWorld(open);
    const name = await world.seed({ percentage: 100 });
    world.advance("25h");
    let meanwhile;
    world.server.faults.afterNextWrite = async () => (meanwhile = await world.drift());

    await world.change(name, "--archive");

    expect([meanwhile, await world.drift()]).toMatchObject([{ found: [] }, { found: [], open: [] }]);
    expect(await world.history(name, "staging")).toEqual(["observation"]);
  });

  test("a kill made in the provider is published, and archiving the switch there does not lift it", async () => {
    await using world = await startProviderWorld(open);
    const name = await seedKillSwitch(world);

    for (const edit of [{ enabled: false }, { archived: true }]) {
      await world.server.editByHand(name, edit);
      expect((await world.drift()).found).toContainEqual(expect.objectContaining({ type: "drift" }));
      expect(await world.control(name)).toMatchObject({ killed: true, tools: ["issue_refund"] });
    }
  });

  test("archiving a kill switch that is on kills nothing", async () => {
    await using world = await startProviderWorld(open);
    const name = await seedKillSwitch(world);
    await world.server.editByHand(name, { archived: true });

    expect(await world.drift()).toMatchObject({ exit: 1 });
    expect(await world.control(name)).toBeUndefined();
  });

  test("drift says when it watches nothing, and archived flags cost it no request each", async () => {
    await using world = await startProviderWorld(open);
    const { server } = world;
    expect((await world.drift()).stderr).toContain("No flag of storefront/production is watched");
    const stem = `${freshName("old")}_`;
    for (let at = 0; at < 12; at++) await server.createByHand(stem + at);
    await world.adopt(`storefront/production/${stem}*`);
    for (let at = 0; at < 12; at++) await server.editByHand(stem + at, { archived: true });
    expect((await world.drift()).found).toHaveLength(12);
    server.requests.splice(0);

    expect((await world.drift()).open).toHaveLength(12);
    expect(json(server.requests)).not.toContain(stem);
  });
}
