import { expect, test } from "vitest";
import { environmentsOf, isOutside, matchesGlob, matchesTarget, settingMs } from "../../src/domain/policy/policy.ts";
import type { PolicyFile } from "../../src/domain/policy/schema.ts";
import {
  admitsOwners,
  allows,
  everyProposer,
  grantsOf,
  proposersFor,
  revokedAs,
  SCHEDULER_IDS,
  unknownPlace,
} from "../../src/domain/policy/scope.ts";
import { parseTarget } from "../../src/domain/target.ts";

const HOUR = 3_600_000;
const target = (key: string) => parseTarget(key)!;
const BARE: PolicyFile = {
  forge: "github",
  projects: {
    shop: { provider: { type: "builtin" }, environments: { staging: { live: false }, production: null } },
    far: { provider: { type: "launchdarkly" }, environments: { production: { remote: "prod" } } },
  },
};
const POLICY: PolicyFile = {
  ...BARE,
  proposers: {
    owners: { code_owners: true, allow: [{ flags: "*/*/*", operations: "*" }] },
    agent: {
      identities: ["other[bot]", "@Agent[bot]"],
      code_owners: false,
      allow: [
        { flags: ["shop/*/a_*", "shop/*/b_*"], operations: ["set_boolean_flag", "rollback_change"] },
        { flags: "far/*/*", operations: "rollback_boolean_flag" },
      ],
    },
    staff: { identities: ["maria"], allow: [] },
  },
  revoked: { proposers: ["@Old", "older"], sessions: ["run-1"], requests: null },
};

test.each([
  ["pay_*", ["shop/staging/pay_a", "far/production/_segments/PAY_b"], ["shop/staging/repay_a", "pay_a/staging/b"]],
  ["shop/*/pay", ["SHOP/staging/Pay", "shop/staging/_segments/pay"], ["far/staging/pay", "shop/staging/pay2"]],
  ["shop/*/_segments/*", ["shop/staging/_segments/pay"], ["shop/staging/pay"]],
  ["*/{staging,dev}/v?", ["shop/dev/v1", "far/staging/v2"], ["shop/production/v1", "shop/dev/v10"]],
])("the pattern %s covers %j, and not %j", (pattern, covered, others) => {
  expect([...covered, ...others].filter((key) => matchesTarget(pattern, target(key)))).toEqual(covered);
});

test("a glob of files covers hidden ones too", () => {
  expect(matchesGlob("test/**", "test/.cache/a.ts")).toBe(true);
});

test("an environment is live, and has its own name in the service, unless it says otherwise", () => {
  expect(environmentsOf(BARE).map((each) => [each.live, each.remote, isOutside(BARE, each)])).toEqual([
    [false, "staging", false],
    [true, "production", false],
    [true, "prod", true],
  ]);
  expect(isOutside(BARE, { project: "far", environment: "staging" })).toBe(false);
});

test("an approval and a conversation last a day, and expiry warns 14 days ahead, unless the policy says otherwise", () => {
  const set = { ...BARE, approval: { lapse_after: "1h" }, expiry: { warn_before: "2h", conversation_lifetime: "3h" } };
  const hours = (policy: PolicyFile) =>
    (["lapse_after", "warn_before", "conversation_lifetime"] as const).map((key) => settingMs(policy, key) / HOUR);

  expect(hours(BARE)).toEqual([24, 14 * 24, 24]);
  expect(hours(set)).toEqual([1, 2, 3]);
});

test.each([
  ["AGENT[bot]", false, [{ name: "agent", asOwner: false }]],
  ["tom", false, []],
  ["tom", true, [{ name: "owners", asOwner: true }]],
  [
    "maria",
    true,
    [
      { name: "staff", asOwner: false },
      { name: "owners", asOwner: true },
    ],
  ],
])("%s proposes under each name that lists them, then as a code owner (%s)", (id, isOwner, proposers) => {
  expect(proposersFor(POLICY, id, { isOwner })).toEqual(proposers);
});

test("an author who is not known is tried as each listed proposer before the code owners", () => {
  expect(everyProposer(POLICY)).toEqual([
    { name: "agent", asOwner: false },
    { name: "staff", asOwner: false },
    { name: "owners", asOwner: true },
  ]);
});

test("code owners may propose only where a proposer says so", () => {
  const { owners: _, ...proposers } = POLICY.proposers ?? {};

  expect([POLICY, { ...POLICY, proposers }, BARE].map(admitsOwners)).toEqual([true, false, false]);
});

test("a policy without proposers allows and revokes nothing", () => {
  expect([everyProposer(BARE), proposersFor(BARE, "maria", { isOwner: true })]).toEqual([[], []]);
  expect([BARE, POLICY].flatMap((policy) => grantsOf(policy, "nobody", "create_flag"))).toEqual([]);
  expect(revokedAs(BARE, "proposers", ["maria"])).toBeUndefined();
});

test.each([
  ["set_boolean_flag", "shop/staging/b_1", true],
  ["set_boolean_flag", "far/production/b_1", false],
  ["set_flag_value", "shop/staging/b_1", false],
  ["rollback_boolean_flag", "shop/staging/a_1", true],
  ["rollback_boolean_flag", "far/production/x", true],
  ["rollback_change", "far/production/x", false],
] as const)("a grant joins its own flags to its own operations: %s on %s is %s", (operation, key, allowed) => {
  expect(allows(POLICY, "agent", operation, target(key))).toBe(allowed);
});

test("a revocation holds whatever the case, an @ or spaces around the id, and only in its own list", () => {
  expect(revokedAs(POLICY, "proposers", [undefined, "new", "OLD", "older"])).toBe("OLD");
  expect(revokedAs(POLICY, "sessions", ["old", " Run-1 "])).toBe(" Run-1 ");
  expect(revokedAs(POLICY, "requests", ["run-1"])).toBeUndefined();
});

test.each([
  ["constructor/production/a", "The policy has no project constructor.", "Use shop or far.", ["flag", "project"]],
  [
    "shop/Staging/_segments/a",
    "The policy has no environment Staging in shop.",
    'Write it as "staging".',
    ["segment", "environment"],
  ],
])("%s is outside the policy", (key, message, fix, at) => {
  expect(unknownPlace(POLICY, target(key))).toMatchObject({ message, fix, at });
});

test("the scheduler is GitHub Actions, or with plain git an address that nobody can have", () => {
  expect(SCHEDULER_IDS).toEqual({ github: "github-actions[bot]", git: "scheduler@flagwright.invalid" });
});
