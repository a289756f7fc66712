import { Ajv } from "ajv";
import { describe, expect, test } from "vitest";
import { OPERATIONS } from "../../src/domain/operations/index.ts";
import { create, keyOf, NEW_FLAG, rollOut } from "../support/envelopes.ts";
import { connectMcp } from "../support/mcp.ts";
import { AGENT, codesOf, FORGES, startWorld, type World } from "../support/world.ts";

const flag = keyOf("express_pay");
const READING = ["get_flag", "list_flag_metadata", "get_request_status"];
const PAPERWORK = { reason: "A reason", impact: "An impact", rollback_when: "Errors" };
const connect = (world: World, env = {}, args: string[] = []) =>
  connectMcp({ cwd: world.dir, env: { ...world.env, ...env }, args, nowMs: world.now() });
const branchesOf = (world: World) => world.origin("branch", "--list", "flagwright/change/*");

describe.each(FORGES)("on %s", (forge) => {
  test("an agent reads, proposes, waits for the owner's merge, reads applied, and rolls back", async () => {
    await using world = await startWorld({ forge, flags: { express_pay: { description: "One tap" } } });
    await using mcp = await connect(world, { FLAGWRIGHT_SESSION: "run-77" });

    expect((await mcp.call("list_flag_metadata")).flags).toMatchObject([
      { flag, kind: "release", description: "One tap" },
    ]);
    const { revision } = await mcp.call("get_flag", { flag });
    const wish = { flag, revision, requested: { percentage: 25 }, ...PAPERWORK, correlation_id: "INC-1" };
    const proposed = await mcp.call("propose_set_rollout_percentage", wish);
    const { request_id } = proposed;
    expect(proposed).toMatchObject({ isError: false, status: "proposed" });
    expect(proposed.text).not.toContain("git merge");
    expect(await mcp.call("propose_set_rollout_percentage", wish)).toMatchObject({
      status: "already_proposed",
      request_id,
    });
    expect(await mcp.call("get_request_status", { request_id })).toMatchObject({ status: "pending" });
    expect(await world.get("express_pay")).toMatchObject({ percentage: 5 });

    const waiting = mcp.call("get_request_status", { request_id, wait_seconds: 40 });
    await world.accept(proposed);
    expect(await waiting).toMatchObject({ status: "applied", observed: { percentage: 25, revision: "2" } });
    expect((await world.entries()).at(-1)).toMatchObject({
      proposer: { id: world.id(AGENT) },
      envelope: { correlation_id: "INC-1", agent: { session: "run-77" }, expected: { percentage: 5, revision: "1" } },
    });

    await world.accept(await mcp.call("propose_rollback", { parent_request_id: request_id }));
    expect(await mcp.call("get_flag", { flag })).toMatchObject({ percentage: 5, revision: "3" });
  });

  test("a stale proposal gives the new state and asks for a new decision, before and after its merge", async () => {
    await using world = await startWorld({ forge, flags: { express_pay: {} } });
    await using mcp = await connect(world);
    const wish = { flag, revision: "1", requested: { percentage: 25 }, ...PAPERWORK };
    const proposed = await mcp.call("propose_set_rollout_percentage", wish);
    await world.land(rollOut("express_pay", 5, 10));
    await world.accept(proposed);
    const branches = await branchesOf(world);

    const again = { advice: expect.stringContaining("decide again"), status: "stale" };
    const state = { percentage: 10, revision: "2" };
    expect(await mcp.call("get_request_status", { request_id: proposed.request_id })).toMatchObject({
      ...again,
      observed: state,
    });
    expect(await mcp.call("propose_set_rollout_percentage", wish)).toMatchObject({
      ...again,
      isError: true,
      current: state,
    });
    expect(await branchesOf(world)).toBe(branches);
  });
});

test("every operation can be proposed through its tool, whose schema is the envelope's", async () => {
  await using world = await startWorld({ flags: { express_pay: {} } });
  await using mcp = await connect(world);
  const { tools } = await mcp.client.listTools();
  const rule = { id: "pro", when: [{ attribute: "plan", op: "in", values: ["pro"] }], percentage: 10 };
  const step = async (operation: string, given: Record<string, unknown>) => {
    const { revision } = await mcp.call("get_flag", { flag });
    const words = operation.includes("metadata") ? { reason: "A reason" } : PAPERWORK;
    const proposed = await mcp.call(`propose_${operation}`, { flag, revision, ...words, ...given });
    expect(await world.accept(proposed)).toMatchObject({ operation, status: "applied" });
  };

  expect(tools.map(({ name }) => name)).toEqual([
    ...READING,
    ...Object.keys(OPERATIONS).map((name) => `propose_${name}`),
    "propose_rollback",
  ]);
  for (const { inputSchema } of tools) new Ajv({ strict: false, validateFormats: false }).compile(inputSchema);
  expect(tools.find(({ name }) => name.endsWith("rollout_percentage"))?.inputSchema).toMatchObject({
    required: ["flag", "revision", "requested", "reason"],
    properties: { requested: JSON.parse(JSON.stringify(OPERATIONS.set_rollout_percentage.requested)) },
  });
  await step("create_flag", {
    flag: keyOf("other"),
    revision: undefined,
    requested: { ...NEW_FLAG, variant: "a", fallback: "b" },
  });
  await step("edit_segment", {
    flag: "storefront/production/_segments/pro",
    revision: null,
    requested: { conditions: rule.when },
  });
  await step("replace_targeting_rule", { requested: { rule } });
  await step("replace_targeting_rule", { requested: { rule: null }, remove_rule: "pro" });
  await step("set_flag_value", { requested: { variant: "c" }, flag: keyOf("other"), revision: "1" });
  const unseen = {
    flag,
    revision: (await world.get(flag)).revision,
    reason: "A reason",
    requested: { owner: "@acme/growth" },
    expected: {},
  };
  expect(await mcp.call("propose_set_flag_metadata", unseen)).toMatchObject({ status: "stale" });
  await step("set_flag_metadata", { requested: { owner: "@acme/growth" }, expected: { owner: "@acme/payments" } });
  await step("retreat_variant", { requested: { live_conversations: "let_finish" } });
  await step("set_boolean_flag", { requested: { value: false } });
  world.advance("2d");
  await using later = await connect(world);
  const { revision } = await later.call("get_flag", { flag });
  await world.accept(await later.call("propose_archive_flag", { flag, revision, ...PAPERWORK }));
  const names = async (given = {}) =>
    (await later.call("list_flag_metadata", given)).flags.map((each: any) => each.flag);
  expect(await names()).not.toContain(flag);
  expect(await names({ archived: true, pattern: "*/*/express_*" })).toEqual([flag]);
});

