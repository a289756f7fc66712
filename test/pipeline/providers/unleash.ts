import { expect, test } from "vitest";
import { freshName } from "../../adapters/flag-service/driver.ts";
import { codesOf } from "../../support/world.ts";
import type { Sees } from "./contract.ts";
import { waiveStaging } from "./reach.ts";
import { json, PRO, startProviderWorld, type Open } from "./world.ts";

/** Unleash's own side effects, through the pipeline. */
export function unleashTests(open: Open, sees: Sees = async () => {}) {
  test("switching on a flag with no strategy serves nobody, and the card says why a strategy is added", async () => {
    await using world = await startProviderWorld(open);
    const name = await world.seed({ enabled: false, percentage: undefined });

    const on = await world.propose(name, "--on");

    expect(await world.card(on.branch)).toContain("Unleash's own would serve 100%");
    expect(await world.accept(on)).toMatchObject({ status: "applied", observed: { value: true, percentage: 0 } });
    expect(await world.server.peek(name)).toEqual({ enabled: true, percentage: 0 });
    await sees(world, name, { free: 0 });
  });

  test("a segment or a prerequisite edited from staging needs production's approval", async () => {
    await using world = await startProviderWorld(open, { policy: waiveStaging });
    const [name, parent, segment] = [await world.seed({ enabled: false }), await world.seed(), freshName("segment")];
    await world.server.editSegmentByHand(segment, ["team"]);
    await world.change(name, "--allowlist", json([{ op: "in_segment", segment }]));
    world.server.requests.splice(0);

    const edit = await world.citing("edit_segment", `_segments/${segment}`, {}, { conditions: [PRO] });
    const seen = { match: "all", conditions: [{ ...PRO, values: ["team"] }], ...edit.expected };
    const fromStaging = { project: "storefront", environment: "staging", name: segment };
    const relink = await world.citing(
      "replace_targeting_rule",
      `staging/${name}`,
      { prerequisites: [] },
      { prerequisites: [parent] },
    );
    for (const envelope of [{ ...edit, segment: fromStaging, expected: seen }, relink])
      expect(codesOf(await world.land(envelope, { by: "tom" }))).toEqual(["not-approved"]);
    expect(world.server.writes()).toEqual([]);
  });

  test("the scheduler opens the rollback of a temporary change that reaches another environment", async () => {
    await using world = await startProviderWorld(open);
    const [name, parent] = [await world.seed(), await world.seed()];
    await world.change(name, "--prerequisites", parent, "--rollback-at", "2027-01-10");
    world.advance("30d");

    const { opened, errors } = await world.json("expiry --remind", world.job);

    expect([opened.length, errors]).toEqual([1, []]);
    await world.merge(opened[0]);
    expect((await world.apply()).results).toMatchObject([{ status: "applied" }]);
  });

  test("an expired flag with a disabled strategy can lose an allowlist entry and gain an exclusion", async () => {
    await using world = await startProviderWorld(open);
    const name = await world.seed();
    await world.server.addStrategy(name, { disabled: true, parameters: { rollout: "50" } });
    await world.change(name, "--expires", "2027-01-20");
    const allowed = await world.change(name, "--allowlist", json([PRO]));
    world.advance("30d");

    expect(await world.rollBack(allowed)).toMatchObject({ status: "applied" });
    expect(await world.change(name, "--exclude", json([PRO]))).toMatchObject({ status: "applied" });
    expect(codesOf(await world.propose(name, "--exclude", "[]"))).toEqual(["flag-expired"]);
  });

  test("an edit to a segment that only an unmodelled strategy uses is drift", async () => {
    await using world = await startProviderWorld(open);
    const { server } = world;
    const [name, segment] = [await world.seed(), freshName("segment")];
    await server.editSegmentByHand(segment, ["pro"]);
    const { segments } = await server.callByHand("GET", "/api/admin/segments");
    const constraints = [{ contextName: "email", operator: "STR_CONTAINS", values: ["+beta"] }];
    await server.addStrategy(name, { constraints, segments: [segments.find((each) => each.name === segment).id] });
    await world.drift();

    await server.editSegmentByHand(segment, ["free"]);

    expect((await world.drift()).found).toMatchObject([{ target: { type: "segment", name: segment } }]);
  });
}
