import { expect, test } from "vitest";
import type { Change } from "../../src/domain/change.ts";
import { parseYaml } from "../../src/domain/document/yaml.ts";
import type { Envelope } from "../../src/domain/envelope-schema.ts";
import type { Request } from "../../src/domain/envelope.ts";
import { wholeFile, type Source } from "../../src/domain/finding.ts";
import { OPERATIONS } from "../../src/domain/operations/index.ts";
import type { Policy } from "../../src/domain/policy/policy.ts";
import { denials, missingPaperwork, needsOf, selectRules, subjectsOf } from "../../src/domain/policy/rules.ts";
import type { Rule } from "../../src/domain/policy/schema.ts";
import { outOfScope } from "../../src/domain/policy/scope.ts";
import { ABSENT } from "../../src/domain/snapshot.ts";
import { parseTarget } from "../../src/domain/target.ts";

const target = (key: string) => parseTarget(`shop/${key}`)!;
const PAY = target("production/pay");
const AGENT = { name: "agent", asOwner: false };
const policyWith = (rules: Rule[], source = wholeFile("policy.yml")): Policy => ({
  forge: "github",
  projects: { shop: { provider: { type: "builtin" }, environments: { staging: { live: false }, production: {} } } },
  rules: structuredClone(rules),
  digest: "",
  source,
});

function sourceOf(text: string): Source {
  const parsed = parseYaml("policy.yml", text);
  if (!parsed.ok) throw new Error(parsed.findings[0]?.message);
  return parsed.source;
}

function requestWith(more: Partial<Envelope> = {}): Request {
  const expected = { revision: "1" };
  const envelope: Envelope = { request_id: "r1", operation: "set_boolean_flag", expected, ...more };
  return { id: "r1", envelope, digest: "", target: PAY, expected, requested: {}, source: wholeFile("r1.json") };
}

/** It switches on `pay`, a release, and reaches `cart`, an experiment in staging. */
const ON: Change = {
  request: requestWith(),
  operation: OPERATIONS.set_boolean_flag,
  live: ABSENT,
  before: ABSENT,
  after: ABSENT,
  stale: false,
  narrows: false,
  switchOff: false,
  touched: [],
  calls: [],
  effects: [],
  subjects: [
    { target: PAY, kind: "release", tags: ["payments"] },
    { target: target("staging/cart"), kind: "experiment", tags: [] },
  ],
};
const OFF: Change = { ...ON, narrows: true, switchOff: true };
const UNDO: Change = {
  ...ON,
  request: requestWith({ operation: "rollback_boolean_flag", parent_request_id: "r0" }),
  undoes: "set_boolean_flag",
};
const RELABEL: Change = {
  ...ON,
  request: requestWith({ operation: "set_flag_metadata" }),
  operation: OPERATIONS.set_flag_metadata,
};
const select = (rules: Rule[], change = ON) => selectRules(policyWith(rules), change, AGENT);

test.each<[Rule["when"], string[]]>([
  [undefined, ["pay", "cart"]],
  [{ project: "blog" }, []],
  [{ environment: ["dev", "staging"] }, ["cart"]],
  [{ live: true }, ["pay"]],
  [{ flag: ["x", "c*"] }, ["cart"]],
  [{ kind: ["permission", "release"] }, ["pay"]],
  [{ tag: ["auth", "Payments"] }, ["pay"]],
  [{ kind: "experiment", tag: "payments" }, []],
  [{ operation: "create_flag" }, []],
  [{ proposer: "owners" }, []],
  [{ switch_off: true }, []],
  [{ operation: "set_boolean_flag", proposer: ["owners", "agent"], switch_off: false }, ["pay", "cart"]],
])("a rule for %j selects %j", (when, names) => {
  const selected = select([{ when }]).map(({ subjects }) => subjects.map((each) => each.target.name));

  expect(selected).toEqual(names.length === 0 ? [] : [names]);
});

test("no rule selects a place outside the policy, and a rule for a proposer does not select a stranger", () => {
  expect(select([{}], { ...ON, subjects: [{ target: target("dev/pay"), kind: undefined, tags: [] }] })).toEqual([]);
  expect(selectRules(policyWith([{ when: { proposer: "agent" } }]), ON, undefined)).toEqual([]);
});

test("a rollback is selected as a rollback, and as the operation that it undoes", () => {
  const operations = ["rollback_change", "rollback_boolean_flag", "set_boolean_flag", "set_flag_value"] as const;

  expect(operations.map((operation) => select([{ when: { operation } }], UNDO).length)).toEqual([1, 1, 1, 0]);
});

test("a classification adds to the kinds and tags from before and after, and takes none away", () => {
  const classify: Policy["classify"] = [
    { flags: ["*/*/x", "*/*/pay"], kind: "permission", tags: ["Auth", "web"] },
    { flags: "*/*/x", kind: "operational", tags: "other" },
  ];
  const policy = { ...policyWith([]), classify };

  expect(subjectsOf(policy, PAY, [{ kind: "release", tags: ["web"] }, { kind: "release" }, undefined])).toEqual([
    { target: PAY, kind: "release", tags: ["web", "auth"] },
    { target: PAY, kind: "permission", tags: ["web", "auth"] },
  ]);
  expect(subjectsOf(policyWith([]), PAY, [undefined])).toEqual([{ target: PAY, kind: undefined, tags: [] }]);
});

