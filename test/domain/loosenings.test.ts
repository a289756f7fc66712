import { expect, test } from "vitest";
import { loosenings } from "../../src/domain/policy/loosenings.ts";
import type { PolicyFile, Rule } from "../../src/domain/policy/schema.ts";

const policy = (more: Partial<PolicyFile>): PolicyFile => ({ forge: "git", projects: {}, ...more });
const between = (was: Partial<PolicyFile>, is: Partial<PolicyFile>) => loosenings(policy(was), policy(is));
const shop = (production: { live?: boolean; remote?: string }, project = "web"): Partial<PolicyFile> => ({
  projects: { shop: { provider: { type: "launchdarkly", project }, environments: { production } } },
});
const owners = (...flags: string[]): Partial<PolicyFile> => ({
  proposers: { owners: { code_owners: true, allow: [{ flags, operations: "archive_flag" }] } },
});

test.each<[string, Rule[], Rule[]]>([
  [
    "a rule is split and named",
    [{ deny: true, require: "impact" }],
    [{ name: "a", require: ["impact"] }, { deny: true }],
  ],
  ["a denial gets another reason", [{ deny: "No." }], [{ when: {}, deny: "Not now." }]],
  ["an approver becomes a list of one", [{ approvers: "ana" }], [{ approvers: ["ana"] }]],
  ["a rule that asked for nothing goes", [{ deny: false, high_risk: false, step_window: "2d" }], []],
  ["all owners are no longer enough", [{ approvals: 2, or_all_owners: true }], [{ approvals: 2 }]],
  ["more of all owners are needed", [{ approvals: 2, or_all_owners: true }], [{ approvals: 3, or_all_owners: true }]],
  ["a smaller step has a day spelt out", [{ max_percentage_step: 9 }], [{ max_percentage_step: 8, step_window: "1d" }]],
  ["a new rule allows one change", [], [{ max_changes_per_pull_request: 1, approvals: 1 }]],
])("nothing is newly allowed when %s", (_, was, is) => {
  expect(between({ rules: was }, { rules: is })).toEqual([]);
});

test.each<[Rule, Rule, string[]]>([
  [{ deny: true }, { deny: false }, ["The rule { deny: true } no longer holds for any change."]],
  [
    { approvers: "ana" },
    { approvers: ["ana", "tom"] },
    ["The rule { approvers: [ana] } no longer holds for any change."],
  ],
  [
    { max_percentage_step: 5 },
    { when: { live: true, tag: "pay" }, max_percentage_step: 1 },
    ["The rule { max_percentage_step: 5 } no longer holds for any change."],
  ],
  [
    { when: { live: false }, approvals: 2, or_all_owners: true },
    { when: { live: false }, approvals: 0 },
    [
      "The rule { approvals: 2, or_all_owners: true } no longer holds when { live: false }.",
      "No approval is needed when { live: false }.",
    ],
  ],
  [
    {},
    { when: { live: true, tag: "pay" }, max_changes_per_pull_request: 2 },
    ["One pull request may make 2 changes when { live: true, tag: pay }."],
  ],
])("a card names what is allowed when the rule %j becomes %j", (was, is, sentences) => {
  expect(between({ rules: [was] }, { rules: [is] })).toEqual(sentences);
});

test.each<[string, Partial<PolicyFile>, Partial<PolicyFile>, string[]]>([
  [
    "another environment in the service",
    shop({}),
    shop({ remote: "test" }),
    ["Writes and credentials for shop/production go to { type: launchdarkly, project: web } as test."],
  ],
  [
    "another project in the service",
    shop({ live: false }),
    shop({ live: false }, "app"),
    ["Writes and credentials for shop/production go to { type: launchdarkly, project: app }."],
  ],
  [
    "a pattern that is added twice",
    owners("a/*/*"),
    owners("a/*/*", "b/*/*", "b/*/*"),
    ["owners may propose archive_flag on b/*/*."],
  ],
  [
    "one more member of a team",
    { teams: { "acme/web": ["ana", "tom"] } },
    { teams: { "acme/web": ["tom", "sam"] } },
    ["sam may approve for acme/web."],
  ],
  [
    "a longer lapse, where self-approval stays",
    { approval: { allow_self: true } },
    { approval: { allow_self: true, lapse_after: "25h" } },
    ["An approval lasts 25h."],
  ],
  ["self-approval", {}, { approval: { allow_self: true } }, ["A proposer may approve their own change."]],
  ["the default lapse", { approval: { lapse_after: "1h" } }, {}, ["An approval lasts 24h."]],
  [
    "a lifetime that goes",
    { expiry: { max_lifetime: { release: "90d" } } },
    { expiry: null },
    ['expiry.max_lifetime goes from {"release":"90d"} to not set.'],
  ],
])("a card names %s, and nothing else", (_, was, is, sentences) => {
  expect(between(was, is)).toEqual(sentences);
});

test("a first policy does not change the forge", () => {
  expect(loosenings(undefined, policy({}))).toEqual([]);
});

test("a new classification is listed only where it can bring flags under a rule that grants something", () => {
  const rules: Rule[] = [
    { when: { tag: "Low Risk" }, approvals: 0 },
    { when: { kind: "experiment" }, max_changes_per_pull_request: 5 },
    { when: { kind: "permission", tag: "payments" }, approvals: 2 },
  ];
  const adding = (traits: object) => between({ rules }, { rules, classify: [{ flags: "pay*", ...traits }] });

  expect(adding({ tags: ["other", "low-risk"] })).toEqual([
    "Flags classified by { flags: pay*, tags: [other, low-risk] } can come under a rule that waives approval or allows several changes.",
  ]);
  expect(adding({ kind: "experiment" })).toHaveLength(1);
  expect(adding({ kind: "permission", tags: "payments" })).toEqual([]);
});

test("a smaller team is listed only where all of its members are enough", () => {
  const going = (members: string[], rules: Rule[]) =>
    between({ rules, teams: { "a/b": ["ana", "tom"] } }, { rules, teams: { "a/b": members } });
  const rules = [{ approvals: 2, or_all_owners: true }, { deny: true }];

  expect(going(["ana"], rules)).toEqual(["a/b is smaller, so or_all_owners may need fewer approvals."]);
  expect(going(["tom", "ana"], rules)).toEqual([]);
  expect(going(["ana"], [{ approvals: 2 }])).toEqual([]);
});
