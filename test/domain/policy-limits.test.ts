import { expect, test } from "vitest";
import { loadPolicy } from "../../src/domain/policy/load.ts";
import { editorSchemas } from "../../src/domain/schemas.ts";

const HEAD = `forge: git
projects:
  shop:
    provider: { type: builtin }
    environments: { staging: { live: false }, production: }
  blog:
    environments: { production: }
    provider: { type: unleash, url: "https://flags.example.com/a" }
`;
function findingsOf(text: string) {
  const loaded = loadPolicy("policy.yml", Buffer.from(text));
  return loaded.ok ? [] : loaded.findings;
}

test("editors get the policy's schema", async () => {
  const schema = `${JSON.stringify(editorSchemas()["policy.schema.json"], undefined, 2)}\n`;

  await expect(schema).toMatchFileSnapshot("__snapshots__/policy.schema.json");
});

test.each([
  ["sections whose items are all commented out", "proposers:\nrules:\nclassify:\nteams:\napproval:\nrevoked:\nexpiry:"],
  ["a step window of 30 days", "rules: [{ max_percentage_step: 5, step_window: 30d }]"],
  ["a waiver for an environment that is not live", "rules: [{ when: { environment: staging }, approvals: 0 }]"],
  ["a waiver that selects nothing", "rules: [{ when: { project: blog, environment: staging }, approvals: 0 }]"],
  ["a rule for the scheduler, and no proposers", "rules: [{ when: { proposer: scheduler }, approvals: 2 }]"],
  ["exactly 256 KiB", "#".repeat(256 * 1024 - HEAD.length)],
])("a policy may have %s", (_, rest) => {
  expect(findingsOf(HEAD + rest)).toEqual([]);
});

test("every fault is reported at once, each on its own line", () => {
  const text = `${HEAD.replace(/, url: .* }/, " }").replace("{ production: }", "{ production: , PRODUCTION: }")}proposers:
  agent: { identities: [a@example.com], allow: [] }
  owners: { code_owners: false, allow: [] }
rules:
  - high_risk: true
  - step_window: 721h
    when:
      project: blog
      environment: [production, live]
    approvals: 0
`;

  expect(findingsOf(text).map(({ line, code, message, fix }) => `${line} ${code}: ${message} ${fix}`)).toEqual([
    "6 name-clash: blog/PRODUCTION differs from another environment only by case. Rename one.",
    "8 missing-field: projects.blog.provider.url is missing. Add the address of your Unleash.",
    "11 missing-field: The proposer owners is nobody. Add identities, or code_owners: true.",
    "17 unknown-environment: The rule selects the environment live, which the policy does not have. Use staging, production or PRODUCTION.",
    "18 live-waiver: The rule waives approval in blog/production, which is live. Add live: false to its when.",
    "14 invalid-value: The step window is too long. Use 30d or less.",
  ]);
});

test.each([
  ["not-a-file", "no-policy", "There is no policy file."],
  ["too-large", "too-large", "The policy is larger than 256 KiB."],
] as const)("a policy that git holds as %s is refused as %s", (content, code, message) => {
  expect(loadPolicy("policy.yml", content)).toMatchObject({ ok: false, findings: [{ code, message }] });
});