test("a denial gives the line of its rule, and names up to five flags once each", () => {
  const policy = policyWith([{ deny: false }, { deny: true }], sourceOf("forge: git\nrules:\n- a: 1\n- a: 2\n"));
  const subjects = Array.from("aabcdef", (name) => ({ target: target(`staging/${name}`), kind: undefined, tags: [] }));
  const named = Array.from("abcde", (name) => `shop/staging/${name}`).join(", ");

  expect(selectRules(policy, { ...ON, subjects }, AGENT).flatMap(denials)).toMatchObject([
    { message: `Policy denies this change to ${named} (policy.yml:4).` },
  ]);
});

test("a proposer who is out of scope is shown the line of their grants", () => {
  const policy = policyWith([], sourceOf("forge: git\nproposers:\n  agent:\n    identities: []\n    allow: []\n"));

  expect(outOfScope(policy, "a[bot]", [AGENT], ON.request).message).toContain("(policy.yml:5)");
});

const PAPERWORK: Rule["require"] = ["impact", "rollback.condition", "agent", "agent.task"];
const stating = (more: Partial<Envelope>): Change => ({ ...ON, request: requestWith(more) });

test.each<[string, string[], Change, Rule["when"]?, boolean?]>([
  ["a switch-off", [], OFF],
  ["a switch-off whose operation the rule names", [], OFF, { operation: "set_boolean_flag" }],
  ["a rollback", [], UNDO],
  ["a rollback of the operation that the rule names", [], UNDO, { operation: "set_boolean_flag" }],
  [
    "a rollback that the rule names",
    ["impact", "agent", "agent/task"],
    UNDO,
    { operation: ["create_flag", "rollback_change"] },
  ],
  ["a change of metadata", [], RELABEL],
  ["a code owner's change", ["impact", "rollback/condition"], ON, {}, true],
  [
    "a code owner's metadata that the rule names",
    ["impact", "rollback/condition"],
    RELABEL,
    { operation: "set_flag_metadata" },
    true,
  ],
  [
    "a change with a session alone",
    ["impact", "rollback/condition", "agent/task"],
    stating({ agent: { session: "s" } }),
  ],
  ["a change with a task alone", ["impact", "rollback/condition"], stating({ agent: { task: "t" }, rollback: {} })],
])("%s still owes %j", (_, owed, change, when, asOwner = false) => {
  const [selected] = select([{ when, require: PAPERWORK }], change);

  expect(missingPaperwork(selected!, change, { ...AGENT, asOwner }).map(({ at }) => at?.join("/"))).toEqual(owed);
});

test("only a change that can fall due owes a time for its rollback", () => {
  const before = { revision: "1" };
  const rules: Rule[] = [
    { when: { operation: ["set_boolean_flag", "set_flag_metadata"] }, require: "rollback.expires_at" },
  ];
  const owed = (change: Change) => missingPaperwork(select(rules, change)[0]!, change, AGENT).length;

  expect(
    [
      { ...ON, before },
      { ...ON, before: ABSENT },
      { ...RELABEL, before },
    ].map(owed),
  ).toEqual([1, 0, 0]);
});

test("a stranger owes what an agent does", () => {
  expect(missingPaperwork(select([{ require: "agent" }])[0]!, ON, undefined)).toHaveLength(1);
});

test.each<[string, Rule[], [count: number, atLeast: number] | undefined]>([
  ["no rule that counts", [{ high_risk: true }], [1, 1]],
  ["a waiver of all that it reaches", [{ approvals: 0 }], undefined],
  ["a waiver of only a part", [{ when: { live: false }, approvals: 0 }, { high_risk: true }], [1, 1]],
  ["several counts", [{ approvals: 0 }, { approvals: 3 }, { approvals: 2 }], [3, 3]],
  ["a count that settles for all owners", [{ approvals: 3, or_all_owners: true }], [3, 1]],
  ["a lower count that does not", [{ approvals: 3, or_all_owners: true }, { approvals: 2 }], [3, 2]],
])("each set of owners is asked for the highest count, with %s", (_, rules, counts) => {
  const owners = [["@maria"], ["@tom"]];
  const needs = counts ? owners.map((from) => ({ from, count: counts[0], atLeast: counts[1] })) : [];

  expect(needsOf(select(rules), ON, owners)).toEqual(needs);
});

test("one of each rule's approvers must approve as well, even where the owners are waived", () => {
  const rules: Rule[] = [{ approvals: 0, approvers: "@ana" }, { approvers: ["@sam", "@acme/web"] }];

  expect(needsOf(select(rules), ON, [["@maria"]])).toEqual([
    { from: ["@ana"], count: 1, atLeast: 1 },
    { from: ["@sam", "@acme/web"], count: 1, atLeast: 1 },
  ]);
});
