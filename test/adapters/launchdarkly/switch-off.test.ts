import * as fc from "fast-check";
import { expect, test } from "vitest";
import { startLaunchDarkly } from "../../support/launchdarkly/server.ts";
import { drive, freshName } from "../flag-service/driver.ts";
import { ANY_WAY_OUT } from "../flag-service/generated.ts";

const variation = fc.integer({ min: 0, max: 2 });
const shares = fc
  .tuple(fc.shuffledSubarray([0, 1, 2], { minLength: 3 }), fc.constantFrom([0, 100, 0], [30, 70, 0], [10, 20, 70]))
  .map(([order, points]) => order.map((at, place) => ({ variation: at, weight: points[place] * 1000 })));
const extras = { seed: fc.nat(), experimentAllocation: fc.constant({ defaultVariation: 0, canReshuffle: true }) };
const serve = fc.oneof(
  fc.record({ variation }),
  fc.record({ rollout: fc.record({ variations: shares, ...extras }, { requiredKeys: ["variations"] }) }),
);
const clause = fc.record({
  attribute: fc.constantFrom("key", "plan", "/address/city"),
  op: fc.constantFrom("in", "in", "startsWith", "matches"),
  values: fc.constantFrom(["pro"], ["ana", "tom"]),
  negate: fc.boolean(),
});
const rule = fc
  .record({
    serve,
    description: fc.constantFrom("", "same", "Flagwright exclusion", "Flagwright allowlist"),
    disabled: fc.constantFrom(false, false, true),
    clauses: fc.array(clause, { maxLength: 2 }),
  })
  .map(({ serve: served, ...rest }) => ({ ...rest, ...served, trackEvents: false }));
const configuration = fc.record({
  offVariation: variation,
  fallthrough: serve,
  rules: fc.array(rule, { maxLength: 3 }),
  targets: fc.subarray(["ana", "tom", "eve"].map((key, at) => ({ values: [key], variation: at }))),
});

test("whatever rules a flag has, it can be switched off and can retreat, and they stay as they are", async () => {
  await using server = await startLaunchDarkly();
  const flags = `/api/v2/flags/${server.remote.project}`;
  const variations = ["small", "large", "old"].map((value) => ({ value }));
  const property = fc.property(configuration, ANY_WAY_OUT, async (members, edit) => {
    const key = freshName();
    await server.callByHand("POST", flags, { key, name: key, variations });
    const { rules, targets } = (await server.configureByHand(key, { ...members, on: true })).environments.production;

    const { before, after } = await drive(server).change(key, edit);

    expect(after.unmodelled).toEqual(before.served.unmodelled);
    const { environments } = await server.callByHand("GET", `${flags}/${key}`);
    expect(environments.production).toMatchObject({ on: false, rules, targets });
  });
  await fc.assert(property, { seed: 1, numRuns: 60 });
});
