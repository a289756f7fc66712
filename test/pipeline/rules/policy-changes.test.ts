import { expect, test } from "vitest";
import { loadPolicy } from "../../../src/domain/policy/load.ts";
import { loosenings } from "../../../src/domain/policy/loosenings.ts";

const BEFORE = {
  forge: "github",
  projects: { shop: { provider: { type: "builtin" }, environments: { staging: { live: false }, production: {} } } },
  proposers: { agent: { identities: ["a[bot]"], allow: [{ flags: "shop/*/*", operations: ["set_boolean_flag"] }] } },
  rules: [
    { when: { live: true }, approvals: 2, require: ["impact", "rollback"], approvers: ["ana", "tom"], high_risk: true },
    { max_percentage_step: 20, step_window: "2d", max_changes_per_pull_request: 3 },
    { when: { tag: ["auth", "pay"] }, deny: "No." },
    { when: { live: false }, approvals: 0 },
  ],
  classify: [{ flags: "*/*/auth_*", kind: "permission" }],
  teams: { "acme/web": ["ana"] },
  approval: { lapse_after: "2h" },
  revoked: { proposers: ["old"], sessions: ["run-1"], requests: ["r1"] },
  expiry: { max_extensions: 1, warn_before: "7d" },
};

function edited(edit: (policy: any) => unknown): any {
  const policy = structuredClone(BEFORE);
  edit(policy);
  return policy;
}

test.each<[string, (policy: any) => unknown]>([
  ["a new environment", ({ projects }) => (projects.shop.environments.dev = { live: false, remote: "test" })],
  ["another provider", ({ projects }) => (projects.shop.provider = { type: "launchdarkly" })],
  ["an environment that is no longer live", ({ projects }) => (projects.shop.environments.production.live = false)],
  [
    "new identities",
    ({ proposers }) => Object.assign(proposers.agent, { identities: ["a[bot]", "b[bot]"], code_owners: true }),
  ],
  [
    "new grants",
    ({ proposers }) =>
      proposers.agent.allow.push(
        { flags: "shop/*/*", operations: "rollback_change" },
        { flags: "x/*/*", operations: "*" },
      ),
  ],
  ["no rules", (policy) => (policy.rules = [])],
  ["fewer approvals", ({ rules }) => (rules[0].approvals = 1)],
  ["all owners in place of two", ({ rules }) => (rules[0].or_all_owners = true)],
  ["a narrower rule", ({ rules }) => (rules[2].when.tag = "auth")],
  ["a larger step", ({ rules }) => (rules[1].max_percentage_step = 21)],
  ["a shorter window", ({ rules }) => delete rules[1].step_window],
  ["larger sets", ({ rules }) => (rules[1].max_changes_per_pull_request = 4)],
  ["a waiver", ({ rules }) => rules.push({ when: { environment: "staging" }, approvals: 0 })],
  ["no classification", (policy) => delete policy.classify],
  ["another forge", (policy) => (policy.forge = "git")],
  ["self-approval and a longer lapse", (policy) => (policy.approval = { allow_self: true })],
  ["other teams", (policy) => (policy.teams = { "acme/ops": ["tom"] })],
  ["no revocations", (policy) => delete policy.revoked],
  ["other expiry settings", (policy) => (policy.expiry = { warn_before: "7d", max_flow_flags: 3 })],
])("a card names what %s allows", (_, edit) => {
  const sentences = loosenings(
    edited(() => {}),
    edited(edit),
  );
  expect(sentences).not.toEqual([]);
  expect(sentences).toMatchSnapshot();
});

test("a policy that is only stricter allows nothing new, and a first one allows all that it says", () => {
  const stricter = edited((policy) => {
    Object.assign(policy.rules[0], { approvals: 3, require: ["impact", "rollback", "agent"] });
    Object.assign(policy.rules[1], { max_percentage_step: 10, max_changes_per_pull_request: 1 });
    policy.rules.pop();
    policy.projects.shop.environments.staging.live = true;
    policy.approval.lapse_after = "1h";
    policy.revoked.sessions.push("run-2");
  });
  expect(
    loosenings(
      edited(() => {}),
      stricter,
    ),
  ).toEqual([]);
  expect(loosenings(undefined, stricter)).toMatchSnapshot();
});

test.each<[string, (policy: any) => unknown]>([
  ["name-clash", ({ projects }) => (projects.shop.environments.Production = {})],
  ["missing-field", ({ projects }) => (projects.shop.provider.type = "unleash")],
  ["missing-field", ({ proposers }) => delete proposers.agent.identities],
  ["unknown-project", ({ rules }) => (rules[0].when.project = "shap")],
  ["unknown-environment", ({ rules }) => (rules[0].when.environment = ["production", "stagin"])],
  ["unknown-proposer", ({ rules }) => (rules[0].when.proposer = ["scheduler", "agnet"])],
  ["live-waiver", ({ rules }) => (rules[3].when = { project: "shop" })],
  ["invalid-value", ({ rules }) => (rules[1].step_window = "31d")],
  ["invalid-value", ({ projects }) => (projects.shop.provider = { type: "unleash", url: "http://example.com" })],
  ["invalid-value", ({ proposers }) => (proposers.agent.allow[0].flags = ["shop/*"])],
  ["too-large", (policy) => (policy.$schema = "x".repeat(256 * 1024))],
])("a policy is refused as %s (%#)", (code, edit) => {
  const loaded: any = loadPolicy("policy.json", Buffer.from(JSON.stringify(edited(edit), undefined, 1)));
  expect(loaded.findings).toMatchObject([{ code }]);
  expect(loaded.findings.map(({ line, message, fix }: any) => `${line}: ${message} ${fix}`)).toMatchSnapshot();
});

test("the same step over a longer window allows nothing new, and a window is a day by default", () => {
  const over = (step_window?: string) =>
    edited(({ rules }) => (rules[1] = { max_percentage_step: 20, ...(step_window && { step_window }) }));
  expect(loosenings(over(), over("2d"))).toEqual([]);
  expect(loosenings(over("12h"), over())).toEqual([]);
  expect(loosenings(over(), over("12h"))).toHaveLength(1);
});

test("a missing policy says how to get one", () => {
  expect(loadPolicy("policy.json", undefined)).toMatchObject({
    findings: [{ code: "no-policy", fix: "Run flagwright init." }],
  });
});
