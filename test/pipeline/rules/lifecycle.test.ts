import { expect, test } from "vitest";
import { isExpired } from "../../../src/domain/policy/lifecycle.ts";
import { create, envelope, rollOut, turn } from "../../support/envelopes.ts";
import { DAY, FAR } from "../../support/memory/decisions.ts";
import { startMemoryWorld, type MemoryWorld } from "../../support/memory/world.ts";

const FLAG = {
  enabled: true,
  exclude: [],
  prerequisites: [],
  allowlist: [],
  rules: [],
  variant: true,
  fallback: false,
};
const PERMANENT = { kind: "operational", expires_at: undefined };
const KILL = { ...PERMANENT, binding: "kill_switch", percentage: 100 };
const SHORT = { max_lifetime: { release: "10d", experiment: "5d" } };
const relabel = (from: object, to: object, name = "pay") =>
  envelope("set_flag_metadata", name, { ...from, revision: null }, to, { rollback: undefined });
const redate = (to: string | null) => relabel({ expires_at: "2027-03-01" }, { expires_at: to });
const adopt = (more = {}) =>
  relabel({ kind: null, owner: null, expires_at: null }, { kind: "release", owner: "@ana", ...more }, FAR);
const archive = (name = "pay", revision = "1") => envelope("archive_flag", name, { revision }, {});

interface Case {
  /** What differs in the flag `pay`, which is made before `expiry` comes into force. */
  pay?: object;
  expiry?: object;
  /** Gives what to merge. */
  act: (world: MemoryWorld) => unknown;
}

const later = (days: number, change: object) => (world: MemoryWorld) => (world.advance(days * DAY), change);
const after = (first: object, change: object) => async (world: MemoryWorld) => {
  expect(await world.land(first)).toMatchObject({ status: "applied" });
  return change;
};

async function attempt({ pay, expiry, act }: Case) {
  const world = await startMemoryWorld({ flags: pay && { pay } });
  world.provider.set(FAR, { flag: { ...FLAG, percentage: 100 } });
  if (expiry) world.editPolicy((policy) => (policy.expiry = expiry));
  const change = await act(world);
  const written = () => [world.get("pay"), world.get("x"), world.get(FAR)?.metadata, world.provider.writes.length];
  const before = written();
  return { result: await world.land(change), before, after: written() };
}

test.each<[string, Case]>([
  [
    "a new flag may last to the last day of its lifetime",
    { expiry: SHORT, act: () => create("x", { expires_at: "2027-01-14" }) },
  ],
  ["a kind with no lifetime may be permanent", { expiry: SHORT, act: () => create("x", PERMANENT) }],
  [
    "a kill switch of any kind may be permanent",
    { expiry: SHORT, act: () => create("x", { ...KILL, kind: "release" }) },
  ],
  [
    "a date may come forward, also past the lifetime and with no extension left",
    { pay: {}, expiry: { ...SHORT, max_extensions: 0 }, act: () => redate("2027-02-20") },
  ],
  ["the date of a flag that exists may be put in the past", { pay: {}, act: () => redate("2027-01-01") }],
  ["an expired flag may be extended", { pay: {}, act: later(60, redate("2027-04-01")) }],
  ["an expired permission may be narrowed", { pay: { kind: "permission" }, act: later(60, rollOut("pay", 5, 1)) }],
  ["a provider's flag may be changed before it is adopted", { act: () => rollOut(FAR, 100, 50, "101") }],
  [
    "a provider's flag may be adopted, and then change hands, with no date",
    { act: after(adopt(), relabel({ owner: "@ana" }, { owner: "@tom" }, FAR)) },
  ],
  ["a kill switch that guards nothing may go to 0%", { pay: KILL, act: () => rollOut("pay", 100, 0) }],
  [
    "a kill switch may come down part of the way",
    { pay: { ...KILL, tools: ["a"] }, act: () => rollOut("pay", 100, 50) },
  ],
  [
    "a kill switch that is already at 0% may be switched on",
    { pay: { ...KILL, tools: ["a"], percentage: 0, enabled: false }, act: () => turn("pay", true) },
  ],
  [
    "a kill switch may be rolled back to 0%",
    {
      pay: { ...KILL, tools: ["a"], percentage: 0 },
      act: async (world) => world.rollbackOf((await world.land(rollOut("pay", 0, 100))).request_id),
    },
  ],
  [
    "a limit on flow flags stops neither an open one nor another flag",
    { pay: { flow: true }, expiry: { max_flow_flags: 0 }, act: after(create("x"), rollOut("pay", 5, 10)) },
  ],
])("%s", async (_, given) => {
  expect((await attempt(given)).result).toMatchObject({ status: "applied", findings: [] });
});

