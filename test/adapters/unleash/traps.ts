import * as fc from "fast-check";
import { expect, test } from "vitest";
import { drive, freshName, isIn, rule, segmentNamed } from "../flag-service/driver.ts";
import { ANY_WAY_OUT } from "../flag-service/generated.ts";

const FEATURES = "/api/admin/projects/default/features";
const country = (...values) => ({ contextName: "country", operator: "IN", values });
const serving = (name, value, weight = 1000) => ({
  name,
  weight,
  weightType: "variable",
  stickiness: "default",
  payload: { type: "string", value },
});

const ANY_STRATEGY = fc.record({
  name: fc.constantFrom("flexibleRollout", "flexibleRollout", "default", "remoteAddress"),
  title: fc.constantFrom("", "same", "Two words", "Flagwright allowlist"),
  disabled: fc.constantFrom(false, false, false, true),
  parameters: fc.record({ rollout: fc.constantFrom("0", "30", "100", "12.5"), groupId: fc.constantFrom("", "other") }),
  constraints: fc.subarray([
    country("BR"),
    { ...country("PT"), inverted: true },
    { ...country("x"), operator: "STR_CONTAINS" },
  ]),
  variants: fc.constantFrom([], [serving("blue", "b")], [serving("a", "a", 500), serving("b", "b", 500)]),
});

