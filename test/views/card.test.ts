import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { create, envelope, pathOf, rollOut, segment, turn } from "../support/envelopes.ts";
import { POLICY, startWorld, type World } from "../support/world.ts";

// Made-up flags, people and contexts.
const EMPLOYEE = { attribute: "employee", op: "equals", value: true };
const REGION_A = { attribute: "region", op: "equals", value: "A" };
const STAFF_RULE = { id: "staff", when: [EMPLOYEE, REGION_A], percentage: 100 };
const PRO_RULE = {
  id: "pro",
  when: [
    { attribute: "country", op: "in", values: ["BR", "PT"] },
    { attribute: "plan", op: "equals", value: "pro" },
  ],
  percentage: 5,
};
const SAMPLES = Array.from({ length: 400 }, (_, index) =>
  JSON.stringify({
    id: `c${index}`,
    employee: index % 20 === 0,
    region: "ABC"[index % 3],
    country: ["BR", "PT", "US"][index % 3],
    plan: index % 2 ? "pro" : "free",
    beta: index % 10 === 1,
  }),
);
const CLAIMS = {
  correlation_id: "INC-1842",
  reason: "Payment errors stayed at 0.3% in both variants for 48 hours at 5%.",
  impact: "Pro buyers in BR and PT get the one-page checkout.",
  agent: { session: "run-8841" },
};
const named = (request_id: string, more = {}) => ({ request_id, ...CLAIMS, ...more });
const proRollout = (id: string, percentage: number, revision = "1", more = {}) =>
  envelope(
    "set_rollout_percentage",
    "checkout_v2",
    { percentage: 5, rule_id: "pro", revision },
    { percentage, rule_id: "pro" },
    named(id, more),
  );

let world: World;
const applied = rollOut("banner", 5, 20, "1", named("ffchg_banner"));

beforeAll(async () => {
  world = await startWorld({
    forge: "github",
    owners: ["acme/payments"],
    files: { "policies/sample-contexts.jsonl": SAMPLES.join("\r\n") },
    policy(policy) {
      policy.teams = { "acme/payments": ["maria", "tom"] };
      policy.rules.push({ name: "max-step", when: { live: true, flag: "checkout_*" }, max_percentage_step: 20 });
    },
  });
  const setUp = [
    segment("beta", [{ attribute: "beta", op: "equals", value: true }]),
    create("payments_api_v3", { kind: "operational", percentage: 100, expires_at: undefined }),
    create("checkout_v2", {
      percentage: 0,
      rules: [PRO_RULE],
      prerequisites: ["payments_api_v3"],
      allowlist: [{ op: "in_segment", segment: "beta" }],
      writes_data: true,
      tags: ["payments"],
    }),
    create("reports", { percentage: 0, rules: [STAFF_RULE], allowlist: [{ op: "in_segment", segment: "beta" }] }),
    create("refund_tool", {
      kind: "operational",
      binding: "kill_switch",
      tools: ["issue_refund"],
      percentage: 100,
      expires_at: undefined,
    }),
    create("agent_flow", { flow: true, variant: "planner", fallback: "stable", percentage: 25 }),
    create("finished", { percentage: 100 }),
    create("banner"),
    applied,
  ];
  for (const each of setUp) await world.merge(await world.open(each));
  const { exit, results } = await world.apply();
  if (exit !== 0) throw new Error(JSON.stringify(results));
  world.advance(Date.UTC(2027, 0, 6, 17) - world.now());
}, 120_000);

afterAll(() => world[Symbol.asyncDispose]());

const steady = (text: string) =>
  text.replace(/commit `[0-9a-f]{7}`/, "commit `3f9c2ab`").replace(/, 17:\d\d UTC/, ", 17:02 UTC");

