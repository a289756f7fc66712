import { expect, test } from "vitest";
import { freshName } from "../../adapters/flag-service/driver.ts";
import { codesOf } from "../../support/world.ts";
import { json, PRO, seedKillSwitch, startProviderWorld, type Open, type ProviderWorld } from "./world.ts";

const TEAM = { attribute: "plan", op: "in", values: ["team"] };
const RULE = { id: "pro", when: [PRO], percentage: 100 };
const GUARANTEES = { builtin: "atomic", unleash: "detect_afterwards", launchdarkly: "conditional_unconfirmed" };
const ON_THE_CARD = {
  builtin: "one atomic step",
  unleash: "detected afterwards, not prevented",
  launchdarkly: "documented as conditional",
};

/** Asserts what an application is served: for each plan, a value or a share of its users in percent. */
export type Sees = (world: ProviderWorld, name: string, byPlan: Record<string, string | number>) => Promise<void>;

/** Every operation and its rollback, through the pipeline. Each provider must pass it unchanged. */
export function contractTests(open: Open, sees: Sees = async () => {}) {
  /** Applies a change and its rollback, and looks at the provider and the application after each. */
  async function thereAndBack(world: ProviderWorld, name: string, words: string[], { state, was, is }: any) {
    const before = await world.served(name);
    const proposed = await world.propose(name, ...words);
    expect(await world.card(proposed.branch)).toContain("**A merge by `maria@example.com` approves this**");
    const result = await world.accept(proposed);
    expect(result).toMatchObject({ exit: 0, status: "applied", execution: "accepted", observed: state });
    expect(await world.get(name)).toMatchObject({ ...state, revision: result.observed.revision });
    await sees(world, name, is);

    expect(await world.rollBack(result)).toMatchObject({ exit: 0, status: "applied" });
    expect(await world.served(name)).toEqual(before);
    await sees(world, name, was);
  }

  async function expectCleanLedger(world: ProviderWorld) {
    const type = world.server?.type ?? "builtin";
    expect(await world.json("audit verify")).toMatchObject({ ok: true });
    expect(await world.drift()).toMatchObject({ exit: 0, found: [], open: [] });
    expect((await world.entries()).findLast((entry) => entry.type === "outcome")).toMatchObject({
      provider: { type, guarantee: GUARANTEES[type] },
    });
  }

  test("the switch, the rollout, rules, lists and metadata change, and are rolled back", async () => {
    await using world = await startProviderWorld(open);
    const name = await world.seed();
    const was = { free: 10, pro: 10 };
    for (const [words, state, is] of [
      [["--off"], { value: false, percentage: 10 }, { free: 0, pro: 0 }],
      [["--percentage", "40"], { value: true, percentage: 40 }, { free: 40 }],
      [["--rule", json(RULE)], { rules: [RULE] }, { free: 10, pro: 100 }],
      [["--allowlist", json([PRO])], { allowlist: [PRO] }, { free: 10, pro: 100 }],
      [["--exclude", json([PRO])], { exclude: [PRO] }, { free: 10, pro: 0 }],
      [["--owner", "tom"], { metadata: { owner: "tom" } }, was],
    ] as const) {
      await thereAndBack(world, name, [...words], { state, was, is });
    }
    expect(await world.get(name)).toMatchObject({ value: true, percentage: 10, rules: [] });
    await expectCleanLedger(world);
  });

  test("on GitHub, the card and the ledger state the guarantee, and the check writes nothing", async () => {
    await using world = await startProviderWorld(open, { forge: "github" });
    const name = await world.seed();
    const proposed = await world.propose(name, "--percentage", "25");

    expect(await world.check(proposed)).toMatchObject({ exit: 0, ok: true });
    expect(world.server?.writes() ?? []).toEqual([]);
    const comments = () => world.github.comments(proposed.pull_request.number).map(({ body }) => body);
    expect(comments()[0]).toContain("rollout 10% → 25%");
    expect(comments()[0]).toContain(ON_THE_CARD[world.server?.type ?? "builtin"]);

    expect(await world.accept(proposed)).toMatchObject({ status: "applied", authorization: { approver: "maria" } });
    expect(comments()[1]).toContain("Applied and read back");
    await sees(world, name, { free: 25 });
    await expectCleanLedger(world);
  });

  test("a flag is created, and its value, a rule's share and its prerequisites change", async () => {
    await using world = await startProviderWorld(open);
    const [name, parent] = [freshName(), await world.seed({ percentage: 0 })];
    const fallback = world.server?.type === "unleash" ? "false" : "grey";
    const creation = `--create --kind operational --owner maria --on --variant blue --fallback ${fallback}`.split(" ");
    expect(await world.change(name, ...creation, "--rule", json(RULE))).toMatchObject({
      status: "applied",
      observed: { value: true, percentage: 0, variant: "blue", rules: [RULE], metadata: { kind: "operational" } },
    });
    const was = { free: 0, pro: "blue" };
    await sees(world, name, was);

    for (const [words, state, is] of [
      [["--variant", "green"], { variant: "green" }, { pro: "green" }],
      [["--percentage", "50", "--rule-id", "pro"], { rules: [{ percentage: 50 }] }, { pro: 50 }],
      [["--remove-rule", "pro"], { rules: [] }, { pro: 0 }],
      [["--prerequisites", parent], { prerequisites: [parent] }, { pro: 0 }],
    ] as const) {
      await thereAndBack(world, name, [...words], { state, was, is });
    }
    await expectCleanLedger(world);
  });

  test("a segment's edit reaches its flags and makes their proposals stale", async () => {
    await using world = await startProviderWorld(open);
    const [name, segment] = [await world.seed({ percentage: 0 }), freshName("segment")];
    await world.change(`_segments/${segment}`, "--conditions", json([PRO]));
    await world.change(name, "--allowlist", json([{ op: "in_segment", segment }]));
    const waiting = await world.propose(name, "--percentage", "5");

    const edit = await world.change(`_segments/${segment}`, "--conditions", json([TEAM]));
    expect(edit).toMatchObject({ status: "applied", observed: { segment: { conditions: [TEAM] } } });
    await sees(world, name, { pro: 0, team: 100 });
    expect(codesOf(await world.check(waiting))).toEqual(["stale"]);

    expect(await world.rollBack(edit)).toMatchObject({ observed: { segment: { conditions: [PRO] } } });
    await sees(world, name, { pro: 100, team: 0 });
    await expectCleanLedger(world);
  });

  test("an archive is rolled back, and neither is taken for drift in another environment", async () => {
    await using world = await startProviderWorld(open);
    const name = await world.seed({ percentage: 100 });
    world.advance("25h");

    await thereAndBack(world, name, ["--archive"], { state: { archived: true }, was: { free: 100 }, is: { free: 0 } });
    world.advance("25h");
    expect(await world.change(name, "--archive")).toMatchObject({ status: "applied" });
    expect(await world.control(name)).toBeUndefined();
    await expectCleanLedger(world);
  });

  test("a retreat closes every way in and is published, until it is rolled back", async () => {
    await using world = await startProviderWorld(open);
    const name = await world.seed();
    const retreating = ["--retreat", "safe_point"];
    await thereAndBack(world, name, retreating, { state: { percentage: 0 }, was: { free: 10 }, is: { free: 0 } });
    expect(await world.control(name)).not.toHaveProperty("retreats");

    await world.change(name, "--rule", json(RULE));
    const { request_id, seq, observed } = await world.change(name, ...retreating);
    expect(observed).toMatchObject({ value: false, percentage: 0, rules: [RULE] });
    await sees(world, name, { free: 0, pro: 0 });
    expect((await world.control(name))?.retreats).toMatchObject([
      { live_conversations: "safe_point", request_id, version: { seq } },
    ]);

    // The entry is closed already, so there is nothing to write, but live conversations must still hear of it.
    expect(await world.change(name, "--retreat", "immediate")).toMatchObject({ status: "applied" });
    expect((await world.control(name))?.retreats).toHaveLength(2);
    await expectCleanLedger(world);
  });

  test("a kill switch's kill is published, and lifted by its rollback", async () => {
    await using world = await startProviderWorld(open);
    const name = await seedKillSwitch(world);
    expect(await world.control(name)).not.toHaveProperty("killed");

    const kill = await world.change(name, "--off");
    expect(await world.control(name)).toMatchObject({ killed: true, tools: ["issue_refund"] });
    await sees(world, name, { free: 0 });
    await world.rollBack(kill);
    expect(await world.control(name)).not.toHaveProperty("killed");
  });
}
