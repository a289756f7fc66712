import { expect, test } from "vitest";
import { explain } from "../../../src/pipeline/audit/explain.ts";
import { checkPullRequest } from "../../../src/pipeline/check-pull-request.ts";
import { recordDrift } from "../../../src/pipeline/drift.ts";
import { checkExpiry } from "../../../src/pipeline/expiry.ts";
import { proposeRollback } from "../../../src/pipeline/propose.ts";
import { cardMarkdown } from "../../../src/views/card/card.ts";
import { create, envelope, pathOf, rollOut, SERVED_FLAG } from "../../support/envelopes.ts";
import { DAY, FAR } from "../../support/memory/decisions.ts";
import { startMemoryWorld, type MemoryWorld } from "../../support/memory/world.ts";

const PRO = [{ attribute: "plan", op: "in", values: ["pro"] }];
const handOver = (from: string, to: string) =>
  envelope("set_flag_metadata", "pay", { owner: from, revision: null }, { owner: to });
const cardOf = async (world: MemoryWorld, given: object) =>
  cardMarkdown((await checkPullRequest(world.ports(), { number: world.open(given), comment: false })).card);

test("a change of metadata can be undone until its own fields change, whatever else does", async () => {
  const world = await startMemoryWorld({ flags: { pay: {} } });
  const first = await world.land(handOver("@acme/payments", "ana"));
  await world.land(rollOut("pay", 5, 25));
  expect(first).toMatchObject({ reversible: true, observed: { revision: "1" } });
  expect(await explain(world.ports(), first.request_id)).toMatchObject({ undoable: true });

  const second = await world.land(handOver("ana", "tom"));
  await world.land(handOver("tom", "sam"));
  expect(await explain(world.ports(), second.request_id)).toMatchObject({ undoable: false });
});

test("no rollback is offered for an adoption, or for a creation whose envelope is deleted", async () => {
  const world = await startMemoryWorld();
  world.provider.set(FAR, { flag: SERVED_FLAG });
  const adoption = envelope(
    "set_flag_metadata",
    FAR,
    { kind: null, owner: null, revision: null },
    { kind: "operational", owner: "ana" },
  );
  expect(await cardOf(world, adoption)).toContain("There is no rollback. An adopted flag keeps a kind and an owner.");
  const creation = create("pay");
  const results = [await world.land(adoption), await world.land(creation)];

  expect(results.map(({ status, reversible }) => status + (reversible ?? ""))).toEqual(["applied", "applied"]);
  const delivery = { to: { pullRequest: { name: "A", email: "a@example.com" } } };
  expect(await proposeRollback(world.ports(), adoption.request_id, { claims: {}, delivery })).toMatchObject({
    findings: [{ code: "irreversible" }],
  });
  const pruning = await cardOf(world, { [pathOf(creation)]: null });
  expect(pruning).toContain("It ended as `applied`");
  expect(pruning).not.toContain("flagwright rollback");
});

test.each([
  [
    "a rule for everyone hides the rollout",
    { percentage: 50, rules: [{ id: "all", percentage: 100 }] },
    rollOut("pay", 50, 0),
    "| Who | Nobody: everyone is served as before. |",
  ],
  [
    "a rule's share and value both change",
    { variant: "a", fallback: "none", rules: [{ id: "pro", when: PRO, percentage: 20, variant: "b" }] },
    envelope(
      "replace_targeting_rule",
      "pay",
      { rule: { id: "pro", when: PRO, percentage: 20, variant: "b" }, revision: "1" },
      { rule: { id: "pro", when: PRO, percentage: 19, variant: "c" } },
    ),
    "1% of those under rule pro lose the variant. Of those under rule pro, whoever keeps the variant gets a new value.",
  ],
  [
    "a rule at 0% holds some back",
    { percentage: 90, rules: [{ id: "pro", when: PRO, percentage: 0 }] },
    rollOut("pay", 90, 100),
    "| Will serve | `false` to those under rule pro; `true` to everyone else |",
  ],
])("the card says who is affected when %s", async (_, pay, change, said) => {
  expect(await cardOf(await startMemoryWorld({ flags: { pay } }), change)).toContain(said);
});

test("a stale change's command keeps the agent's task", async () => {
  const world = await startMemoryWorld({ flags: { pay: {} } });

  expect(await cardOf(world, rollOut("pay", 5, 25, "7", { agent: { task: "T-1" } }))).toContain("--task T-1 --pr");
});

test("expiry says when an archive will pass, and offers none that cannot", async () => {
  const done = { percentage: 100, expires_at: "2027-01-05" };
  const world = await startMemoryWorld({ flags: { pay: done, [FAR]: done } });
  const dues = async () => (await checkExpiry(world.ports(), { patterns: [], remind: false })).dues;
  const dueOf = async (wanted: string) => (await dues()).find(({ name }) => name === wanted);
  expect((await dueOf("pay"))?.message).toMatch(/^expires on 2027-01-05, and can be archived from 2027-01-05T12:00/);

  world.provider.set(FAR, { ...world.provider.peek(FAR).served, unmodelled: { rules: ["theirs"] } });
  world.provider.readFlags = async () =>
    new Map([["far", { ...world.provider.peek(FAR), dependents: [], siblings: [] }]]);
  await recordDrift(world.ports(), { issue: false });
  world.advance(2 * DAY);
  expect(await dueOf("pay")).toMatchObject({
    message: "expired on 2027-01-05",
    commands: [expect.stringContaining("--archive"), expect.stringContaining("--expires")],
  });
  expect(await dueOf("far")).toMatchObject({
    message: "expired on 2027-01-05, and can be archived once its unmodelled rules are removed in the provider",
    commands: [expect.stringContaining("--expires")],
  });
});

test("a session is revoked whatever it begins with", async () => {
  const world = await startMemoryWorld({ policy: ({ revoked }) => revoked.sessions.push("@run") });

  expect(await world.land(create("pay", {}, { agent: { session: "@run" } }))).toMatchObject({
    findings: [{ code: "revoked" }],
  });
  expect(world.get("pay")).toBeUndefined();
});