test.each<[string, () => unknown]>([
  [
    "ready",
    () =>
      proRollout("ffchg_01JH2M7T9XQ4", 25, "1", {
        rollback: { percentage: 5, condition: "Payment errors above 1%", expires_at: "2027-01-11T18:00:00Z" },
      }),
  ],
  ["blocked", () => proRollout("ffchg_blocked", 60, "1", { impact: undefined })],
  ["stale", () => rollOut("banner", 5, 10, "1", named("ffchg_stale"))],
  ["no-change", () => proRollout("ffchg_same", 5)],
  [
    "invalid",
    () => ({
      "changes/raise.json":
        '{\n  "request_id": "ffchg_bad",\n  "operation": "set_rollout_percentage",\n  "flag": "checkout_v2",\n  "requested": { "percentage": "25%" }\n}\n',
    }),
  ],
  [
    "everyone",
    () =>
      envelope(
        "replace_targeting_rule",
        "reports",
        { rule: STAFF_RULE, revision: "1" },
        { rule: { ...STAFF_RULE, when: [] } },
        named("ffchg_everyone", { reason: "A small tidy-up of the rule.", impact: "None." }),
      ),
  ],
  [
    "segment",
    () =>
      envelope(
        "edit_segment",
        "beta",
        { conditions: [{ attribute: "beta", op: "equals", value: true }], revision: "1" },
        { match: "any", conditions: [{ attribute: "beta", op: "equals", value: true }, EMPLOYEE] },
        named("ffchg_segment"),
      ),
  ],
  [
    "kill",
    () =>
      turn("refund_tool", false, "1", {
        request_id: "ffchg_kill",
        reason: "It refunds twice.",
        impact: undefined,
        rollback: undefined,
      }),
  ],
  [
    "value",
    () =>
      envelope(
        "set_flag_value",
        "agent_flow",
        { variant: "planner", revision: "1" },
        { variant: "planner-2" },
        named("ffchg_value"),
      ),
  ],
  [
    "retreat",
    () =>
      envelope(
        "retreat_variant",
        "agent_flow",
        { percentage: 25, revision: "1" },
        { live_conversations: "safe_point" },
        named("ffchg_retreat"),
      ),
  ],
  [
    "two-approvals",
    () =>
      create("export_pii", { kind: "permission", enabled: false, expires_at: undefined }, named("ffchg_permission")),
  ],
  [
    "metadata",
    () =>
      envelope(
        "set_flag_metadata",
        "banner",
        { expires_at: "2027-03-01", revision: "2" },
        { expires_at: "2027-03-20" },
        named("ffchg_extend", { rollback: undefined }),
      ),
  ],
  ["archive", () => envelope("archive_flag", "finished", { revision: "1" }, undefined, named("ffchg_archive"))],
  [
    "rollback",
    () =>
      envelope(
        "rollback_change",
        "banner",
        { percentage: 20, revision: "2" },
        { percentage: 5 },
        {
          request_id: "ffrb_banner",
          parent_request_id: "ffchg_banner",
          reason: undefined,
          impact: undefined,
          rollback: undefined,
        },
      ),
  ],
  ["repeat", () => ({ "changes/again.json": JSON.stringify(applied) })],
  ["pruned", () => ({ [pathOf(applied)]: null })],
  ["several", () => [create("staging/search", {}, named("ffchg_one")), turn("banner", false, "2", named("ffchg_two"))]],
  [
    "policy",
    async () => ({
      [POLICY]: (await readFile(join(world.dir, POLICY), "utf8"))
        .replace("max_percentage_step: 20", "max_percentage_step: 50")
        .replace("allow_self: false", "allow_self: true"),
    }),
  ],
  ["policy-broken", () => ({ [POLICY]: "forge: github\nprojects: {}\nrules:\n  - when: { flag: *_v2 }\n" })],
])("the card: %s", async (name, files) => {
  const number = await world.open(await files());
  const card = await world.card(number);
  world.github.close(number, { by: "maria" });

  await expect(steady(card)).toMatchFileSnapshot(`__snapshots__/${name}.md`);
});

test("the card: could not tell", async () => {
  await world.editPolicy((policy) => delete policy.teams);
  const card = await world.card(await world.open(turn("banner", false, "2", named("ffchg_unknown"))));

  await expect(steady(card)).toMatchFileSnapshot("__snapshots__/could-not-tell.md");
});

test("the result comment", async () => {
  const { body } = world.github.comments().find((each) => each.body.includes("ffchg_banner"))!;

  await expect(body.replaceAll(/[0-9a-f]{64}/g, "7d41e0c2".repeat(8))).toMatchFileSnapshot("__snapshots__/applied.md");
});

test("the README shows the card as it is", async () => {
  const [readme, card] = await Promise.all(
    ["../../README.md", "__snapshots__/ready.md"].map((path) => readFile(new URL(path, import.meta.url), "utf8")),
  );

  expect(readme).toContain(card);
});
