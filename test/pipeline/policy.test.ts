import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { create, envelope, rollOut, segment, turn } from "../support/envelopes.ts";
import { codesOf, POLICY, startWorld, type World } from "../support/world.ts";

const BARE = { impact: undefined, rollback: undefined, agent: undefined };
const checked = async (world: World, given: unknown, more = {}) =>
  codesOf(await world.check(await world.open(given, more)));
const rule = (added: object) => (policy: any) => policy.rules.push(added);

describe("whatever the policy does not allow is refused", () => {
  test("an unknown proposer, flag, operation, environment or project", async () => {
    await using world = await startWorld({ flags: { express_pay: {}, search: {} } });
    await world.editPolicy(
      (policy) =>
        (policy.proposers.agent.allow = [{ flags: ["storefront/*/express_*"], operations: ["set_boolean_flag"] }]),
    );

    expect(await checked(world, turn("express_pay", false))).toEqual([]);
    expect(await checked(world, turn("express_pay", false), { by: "sam" })).toEqual(["unknown-proposer"]);
    expect(await checked(world, turn("search", false))).toEqual(["not-allowed"]);
    expect(await checked(world, rollOut("express_pay", 5, 1))).toEqual(["not-allowed"]);
    expect(await checked(world, turn("billing/production/express_pay", false))).toEqual(["unknown-project"]);
    expect((await world.check(await world.open(turn("Production/express_pay", false)))).findings).toMatchObject([
      { code: "unknown-environment", fix: 'Write it as "production".', line: 6 },
    ]);
    expect(await world.land(turn("search", false))).toMatchObject({ status: "rejected", execution: "not_attempted" });
    expect(await world.get("search")).toMatchObject({ value: true, revision: "1" });
  });

  test.each([
    ["proposers", "agent"],
    ["proposers", "Release-Agent[bot]@example.com"],
    ["requests", "ffchg_known"],
  ])("revoked %s: %s", async (key, value) => {
    await using world = await startWorld({ flags: { express_pay: {} } });
    await world.editPolicy((policy) => (policy.revoked[key] = [value]));

    expect(codesOf(await world.land(turn("express_pay", false, "1", { request_id: "ffchg_known" })))).toEqual([
      "revoked",
    ]);
    expect(await world.get("express_pay")).toMatchObject({ value: true });
  });
});

describe("the defaults that init writes", () => {
  test("ask for paperwork in a live environment, all at once, and excuse a switch-off", async () => {
    await using world = await startWorld({
      flags: { a: {}, "staging/a": {}, admin: { kind: "permission" }, hidden: { variant: false, fallback: true } },
    });
    const { findings } = await world.check(await world.open(rollOut("a", 5, 10, "1", BARE)));

    expect(findings.map(({ message }) => /requires (\S+)/.exec(message)?.[1])).toEqual([
      "impact",
      "rollback",
      "rollback.condition",
      "agent.session",
    ]);
    expect(await checked(world, rollOut("staging/a", 5, 10, "1", BARE))).toEqual([]);
    expect(await checked(world, rollOut("a", 5, 1, "1", BARE))).toEqual([]);
    expect(await checked(world, turn("a", false, "1", BARE))).toEqual([]);
    expect(await checked(world, turn("admin", false, "1", BARE))).toContain("missing-required");
    expect(await checked(world, turn("hidden", false, "1", BARE))).toContain("missing-required");
  });

  test("end a stale switch-off as stale, and not as lacking paperwork", async () => {
    await using world = await startWorld({ flags: { a: { percentage: 50 } } });
    await world.land(rollOut("a", 50, 5));

    expect(await checked(world, rollOut("a", 50, 10, "1", BARE))).toEqual(["stale"]);
  });

  test("take one live change a pull request", async () => {
    await using world = await startWorld({
      flags: { a: {}, b: {}, "staging/a": {} },
      policy: (policy) => (policy.rules = null),
    });

    expect(await checked(world, [rollOut("a", 5, 10), rollOut("b", 5, 10)])).toEqual([
      "too-many-changes",
      "too-many-changes",
    ]);
    expect(await checked(world, [rollOut("a", 5, 10), rollOut("staging/a", 5, 10)])).toEqual([]);
    await world.editPolicy((policy) => (policy.rules = [{ max_changes_per_pull_request: 2 }]));
    expect(await checked(world, [rollOut("a", 5, 10), rollOut("b", 5, 10)])).toEqual([]);
  });

  test("let code owners propose to what they own, with no agent session", async () => {
    await using world = await startWorld({ owners: ["maria", "tom"], flags: { a: {}, b: {} } });
    await world.push({ CODEOWNERS: "* maria@example.com tom@example.com\n/changes/**/b/ maria@example.com\n" });

    expect(await world.land(rollOut("a", 5, 10, "1", { agent: undefined }), { proposer: "tom" })).toMatchObject({
      status: "applied",
    });
    expect(await checked(world, rollOut("b", 5, 10), { by: "tom" })).toEqual(["unknown-proposer"]);
  });
});

