import { expect, test } from "vitest";
import { loadPolicy } from "../../src/domain/policy/load.ts";

const POLICY = `forge: github
projects:
  storefront:
    provider: { type: builtin }
    environments:
      staging: { live: false }
      production:
proposers:
  release-agent:
    identities: ["release-agent[bot]"]
    allow:
      - flags: ["storefront/*/express_*"]
        operations: [set_boolean_flag, set_rollout_percentage, rollback_boolean_flag]
rules:
  - when: { environment: production }
    require: [impact, rollback]
    max_percentage_step: 25
    max_changes_per_pull_request: 1
teams: { acme/payments: [maria, tom] }
approval: { allow_self: false }
revoked: { proposers: [], sessions: [], requests: [] }
`;
const load = (text: string): any => loadPolicy("policies/flagwright.yml", new TextEncoder().encode(text));

test("a policy has one digest, however it is saved, and JSON will do", () => {
  const { digest, source: _, ...data } = load(POLICY).value;
  const spellings = [
    `\ufeff${POLICY.replaceAll("\n", "\r\n\r\n")}`,
    `---\n# A note\n${POLICY}`,
    POLICY.replaceAll("false", "FALSE"),
    JSON.stringify(data, undefined, "\t"),
  ];

  expect(spellings.map((text) => load(text).value.digest)).toEqual(spellings.map(() => digest));
});

test.each([
  ['["storefront/*/express_*"]', "[*_v2]", "invalid-yaml", 12, 'Put it in quotes: "*_v2".'],
  ['"storefront/*/express_*"', '"express_*"', "invalid-value", 12, "project/environment/name"],
  ['"storefront/*/express_*"', '"!storefront/*/*"', "invalid-value", 12, "project/environment/name"],
  ["[maria, tom]", "[@maria]", "invalid-yaml", 19, "put quotes around"],
  ["environment: production", "environment: Production", "unknown-environment", 15, 'Write it as "production".'],
  ["max_percentage_step: 25", "maxPercentageStep: 25", "unknown-key", 17, 'Write it as "max_percentage_step".'],
  ["max_percentage_step: 25", "max_percentage_step: 25%", "wrong-type", 17, "a number from 0 to 100"],
  ["max_percentage_step: 25", "approvals: 0", "live-waiver", 17, "live: false"],
  ["live: false", "live: no", "wrong-type", 6, "true or false"],
  ["set_boolean_flag,", "patch_flag,", "invalid-value", 13, "set_boolean_flag"],
  ["type: builtin", "type: unleash", "missing-field", 4, "address"],
  ["type: builtin", "type: unleash, url: http://flags.example.com", "invalid-value", 4, "https://"],
  ["type: builtin", "type: Builtin", "invalid-value", 4, 'Write it as "builtin".'],
  ["approval: { allow_self: false }", "forge: git", "invalid-yaml", 20, "Keep one"],
  ["forge: github", "```yaml\nforge: github", "invalid-yaml", 1, "the one that closes it"],
  ["forge: github", "forge:\u00a0github", "invalid-yaml", 1, "ordinary space"],
  ["rules:", "# Limits\rrules:", "invalid-yaml", 14, "LF or CRLF"],
  ["sessions: []", "sessions: [8841]", "wrong-type", 21, "in quotes"],
  ["staging:", "Production:", "name-clash", 3, "Rename one."],
  ["rules:", `# ${"x".repeat(256 * 1024)}\nrules:`, "too-large", 1, "patterns"],
  ["  storefront:", "  store front:", "invalid-value", 3, "ASCII letters"],
])("%s written wrongly is refused, with its line and the fix (%#)", (from, to, code, line, fix) => {
  expect(load(POLICY.replace(from, to)).findings).toEqual([
    expect.objectContaining({ code, line, fix: expect.stringContaining(fix) }),
  ]);
});

test("an empty file, and one that expands without end, are refused", () => {
  const laughs = Array.from(
    { length: 12 },
    (_, level) => `l${level + 1}: &l${level + 1} [${`*l${level}, `.repeat(9)}]`,
  ).join("\n");

  expect(load("").findings).toMatchObject([{ code: "empty-file" }]);
  expect(load(`l0: &l0 x\n${laughs}`).findings).toMatchObject([{ code: "invalid-yaml" }]);
});
