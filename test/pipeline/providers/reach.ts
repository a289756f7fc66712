import { expect, test } from "vitest";
import { freshName } from "../../adapters/flag-service/driver.ts";
import { create } from "../../support/envelopes.ts";
import { codesOf } from "../../support/world.ts";
import { json, startProviderWorld, type Open } from "./world.ts";

/** Lets anyone's merge change staging. */
export const waiveStaging = (policy) => void policy.rules.push({ when: { environment: "staging" }, approvals: 0 });

/** What a provider cannot do, and what it does beside the change. */
export function reachTests(open: Open) {
  test("what the provider cannot express is refused by propose, check and apply, with the reason", async () => {
    await using world = await startProviderWorld(open);
    const name = await world.seed();
    const allowlist = [{ attribute: "app", op: "version_gte", value: "2.0.0" }];
    const refusal = { code: "provider-cannot", message: expect.stringContaining("version_gte") };

    expect(await world.propose(name, "--allowlist", json(allowlist))).toMatchObject({ exit: 1, findings: [refusal] });
    const pr = await world.open(await world.citing("replace_targeting_rule", name, { allowlist: [] }, { allowlist }));
    expect(await world.check(pr)).toMatchObject({ exit: 1, findings: [refusal] });
    await world.merge(pr);
    expect((await world.apply()).results).toMatchObject([{ status: "rejected", findings: [refusal] }]);
    expect(world.server.writes()).toEqual([]);
  });

  test("an archive from staging is judged for production too, even where the flag is off", async () => {
    await using world = await startProviderWorld(open, { policy: waiveStaging });
    const name = await world.seed({ enabled: false });
    world.advance("25h");

    const archive = await world.propose(`staging/${name}`, "--archive");
    const card = await world.card(archive.branch);
    expect(card).toContain("archives the flag in every environment");
    expect(card).toMatch(new RegExp(`Also changes.*storefront/production/${name}`));
    expect(codesOf(await world.accept(archive, { by: "tom" }))).toContain("not-approved");

    await world.editPolicy((policy) => (policy.proposers.agent.allow[0].flags = ["storefront/staging/*"]));
    const again = await world.open(await world.citing("archive_flag", `staging/${name}`, {}, {}));
    expect(codesOf(await world.check(again))).toEqual(["side-effect-not-allowed"]);
    expect(world.server.writes()).toEqual([]);
  });

  test("an archive from staging is refused while production's rollout is unfinished", async () => {
    await using world = await startProviderWorld(open);
    const name = await world.seed();
    world.advance("25h");

    expect((await world.propose(`staging/${name}`, "--archive")).findings).toMatchObject([
      { code: "rollout-unfinished", message: expect.stringContaining("in production too") },
    ]);
  });

  test("an archive is refused while the flag is on in an environment that the policy does not govern", async () => {
    await using world = await startProviderWorld(open, {
      policy: (policy) => delete policy.projects.storefront.environments.staging,
    });
    const name = await world.seed({ percentage: 100 });
    world.advance("25h");
    await world.server.editByHand(name, { enabled: true, environment: "staging" });
    expect(codesOf(await world.propose(name, "--archive"))).toEqual(["side-effect-not-allowed"]);

    await world.server.editByHand(name, { enabled: false, environment: "staging" });
    expect(await world.change(name, "--archive")).toMatchObject({ status: "applied" });
  });

  test("switching a prerequisite off is judged only in its own environment", async () => {
    await using world = await startProviderWorld(open);
    const [parent, child] = [await world.seed(), await world.seed()];
    for (const name of [`staging/${child}`, child]) {
      await world.server.editByHand(child, { enabled: false });
      const proposed = await world.propose(name, "--prerequisites", parent);
      if (proposed.status !== "no_change") await world.accept(proposed);
    }
    await world.editPolicy((policy) => delete policy.projects.storefront.environments.staging);

    const off = await world.propose(parent, "--off");

    expect(await world.card(off.branch)).toContain(`| Also changes | \`${child}\` |`);
    expect(await world.accept(off)).toMatchObject({ status: "applied" });
  });

  test("a new flag is off in the other environments, where it is watched and has no metadata", async () => {
    await using world = await startProviderWorld(open);
    const name = freshName();
    const both = await world.open([create(name), create(`staging/${name}`)]);
    expect(codesOf(await world.check(both))).toEqual(["same-flag-twice", "same-flag-twice"]);

    expect(await world.land(create(`staging/${name}`))).toMatchObject({ status: "applied" });
    expect(await world.server.peek(name)).toEqual({ enabled: false, percentage: 0 });
    expect(await world.get(name)).not.toHaveProperty("metadata");
    await world.server.editByHand(name, { enabled: true });
    expect((await world.drift()).found).toMatchObject([{ target: { name, environment: "production" } }]);
  });

  test("an archive does not lift a kill in another environment", async () => {
    await using world = await startProviderWorld(open);
    const name = await world.seed({ percentage: 100 });
    await world.change(`staging/${name}`, "--binding", "kill_switch", "--tools", "issue_refund");
    world.advance("25h");

    await world.change(name, "--archive");

    expect(await world.control(name, "staging")).toMatchObject({ killed: true, tools: ["issue_refund"] });
  });

  test("an archive from staging is judged by what production serves now, which the ledger may not know", async () => {
    await using world = await startProviderWorld(open);
    const [unknown, raised, finished] = [
      freshName(),
      await world.seed({ percentage: 0 }),
      await world.seed({ percentage: 0 }),
    ];
    await world.server.createByHand(unknown);
    await world.adopt(`storefront/staging/${unknown}`);
    world.advance("25h");
    await world.server.editByHand(raised, { percentage: 50 });
    await world.server.editByHand(finished, { percentage: 100 });

    const codes: string[][] = [];
    for (const name of [unknown, raised, finished])
      codes.push(codesOf(await world.land(await world.citing("archive_flag", `staging/${name}`, {}, {}))));

    expect(codes).toEqual([["archive-too-early"], ["rollout-unfinished"], ["archive-too-early"]]);
    expect(world.server.writes()).toEqual([]);
  });

  test("an archive is refused while a rule that is not modelled may be serving some", async () => {
    await using world = await startProviderWorld(open);
    const name = await world.seed({ percentage: 0, oddRule: true });
    world.advance("25h");

    expect(codesOf(await world.propose(name, "--archive"))).toEqual(["rollout-unfinished"]);
    expect(world.server.writes()).toEqual([]);

    await world.change(name, "--off");
    world.advance("25h");
    expect(await world.change(name, "--archive")).toMatchObject({ status: "applied" });
  });

  test("an archive from staging stays pending while production cannot be read", async () => {
    await using world = await startProviderWorld(open);
    const name = await world.seed({ percentage: 100 });
    world.advance("25h");
    await world.merged(`staging/${name}`, "--archive");

    const { results } = await world.apply({ FLAGWRIGHT_READ_TOKEN__STOREFRONT__PRODUCTION: "a-made-up-wrong-token" });

    expect(results).toMatchObject([{ status: "pending" }]);
    expect(world.server.writes()).toEqual([]);
    expect((await world.apply()).results).toMatchObject([{ status: "applied" }]);
  });
}