describe("rules", () => {
  test.each([
    [{ project: "storefront" }, true],
    [{ environment: "staging" }, false],
    [{ live: true }, true],
    [{ flag: "express_*" }, true],
    [{ flag: ["storefront/staging/*", "search"] }, false],
    [{ kind: "release" }, true],
    [{ kind: ["permission", "experiment"] }, false],
    [{ tag: "Payments" }, true],
    [{ tag: "auth" }, false],
    [{ operation: "set_rollout_percentage", proposer: "agent" }, true],
    [{ operation: "set_rollout_percentage", proposer: "owners" }, false],
    [{ operation: "set_boolean_flag" }, false],
    [{ switch_off: true }, false],
  ])("when %j selects: %s", async (when, selected) => {
    await using world = await startWorld({ flags: { express_pay: { tags: ["payments"] } } });
    await world.editPolicy(rule({ when, deny: "We are in a freeze." }));
    const { findings } = await world.check(await world.open(rollOut("express_pay", 5, 10)));

    expect(findings).toMatchObject(selected ? [{ code: "denied-by-rule", fix: "We are in a freeze." }] : []);
  });

  test("judge a change of metadata by the stricter of before and after, and a kind that policy raises", async () => {
    await using world = await startWorld({ flags: { admin: { kind: "permission" }, plain: {}, auth_new: {} } });
    await world.editPolicy((policy) => {
      policy.rules.push({ when: { kind: "permission" }, deny: true });
      policy.classify = [{ flags: "*/*/auth_*", kind: "permission" }];
    });

    expect(codesOf(await world.propose("admin", "--kind", "release"))).toEqual(["denied-by-rule"]);
    expect(codesOf(await world.propose("plain", "--kind", "permission"))).toEqual(["denied-by-rule"]);
    expect(codesOf(await world.propose("auth_new", "--off"))).toEqual(["denied-by-rule"]);
  });

  test("reach a segment, a prerequisite and a kill switch through the flags that they change", async () => {
    await using world = await startWorld({ flags: { base: {} } });
    await world.land(segment("staff", [{ attribute: "staff", op: "equals", value: true }]));
    await world.land(
      create("admin", {
        kind: "permission",
        prerequisites: ["base"],
        allowlist: [{ op: "in_segment", segment: "staff" }],
      }),
    );
    await world.land(create("stop", { binding: "kill_switch", guards: ["admin"] }));
    await world.editPolicy(rule({ when: { kind: "permission" }, deny: true }));

    expect(
      codesOf(await world.propose("_segments/staff", "--conditions", '[{"attribute":"id","op":"gt","value":0}]')),
    ).toEqual(["denied-by-rule"]);
    expect(codesOf(await world.propose("base", "--off"))).toEqual(["denied-by-rule"]);
    expect(codesOf(await world.propose("stop", "--off"))).toEqual(["denied-by-rule"]);
  });
});