test("the tools are those that this agent's policy allows, and each call meets the live policy", async () => {
  await using world = await startWorld({ forge: "github", flags: { express_pay: {}, other: {} } });
  await world.editPolicy((policy) => {
    const operations = ["set_boolean_flag", "archive_flag", "rollback_boolean_flag"];
    policy.proposers.agent.allow = [{ flags: "storefront/*/express_*", operations }];
    policy.proposers.second = {
      identities: ["second[bot]"],
      allow: [{ flags: "*/*/*", operations: "set_flag_value" }],
    };
    policy.rules.push({ when: { operation: "archive_flag", proposer: "agent" }, deny: true });
  });
  const toolsOf = async (as: string) => {
    await using own = await connect(world, { FLAGWRIGHT_PROPOSER: as });
    return await own.toolNames();
  };
  await using mcp = await connect(world, { FLAGWRIGHT_SESSION: "run-9" }, ["--as", AGENT]);
  const off = { revision: "1", requested: { value: false }, reason: "Errors" };

  expect(await mcp.toolNames()).toEqual([...READING, "propose_set_boolean_flag", "propose_rollback"]);
  expect(await toolsOf("second[bot]")).toEqual([...READING, "propose_set_flag_value"]);
  expect(await toolsOf("stranger[bot]")).toEqual(READING);
  expect(await world.run("mcp")).toMatchObject({ exit: 2, stderr: expect.stringContaining("--as") });
  expect(codesOf(await mcp.call("propose_set_boolean_flag", { ...off, flag: keyOf("other") }))).toEqual([
    "not-allowed",
  ]);
  await world.editPolicy((policy) => (policy.revoked = { sessions: ["run-9"], proposers: ["second"] }));
  expect(codesOf(await mcp.call("propose_set_boolean_flag", { ...off, flag }))).toEqual(["revoked"]);
  expect(await toolsOf("second[bot]")).toEqual(READING);
  expect(await branchesOf(world)).toBe("");
});

test("bad arguments get the cause and the fix, and propose nothing", async () => {
  await using world = await startWorld({ flags: { express_pay: {} } });
  await using mcp = await connect(world);
  const wish = { flag, revision: "1", requested: { percentage: 25 }, ...PAPERWORK };
  const token = `ghp_${"a".repeat(36)}`;

  for (const [change, said] of [
    [{ revision: undefined }, "revision is missing"],
    [{ requested: { percentage: "25%" } }, "without quotes or a % sign"],
    [{ session: "mine" }, "unknown key"],
    [{ flag: "../express_pay" }, "project/environment/name"],
    [{ impact: undefined }, "Policy requires impact"],
    [{ reason: `Use ${token}` }, "looks like a credential"],
  ] as const) {
    const answer = await mcp.call("propose_set_rollout_percentage", { ...wish, ...change });
    expect(answer).toMatchObject({ isError: true, text: expect.stringContaining(said) });
    expect(answer.text).not.toContain(token);
  }
  expect(await mcp.call("get_flag", { flag: keyOf("nope") })).toMatchObject({ isError: true });
  expect(await mcp.call("propose_set_rollout_percentage", { ...wish, requested: { percentage: 5 } })).toMatchObject({
    isError: false,
    status: "no_change",
  });
  expect(await branchesOf(world)).toBe("");
});

test("a long list comes in pages", async () => {
  await using world = await startWorld();
  await world.landAll(Array.from({ length: 130 }, (_, index) => create(`staging/flag_${index}`)));
  await using mcp = await connect(world);

  const first = await mcp.call("list_flag_metadata");
  const second = await mcp.call("list_flag_metadata", { after: first.next });
  expect([first.flags.length, second.flags.length, second.next]).toEqual([100, 30, null]);
  expect(new Set([...first.flags, ...second.flags].map((each) => each.flag)).size).toBe(130);
});
