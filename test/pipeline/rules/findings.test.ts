import { isDeepStrictEqual } from "node:util";
import { expect, test } from "vitest";
import { create, envelope, pathOf, rollOut, segment, turn } from "../../support/envelopes.ts";
import { archive, DAY, FAR, KILL, PRO, relabel } from "../../support/memory/decisions.ts";
import { receipt } from "../../support/memory/provider.ts";
import { AGENT, POLICY, startMemoryWorld, type MemoryWorld } from "../../support/memory/world.ts";

const PAPERWORK =
  "correlation_id impact rollback rollback.condition rollback.expires_at agent agent.session agent.task".split(" ");
const raise = (more = {}) => rollOut("pay", 5, 25, "1", more);
const needing = (name: string, ...prerequisites: string[]) =>
  envelope("replace_targeting_rule", name, { prerequisites: [], revision: "1" }, { prerequisites });
const undo = ({ request_id, flag, expected, requested }: any, more = {}) =>
  envelope(
    "rollback_change",
    Object.values(flag).join("/"),
    { ...requested, revision: "2" },
    { ...expected, revision: undefined },
    { parent_request_id: request_id, rollback: undefined, ...more },
  );
const rule = (added: object) => (policy: any) => void policy.rules.push(added);

interface Case {
  policy?: (policy: any) => unknown;
  codeowners?: string;
  flags?: Record<string, object>;
  /** Gives what to merge, or merges it and gives nothing. */
  act: (world: MemoryWorld) => any;
}

const after = (first: () => any, then: (first: any) => any) => async (world: MemoryWorld) => {
  const made = first();
  await world.landAll(made);
  return then(made);
};
const later = (ms: number, then: () => any) => (world: MemoryWorld) => (world.advance(ms), then());
const merged =
  (steps: (forge: MemoryWorld["forge"], number: number, world: MemoryWorld) => unknown, by = AGENT) =>
  (world: MemoryWorld) =>
    void steps(world.forge, world.open(raise(), { by }), world);
const outside =
  (spoil: (world: MemoryWorld, write: () => Promise<any>) => any, next?: () => any) => async (world: MemoryWorld) => {
    await world.land(create(FAR));
    const write = world.provider.write.bind(world.provider);
    world.provider.write = (calls) => spoil(world, () => write(calls));
    if (next) await world.land(rollOut(FAR, 5, 25, "101"));
    return next?.() ?? rollOut(FAR, 5, 25, "101");
  };
const editFar = ({ provider }: MemoryWorld, percentage: number) =>
  provider.set(FAR, { flag: { ...provider.peek(FAR).served.flag!, percentage } });