describe("the step limit", () => {
  const start = (flags: Record<string, object>) =>
    startWorld({ flags, policy: rule({ when: { live: true }, max_percentage_step: 25 }) });

  test("adds up small steps within a day", async () => {
    await using world = await start({ a: {} });
    world.advance("1d");
    expect((await world.propose("a", "--percentage", "60")).findings).toMatchObject([
      { code: "step-too-large", fix: "Request 30% or less." },
    ]);
    await world.land(rollOut("a", 5, 20));
    world.advance("1h");

    expect(codesOf(await world.land(rollOut("a", 20, 35, "2")))).toEqual(["step-too-large"]);
    expect(await world.land(rollOut("a", 20, 30, "2"))).toMatchObject({ status: "applied" });
    world.advance("24h");
    expect(await world.land(rollOut("a", 30, 55, "3"))).toMatchObject({ status: "applied" });
  });

  test("has no way round by a rule, by creation, or while the flag is off", async () => {
    await using world = await start({ a: {}, dark: { enabled: false } });
    const everyone = envelope(
      "replace_targeting_rule",
      "a",
      { rule: null, revision: "1" },
      { rule: { id: "all", percentage: 100 } },
    );

    expect(await checked(world, everyone)).toEqual(["step-too-large"]);
    expect(await checked(world, create("b", { percentage: 100 }))).toEqual(["step-too-large"]);
    expect(await checked(world, rollOut("dark", 5, 100))).toEqual(["step-too-large"]);
    expect(await checked(world, create("stop", { percentage: 100, kind: "operational" }))).toEqual([]);
  });

  test("never stops a switch-off, nor its rollback", async () => {
    await using world = await start({ a: { kind: "operational", percentage: 100 } });
    const { request_id, status } = await world.land(rollOut("a", 100, 0));

    expect(status).toBe("applied");
    expect(await world.accept(await world.json(`rollback ${request_id} --pr`))).toMatchObject({
      status: "applied",
      observed: { percentage: 100 },
    });
  });
});

describe("a change to the policy", () => {
  const edited = async (world: World, edit: (policy: any) => void) => {
    const policy = parse(await readFile(join(world.dir, POLICY), "utf8"));
    edit(policy);
    return world.check(await world.open({ [POLICY]: stringify(policy) }));
  };

  test("is checked, and says what it newly allows", async () => {
    await using world = await startWorld();
    const report = await edited(world, (policy) => {
      policy.proposers.intern = {
        identities: ["sam@example.com"],
        allow: [{ flags: "storefront/staging/*", operations: ["set_boolean_flag"] }],
      };
      policy.projects.storefront.environments.production = { live: false };
      policy.rules[1].approvals = 1;
      policy.approval.allow_self = true;
    });

    expect(report).toMatchObject({ exit: 0, ok: true });
    expect(report.newly_allowed).toEqual([
      "storefront/production no longer counts as live.",
      "sam@example.com may propose as intern.",
      "intern may propose set_boolean_flag on storefront/staging/*.",
      "The rule { approvals: 2, or_all_owners: true } no longer holds when { kind: permission }.",
      "A proposer may approve their own change.",
    ]);
    expect((await edited(world, (policy) => (policy.rules[1].approvals = 3))).newly_allowed).toEqual([]);
  });

  test("does not load if it waives approval where it is live", async () => {
    await using world = await startWorld({ flags: { "staging/a": {} } });

    expect(await edited(world, rule({ when: { kind: "release" }, approvals: 0 }))).toMatchObject({
      exit: 1,
      findings: [{ code: "live-waiver", file: POLICY }],
    });
    await world.editPolicy(rule({ when: { environment: "staging" }, approvals: 0 }));
    expect(await world.land(turn("staging/a", false), { by: "sam" })).toMatchObject({
      status: "applied",
      authorization: { approver: null },
    });
  });

  test("may not drop a ledger key", async () => {
    await using world = await startWorld();
    const keys = JSON.parse(await readFile(join(world.dir, "policies/ledger-keys.json"), "utf8"));

    expect(await checked(world, { "policies/ledger-keys.json": JSON.stringify({ ...keys, keys: [] }) })).toEqual([
      "key-removed",
    ]);
  });

  test("that does not load keeps changes pending, but not a switch-off", async () => {
    await using world = await startWorld({ flags: { a: {}, b: {} } });
    const [good, raise, off] = [await readFile(join(world.dir, POLICY), "utf8"), rollOut("a", 5, 10), turn("b", false)];
    await world.push({ [POLICY]: "forge: [" });
    const [raising, stopping] = [await world.open(raise), await world.open(off)];
    expect([(await world.check(raising)).exit, (await world.check(stopping)).exit]).toEqual([2, 0]);
    await world.merge(raising);
    await world.merge(stopping);

    expect(await world.apply()).toMatchObject({
      exit: 2,
      results: [
        { request_id: off.request_id, status: "applied" },
        { request_id: raise.request_id, status: "pending" },
      ],
      errors: [expect.stringContaining(`${POLICY}:1`)],
    });
    expect(await world.get("a")).toMatchObject({ percentage: 5 });
    await world.push({ [POLICY]: good });
    expect(await world.apply()).toMatchObject({
      exit: 0,
      results: [{ request_id: raise.request_id, status: "applied" }],
    });
  });
});