/** What is peculiar to Unleash, for the double and the real one alike. */
export function unleashTests(open) {
  async function flagWith(server, ...strategies) {
    const name = freshName();
    await server.callByHand("POST", FEATURES, { name });
    for (const strategy of strategies) await server.addStrategy(name, strategy);
    return name;
  }

  test("switching on a flag with no active strategy serves nobody, where Unleash would serve everyone", async () => {
    await using server = await open();
    const dormant = { disabled: true, parameters: { rollout: "26" } };
    const [ours, theirs] = [await flagWith(server, dormant), await flagWith(server, dormant)];

    const { effects, after } = await drive(server).change(ours, { enabled: true });
    await server.editByHand(theirs, { enabled: true });

    expect(await server.peek(ours)).toEqual({ enabled: true, percentage: 0 });
    expect(await server.peek(theirs)).toEqual({ enabled: true, percentage: 100 });
    expect(effects.join()).toContain("no active strategy");
    expect(after.unmodelled.disabled_strategies).toMatchObject([{ parameters: { rollout: "26" } }]);
  });

  test("removing the only rule leaves the flag on", async () => {
    await using server = await open();
    const name = await flagWith(server, { title: "Brazil first", constraints: [country("BR")] });
    await server.editByHand(name, { enabled: true });

    const removed = await drive(server).change(name, { rules: [] });

    expect(removed.before.served.flag.rules[0].id).toMatch(/^brazil-first-\w{8}$/);
    expect(await server.peek(name)).toEqual({ enabled: true, percentage: 0 });
    await drive(server).rollBack(name, removed);
  });

  test("a percentage changes only the rollout, and a new rule shares its buckets", async () => {
    await using server = await open();
    const { change } = drive(server);
    const variants = ["a", "b"].map((name) => ({ name, weight: 500, weightType: "variable", stickiness: "default" }));
    const bucketing = { groupId: "checkout", stickiness: "accountId" };
    const name = await flagWith(server, { parameters: { rollout: "10", ...bucketing }, variants });

    const raised = await change(name, { percentage: 20 });
    const added = await change(name, { rules: [rule("pro", 50, isIn("plan", "pro"))] });

    expect(raised.calls).toHaveLength(1);
    expect(raised.after.unmodelled).toEqual({ settings: { "everyone else": { ...bucketing, variants } } });
    expect(added.calls.at(-1).body.parameters).toEqual({ rollout: "50", ...bucketing });
    expect(await drive(server).refusal(name, { variant: "blue" })).toContain("variants of its own");
  });

  test("a retreat from a standard strategy switches off before anything else", async () => {
    await using server = await open();
    const name = await flagWith(server, { name: "default" });
    await server.editByHand(name, { enabled: true });

    const { before, calls } = await drive(server).change(name, { enabled: false, percentage: 0 });

    expect(before.served.flag.percentage).toBe(100);
    expect(calls[0].path).toMatch(/\/off$/);
    expect(await server.peek(name)).toEqual({ enabled: false, percentage: 0 });
  });

  test("a rule that leaks into a later strategy says so, and can still be changed", async () => {
    await using server = await open();
    const leaking = { title: "br", constraints: [country("BR")], parameters: { rollout: "10" } };
    const name = await flagWith(server, leaking, { parameters: { rollout: "50" } });

    const lowered = await drive(server).change(name, { percentage: 10 });

    expect(lowered.before.served.unmodelled.notes).toEqual([expect.stringContaining('rule "br" leaves out')]);
    expect(lowered.after.unmodelled).toBeUndefined();
    await drive(server).rollBack(name, lowered);
  });

  test("rules that cannot both match do not leak", async () => {
    await using server = await open();
    const rules = [rule("br", 10, isIn("country", "BR")), rule("pt", 90, isIn("country", "PT"))];
    expect((await drive(server).change(freshName(), { rules })).after.unmodelled).toBeUndefined();
  });

  test.for(["12.5", "150", "abc"])(
    "a rollout of %s is not passed off as a percentage, and can be switched off",
    async (rollout) => {
      await using server = await open();
      const name = await flagWith(server, { title: "odd", parameters: { rollout } });
      await server.editByHand(name, { enabled: true });

      const { after, calls } = await drive(server).change(name, { enabled: false });

      expect(after).toMatchObject({
        flag: { percentage: 0, rules: [] },
        unmodelled: { rules: { odd: { parameters: { rollout } } } },
      });
      expect(calls).toHaveLength(1);
    },
  );

  test("an exclusion reaches a strategy that the model cannot hold", async () => {
    await using server = await open();
    const { change, seed } = drive(server);
    const name = await seed({ oddRule: true });

    const { after, wanted } = await change(name, { exclude: [isIn("country", "BR")] });

    const strategies = await server.callByHand("GET", `${FEATURES}/${name}/environments/production/strategies`);
    const exclusion = { ...country("BR"), inverted: true };
    expect(strategies.map(({ constraints }) => constraints.at(-1))).toEqual([exclusion, exclusion]);
    expect(after).toEqual(wanted);
  });

  test.for([
    [{ percentage: 12.5 }, "Request 12% or 13%"],
    [{ fallback: "old" }, "no other fallback"],
    [{ variant: false }, "cannot serve false"],
    [{ rules: [rule("br", 0, isIn("country", "BR"))] }, "tries every strategy"],
    [{ allowlist: [isIn("seats", 3)] }, 'Write it as "3"'],
    [{ allowlist: [isIn("plan", " pro")] }, "no space at either end"],
    [{ allowlist: [{ attribute: "app", op: "version_gte", value: "1.0.0" }] }, "no operator like version_gte"],
    [{ allowlist: [{ attribute: "signedUp", op: "after", value: "2027-01-01T00:00:00Z" }] }, "only with currentTime"],
    [{ allowlist: [{ op: "in_segment", segment: "absent" }] }, 'no segment "absent"'],
    [{ exclude: [{ op: "in_segment", segment: "staff" }] }, "only to let its members"],
  ])("%j is refused", async ([edit, reason]) => {
    await using server = await open();
    const { refusal, seed } = drive(server);
    expect(await refusal(await seed(), edit)).toContain(reason);
  });

  test("a prerequisite can be replaced, but a second is refused", async () => {
    await using server = await open();
    const { change, refusal, rollBack, seed } = drive(server);
    const [one, other, name] = [await seed(), await seed(), await seed()];
    await change(name, { prerequisites: [one] });

    expect(await refusal(name, { prerequisites: [one, other] })).toContain("Keep to one");
    await rollBack(name, await change(name, { prerequisites: [other] }));
  });

  test("whatever strategies a flag has, it can be switched off and can retreat", async () => {
    await using server = await open();
    const property = fc.property(
      fc.array(ANY_STRATEGY, { minLength: 1, maxLength: 4 }),
      ANY_WAY_OUT,
      async (strategies, edit) => {
        const name = await flagWith(server, ...strategies);
        await server.editByHand(name, { enabled: true });

        const { before, after, calls } = await drive(server).change(name, edit);

        expect(after.unmodelled).toEqual(before.served.unmodelled);
        expect(calls[0].path).toMatch(/\/off$/);
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 30 });
  });

  test("prerequisites are refused in a chain, and while the flag is on elsewhere", async () => {
    await using server = await open();
    const { change, refusal, seed } = drive(server);
    const [top, middle, bottom] = [await seed(), await seed(), await seed()];
    await change(middle, { prerequisites: [top] });

    expect(await refusal(bottom, { prerequisites: [middle] })).toContain("only one level");
    await server.editByHand(bottom, { enabled: true, environment: "staging" });
    expect(await refusal(bottom, { prerequisites: [top] })).toContain("on in staging");
  });

  test("a segment is refused if it matches any condition, or if the read token cannot see its history", async () => {
    await using server = await open();
    const { refusal } = drive(server);
    const name = freshName("segment");
    await server.callByHand("POST", "/api/admin/segments", { name, constraints: [country("BR")] });
    const matching = (match) => () => ({
      segment: { match, conditions: [isIn("country", "BR"), isIn("plan", "pro")] },
    });

    expect(await refusal(segmentNamed(name), matching("all"))).toContain("no history");
    expect(await refusal(segmentNamed(freshName()), matching("any"))).toContain("only if all");
  });
}