test.each<[string, string, Case]>([
  [
    "a new flag that outlasts its lifetime",
    "lifetime-too-long",
    { expiry: SHORT, act: () => create("x", { expires_at: "2027-01-15" }) },
  ],
  [
    "an adoption that outlasts it",
    "lifetime-too-long",
    { expiry: SHORT, act: () => adopt({ expires_at: "2027-01-15" }) },
  ],
  [
    "a change to a kind with a shorter lifetime",
    "lifetime-too-long",
    { pay: {}, expiry: SHORT, act: () => relabel({ kind: "release" }, { kind: "experiment" }) },
  ],
  ["clearing a release's date", "expiry-required", { pay: {}, act: () => redate(null) }],
  [
    "making a permanent flag a release",
    "expiry-required",
    { pay: PERMANENT, act: () => relabel({ kind: "operational" }, { kind: "release" }) },
  ],
  [
    "clearing the kind",
    "missing-field",
    { pay: PERMANENT, act: () => relabel({ kind: "operational" }, { kind: null }) },
  ],
  [
    "guards on a flag that is no kill switch",
    "invalid-value",
    { pay: {}, act: () => create("x", { guards: ["pay"] }) },
  ],
  [
    "0% for a kill switch that guards a flag",
    "not-a-kill",
    { pay: {}, act: after(create("x", { ...KILL, guards: ["pay"] }), rollOut("x", 100, 0)) },
  ],
  [
    "a flow flag where none is allowed",
    "too-many-flows",
    { expiry: { max_flow_flags: 0 }, act: () => create("x", { flow: true }) },
  ],
  [
    "a third flow flag",
    "too-many-flows",
    {
      pay: { flow: true },
      expiry: { max_flow_flags: 2 },
      act: after(create("y", { flow: true }), create("x", { flow: true })),
    },
  ],
  [
    "archiving in mid-rollout",
    "rollout-unfinished",
    { pay: {}, expiry: { conversation_lifetime: "3d" }, act: () => archive() },
  ],
  [
    "archiving a flag with unmodelled rules",
    "rollout-unfinished",
    {
      act: ({ provider }) => {
        provider.set(FAR, { flag: { ...FLAG, percentage: 0 }, unmodelled: { rules: ["theirs"] } });
        return archive(FAR, "102");
      },
    },
  ],
  ["archiving a flag that the ledger has not seen", "archive-too-early", { act: () => archive(FAR, "101") }],
  [
    "archiving a flag that was changed and never adopted",
    "archive-too-early",
    { act: async (world) => (await world.land(turn(FAR, false, "101")), world.advance(2 * DAY), archive(FAR, "102")) },
  ],
  [
    "archiving a flag that much code reads",
    "flag-in-use",
    {
      pay: { percentage: 100 },
      act: (world) => (world.forge.push("admin", { "a.ts": 'flag("pay");\n'.repeat(11) }), later(1, archive())(world)),
    },
  ],
])("%s is refused as %s", async (_, code, given) => {
  const { result, before, after: written } = await attempt(given);

  expect(result).toMatchObject({ status: "rejected", findings: [{ code }] });
  expect(written).toEqual(before);
  const [{ line, message, fix }] = result.findings;
  expect(`${line}: ${message} ${fix}`).toMatchSnapshot();
});

test.each([
  [-1, "rejected", undefined],
  [0, "applied", true],
])("an archive %i ms from the end of the last conversation is %s", async (offsetMs, status, archived) => {
  const world = await startMemoryWorld({
    flags: { pay: { percentage: 100 } },
    policy: (policy) => (policy.expiry = { conversation_lifetime: "2h" }),
  });
  const { changed_at } = world.ledgerFile("state/storefront/production/pay.json");
  world.merge(world.open(archive()));
  world.advance(Date.parse(changed_at) + 2 * 3_600_000 + offsetMs - world.now());

  expect((await world.apply()).results).toMatchObject([{ status }]);
  expect(world.get("pay").archived).toBe(archived);
});

test("archiving a flag that was just archived changes nothing", async () => {
  const { result } = await attempt({
    pay: { percentage: 0 },
    act: (world) => (world.advance(DAY), after(archive(), archive("pay", "2"))(world)),
  });

  expect(result).toMatchObject({ status: "no_change", findings: [] });
});

test("a flag expires at the end of its day in UTC, unless it is archived", () => {
  const snapshot = { revision: "1", metadata: { expires_at: "2027-03-01" } };
  const end = Date.UTC(2027, 2, 2);

  expect([end - 1, end].map((now) => isExpired(snapshot, now))).toEqual([false, true]);
  expect(isExpired({ ...snapshot, archived: true }, end)).toBe(false);
});