/** By the statuses and codes of the last run's results, then after a colon what tells the case from others. */
const CASES: Record<string, Case> = {
  "rejected unknown-project": { act: () => create("storefrnt/production/x") },
  "rejected unknown-environment": { act: () => create("prodution/x") },
  "rejected unknown-flag": { act: () => turn("nothing", false) },
  "rejected unknown-flag: a prerequisite": { act: () => needing("pay", "nothing") },
  "rejected unknown-flag: a guarded one": { act: () => create("kill", { ...KILL, guards: ["nothing"] }) },
  "rejected unknown-segment": { act: () => create("x", { allowlist: [{ op: "in_segment", segment: "staff" }] }) },
  "rejected name-clash": { act: () => create("PAY") },
  "rejected unknown-proposer": { act: merged((forge, number) => forge.merge(number, "maria"), "stranger") },
  "rejected not-allowed: the operation": {
    policy: ({ proposers }) => (proposers.agent.allow[0].operations = ["create_flag"]),
    act: () => raise(),
  },
  "rejected not-allowed: the flag": {
    policy: ({ proposers }) => (proposers.agent.allow[0].flags = ["*/*/pay", "*/*/b*"]),
    act: () => create("x"),
  },
  "rejected revoked revoked revoked": {
    act: (world) => {
      world.editPolicy(
        (policy) => (policy.revoked = { proposers: ["Agent"], sessions: ["run-1"], requests: ["mine"] }),
      );
      return raise({ request_id: "mine" });
    },
  },
  "rejected direct-push": { act: ({ forge }) => forge.push("maria", { "changes/x.json": JSON.stringify(raise()) }) },
  "rejected touches-guarded": { act: () => [raise(), { ".github/a": "", "policies/b": "" }] },
  "rejected envelope-edited": {
    act: after(raise, (first) => ({ [pathOf(first)]: JSON.stringify(turn("pay", false, "2")) })),
  },
  "rejected request-id-used": { act: after(raise, ({ request_id }) => create("x", {}, { request_id })) },
  "rejected denied-by-rule": {
    policy: rule({ when: { operation: "set_rollout_percentage" }, deny: true }),
    act: () => raise(),
  },
  "rejected denied-by-rule: by a classification, with a reason": {
    policy: (policy) => {
      policy.classify = [{ flags: "*/*/x*", kind: "permission", tags: "Auth" }];
      policy.rules = [
        {
          name: "frozen",
          when: {
            project: "storefront",
            environment: "production",
            kind: "permission",
            tag: "auth",
            proposer: "agent",
          },
          deny: "Wait for Monday.",
        },
      ];
    },
    act: () => create("x"),
  },
  [`rejected${" missing-required".repeat(8)}`]: {
    policy: rule({
      when: { operation: "set_rollout_percentage" },
      require: PAPERWORK,
    }),
    act: () => raise({ impact: undefined, rollback: undefined, agent: undefined }),
  },
  "rejected missing-required: of a switch-off that a rule names": {
    policy: rule({ when: { switch_off: true }, require: "correlation_id" }),
    act: () => turn("pay", false),
  },
  "rejected missing-required: of a rollback that a rule names": {
    policy: rule({ when: { operation: "rollback_change" }, require: ["correlation_id", "rollback"] }),
    act: after(() => turn("pay", false), undo),
  },
  "rejected step-too-large": { policy: rule({ max_percentage_step: 10 }), act: () => raise() },
  "rejected step-too-large: with earlier steps": {
    policy: rule({ max_percentage_step: 25, step_window: "2d" }),
    act: after(raise, () => rollOut("pay", 25, 26, "2")),
  },
  "rejected step-too-large: of a rule": {
    policy: rule({ max_percentage_step: 10 }),
    act: () =>
      envelope(
        "replace_targeting_rule",
        "pay",
        { rule: null, revision: "1" },
        { rule: { id: "pro", when: [PRO], percentage: 50 } },
      ),
  },
  "rejected step-too-large: of a rule that began where everyone was": {
    policy: rule({ max_percentage_step: 25 }),
    act: async (world) => {
      await world.land(raise());
      const added = { rule: { id: "pro", when: [PRO], percentage: 25 } };
      await world.land(envelope("replace_targeting_rule", "pay", { rule: null, revision: "2" }, added));
      const at = (percentage: number) => ({ percentage, rule_id: "pro" });
      return envelope("set_rollout_percentage", "pay", { ...at(25), revision: "3" }, at(50));
    },
  },
  "rejected step-too-large: down, for a permission": {
    policy: rule({ max_percentage_step: 10 }),
    flags: { gate: { kind: "permission", percentage: 50 } },
    act: () => rollOut("gate", 50, 0),
  },
  "rejected not-approved": {
    act: merged((forge, number) => {
      forge.act(number, "maria");
      forge.pushTo(number, { "notes.txt": "" });
      for (const by of ["guest", "helper[bot]", "sam"]) forge.act(number, by);
      forge.act(number, "tom", "auto_merge");
      forge.act(number, "ana", "merge_queue");
      forge.merge(number, undefined);
    }),
  },
  "rejected not-approved: by the proposer": { act: merged((forge, number) => forge.merge(number, "maria"), "maria") },
  "rejected not-approved: with one of two lapsed": {
    policy: rule({ when: { operation: "set_rollout_percentage" }, approvals: 3 }),
    codeowners: "* @maria @tom @ana\n",
    act: merged(
      (forge, number, world) => (forge.act(number, "tom"), world.advance(2 * DAY), forge.merge(number, "maria")),
    ),
  },
  "applied: with all the owners there are": { policy: rule({ approvals: 2, or_all_owners: true }), act: () => raise() },
  "applied: by a team that the policy lists": {
    policy: (policy) => (policy.teams = { "@Acme/Web": ["@Maria"] }),
    codeowners: "* @acme/web\n",
    act: () => raise(),
  },
  "rejected no-owner": { act: ({ forge }) => (forge.push("admin", { CODEOWNERS: "![x] @maria\n" }), raise()) },
  "rejected nobody-can-approve": {
    policy: rule({ when: { operation: "set_rollout_percentage" }, approvals: 2 }),
    act: (world) => void world.open(raise()),
  },
  "rejected nobody-can-approve: an email address": {
    act: (world) => (world.forge.push("admin", { CODEOWNERS: "* maria@example.com\n" }), void world.open(raise())),
  },
  "needs_review approval-lapsed": {
    policy: (policy) => (policy.approval.lapse_after = "1h"),
    act: merged((forge, number, world) => (forge.merge(number, "maria"), world.advance(3_600_000))),
  },
  "needs_review untraced": {
    act: async (world) => {
      world.merge(world.open(raise()));
      world.forge.port.landingOf = () => Promise.reject(new Error("The forge lags."));
      await world.apply();
      world.advance(DAY);
    },
  },
  "withdrawn withdrawn": {
    act: (world) => {
      const change = raise();
      world.merge(world.open(change));
      return { [pathOf(change)]: null };
    },
  },
  "rejected set-refused, withdrawn withdrawn": {
    act: (world) => {
      const [kept, deleted] = [create("staging/a"), create("staging/b")];
      world.merge(world.open([kept, deleted]));
      return { [pathOf(deleted)]: null };
    },
  },
  "needs_review approval-lapsed: of someone who may be in an unreadable team": {
    act: (world) => {
      world.forge.push("admin", { CODEOWNERS: "* @acme/web\n" });
      world.forge.port.teamMembers = () => Promise.reject(new Error("The team is hidden."));
      world.merge(world.open(raise()));
      world.advance(2 * DAY);
    },
  },
  "applied: with all the paperwork that can be asked for": {
    policy: rule({ when: { operation: "set_rollout_percentage" }, require: PAPERWORK }),
    act: () =>
      raise({
        correlation_id: "INC-1",
        rollback: { condition: "Errors", expires_at: "2027-02-01" },
        agent: { session: "run-1", task: "Triage" },
      }),
  },
  "pending could-not-tell: a broken policy": { act: ({ forge }) => (forge.push("admin", { [POLICY]: "{}" }), raise()) },
  "pending could-not-tell: an unreadable team": {
    act: ({ forge }) => {
      forge.push("admin", { CODEOWNERS: "* @acme/web\n" });
      forge.port.teamMembers = () => Promise.reject(new Error("The team is hidden."));
      return raise();
    },
  },
  "pending could-not-tell: no write credential": {
    act: ({ provider }) => {
      provider.assertWritable = () => {
        throw new Error("The token is not set.");
      };
      return create(FAR);
    },
  },
  "stale stale": { act: after(raise, () => raise()) },
  "stale stale: the value": { act: () => rollOut("pay", 6, 25) },
  "stale stale: it exists": { act: () => create("pay") },
  "stale stale: a segment that exists": {
    act: after(
      () => segment("staff", [PRO]),
      () => segment("staff", [PRO]),
    ),
  },
  "needs_review edited-since": {
    act: async (world) =>
      after(raise, async (first) => (await world.land(turn("pay", false, "2")), undo(first)))(world),
  },
  "rejected unknown-parent": { act: () => undo(raise()) },
  "rejected parent-not-applied": { act: after(() => rollOut("pay", 6, 25), undo) },
  "rejected irreversible": {
    act: after(
      () => create("x"),
      ({ request_id }) => undo(raise(), { parent_request_id: request_id }),
    ),
  },
  "rejected irreversible: a rollback": {
    act: async (world) => after(raise, (first) => after(() => undo(first), undo)(world))(world),
  },
  "rejected rollback-mismatch: the flag": {
    act: after(raise, (first) => undo({ ...first, flag: { ...first.flag, name: "x" } })),
  },
  "rejected rollback-mismatch: expected": {
    act: after(raise, (first) => undo({ ...first, requested: { percentage: 26 } })),
  },
  "rejected rollback-mismatch: requested": {
    act: after(raise, (first) => undo(first, { requested: { percentage: 0 } })),
  },
  "rejected rollback-mismatch: the operation": {
    act: after(raise, ({ request_id }) =>
      undo(turn("pay", false), { operation: "rollback_boolean_flag", parent_request_id: request_id }),
    ),
  },
  "rejected too-many-changes, rejected too-many-changes": { act: () => [raise(), create("x")] },
  "rejected same-flag-twice, rejected same-flag-twice": {
    flags: { "staging/pay": {} },
    act: () => [turn("staging/pay", false), rollOut("staging/pay", 5, 9)],
  },
  "rejected set-refused, rejected request-id-used": {
    act: () => ["a", "b"].map((name) => create(`staging/${name}`, {}, { request_id: "same" })),
  },
  "rejected set-refused, rejected unknown-flag": { act: () => [create("staging/a"), turn("staging/b", true)] },
  "rejected dependency-cycle": { flags: { top: { prerequisites: ["pay"] } }, act: () => needing("pay", "top") },
  "rejected dependency-cycle: beside a prerequisite that stays": {
    flags: { mid: { prerequisites: ["pay"] }, top: { prerequisites: ["mid"] } },
    act: () =>
      envelope(
        "replace_targeting_rule",
        "mid",
        { prerequisites: ["pay"], revision: "1" },
        { prerequisites: ["pay", "top"] },
      ),
  },
  "rejected chain-too-long": {
    flags: Object.fromEntries(
      Array.from({ length: 19 }, (_, index) => [`f${index}`, { prerequisites: [index ? `f${index - 1}` : "pay"] }]),
    ),
    act: () => create("top", { prerequisites: ["f18"] }),
  },
  "rejected nested-flows": {
    flags: { one: { flow: true } },
    act: () => create("two", { flow: true, prerequisites: ["one"] }),
  },
  "rejected too-many-flows": {
    policy: (policy) => (policy.expiry = { max_flow_flags: 1 }),
    flags: { one: { flow: true } },
    act: () => create("two", { flow: true }),
  },
  "rejected expiry-required": { act: () => create("x", { expires_at: undefined }) },
  "rejected expiry-required: by a lifetime": {
    policy: (policy) => (policy.expiry = { max_lifetime: { operational: "90d" } }),
    flags: { kill: KILL },
    act: () => create("x", { kind: "operational", expires_at: undefined }),
  },
  "rejected already-expired": { act: () => create("x", { expires_at: "2027-01-03" }) },
  "rejected lifetime-too-long": {
    policy: (policy) => (policy.expiry = { max_lifetime: { release: "56d" } }),
    act: () => relabel("pay", { expires_at: "2027-03-01" }, { expires_at: "2027-03-02" }),
  },
  "rejected too-many-extensions": {
    policy: (policy) => (policy.expiry = { max_extensions: 1 }),
    act: after(
      () => relabel("pay", { expires_at: "2027-03-01" }, { expires_at: "2027-03-02" }),
      () => relabel("pay", { expires_at: "2027-03-02" }, { expires_at: "2027-03-03" }),
    ),
  },
  "rejected too-many-extensions: for good": {
    policy: (policy) => (policy.expiry = { max_extensions: 0 }),
    act: () => relabel("pay", { kind: "release", expires_at: "2027-03-01" }, { kind: "operational", expires_at: null }),
  },
  "rejected not-a-kill": { flags: { kill: { ...KILL, tools: ["refund"] } }, act: () => rollOut("kill", 100, 0) },
  "rejected flag-expired": { act: later(60 * DAY, raise) },
  "applied: a switch-off after the expiry": { act: later(60 * DAY, () => turn("pay", false)) },
  "rejected missing-field": { act: () => relabel("pay", { owner: "@acme/payments" }, { owner: null }) },
  "rejected invalid-value": { act: () => create("x", { tools: ["refund"] }) },
  "rejected rollout-unfinished": { act: () => archive("pay") },
  "rejected archive-too-early": { flags: { done: { percentage: 100 } }, act: () => archive("done") },
  "rejected has-dependents": {
    flags: { done: { percentage: 100 }, top: { prerequisites: ["done"] } },
    act: later(DAY, () => archive("done")),
  },
  "rejected kill-in-force": {
    flags: { kill: { ...KILL, enabled: false, tools: ["refund"], guards: ["pay"] } },
    act: later(DAY, () => archive("kill")),
  },
  "rejected flag-in-use": {
    flags: { done: { percentage: 0 } },
    act: (world) => (
      world.forge.push("admin", { "app.ts": 'flag("done");\nflag("done");\n' }),
      later(DAY, () => archive("done"))(world)
    ),
  },
  "rejected flag-archived": {
    flags: { done: { percentage: 0 } },
    act: (world) => (
      world.advance(DAY),
      after(
        () => archive("done"),
        () => turn("done", false, "2"),
      )(world)
    ),
  },
  "rejected name-used": {
    flags: { done: { percentage: 0 } },
    act: (world) => (
      world.advance(DAY),
      after(
        () => archive("done"),
        () => create("done"),
      )(world)
    ),
  },
  "failed failed": { act: outside(() => receipt("refused", "It said why.")) },
  "stale stale: the provider refused": { act: outside((world, write) => (editFar(world, 7), write())) },
  "no_change: the provider refused": { act: outside((world, write) => (editFar(world, 25), write())) },
  "unverified unverified": { act: outside(() => receipt("unknown", "It said why.")) },
  "unverified unverified: no read-back": {
    act: outside(({ provider }, write) => ((provider.read = () => Promise.reject(new Error("It is down."))), write())),
  },
  "diverged diverged": { act: outside(() => receipt("accepted", "It said why.")) },
  "diverged diverged: a race": { act: outside((world, write) => write().finally(() => editFar(world, 25))) },
  "needs_review on-hold": {
    act: outside(
      () => receipt("unknown", "It said why."),
      () => rollOut(FAR, 5, 30, "101"),
    ),
  },
  "needs_review on-hold: of a prerequisite": {
    act: outside(
      () => receipt("unknown", "It said why."),
      () => create(`${FAR}_top`, { prerequisites: ["far"] }),
    ),
  },
  "applied, failed failed set-half-way, failed failed": {
    policy: rule({ max_changes_per_pull_request: 3 }),
    act: ({ provider }) => (
      (provider.write = async () => receipt("refused", "It said why.")),
      [create("x"), create(FAR), create(`${FAR}_too`)]
    ),
  },
  "rejected provider-cannot": {
    act: ({ provider }) => {
      const read = provider.read.bind(provider);
      provider.read = async (target) => ({
        ...(await read(target)),
        prepare: () => ({ refused: "It cannot.", fix: "Do without." }),
      });
      return create(FAR);
    },
  },
};

test.each(Object.entries(CASES))("%s", async (name, { act, flags, ...options }) => {
  const world = await startMemoryWorld({ ...options, flags: { pay: {}, ...flags } });
  const given = await act(world);
  if (given) world.merge(world.open(given));
  const published = () => world.ledgerFile("published/storefront/production/flags.json").config.flags;
  const before = published();
  const { results } = await world.apply();

  const endings = results.map(({ status, findings }) => [status, ...findings.map(({ code }) => code)].join(" "));
  expect(endings.join(", ")).toBe(name.split(":")[0]);
  expect(isDeepStrictEqual(published(), before)).toBe(!name.startsWith("applied"));
  const said = results.flatMap(({ findings }) =>
    findings.map(({ line, message, fix }) => `${line}: ${message} ${fix}`),
  );
  expect(said.join("\n").replace(/ffchg_\d+/g, "ID")).toMatchSnapshot();
});
