import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { canonicalJson, sameJson } from "../../src/domain/canonical-json.ts";
import { canonicalFlag } from "../../src/domain/canonical-flag.ts";
import { decide } from "../../src/domain/decide/decide.ts";
import { readEnvelope } from "../../src/domain/envelope.ts";
import { NO_HASH } from "../../src/domain/ledger/entry.ts";
import { observe } from "../../src/domain/ledger/observe.ts";
import { LedgerState } from "../../src/domain/ledger/state.ts";
import { draftEnvelope } from "../../src/domain/draft.ts";
import { loadPolicy } from "../../src/domain/policy/load.ts";
import { evaluate } from "../../src/runtime/index.ts";
import { cardBlocks } from "../../src/views/card/card.ts";
import { create } from "../support/envelopes.ts";

const SEEDED = { seed: 20270104, numRuns: 1500 };
const bytes = (value: unknown) => new TextEncoder().encode(JSON.stringify(value));

// A small universe, so that generated conditions overlap and every context can be tried.
const VALUES = ["a", "ab", "1", 1, true];
const attribute = fc.constantFrom("x", "y");
const condition = fc.oneof(
  {
    weight: 3,
    arbitrary: fc.record({
      attribute,
      op: fc.constantFrom("in", "not_in"),
      values: fc.uniqueArray(fc.constantFrom(...VALUES), { minLength: 1, maxLength: 3 }),
    }),
  },
  fc.record({
    attribute,
    op: fc.constantFrom("starts_with", "ends_with"),
    values: fc.uniqueArray(fc.constantFrom("a", "b"), { minLength: 1 }),
  }),
  fc.record({ attribute, op: fc.constantFrom("lt", "gte"), value: fc.constantFrom(1, 2) }),
);
const conditions = fc.array(condition, { maxLength: 2 });
const percentage = fc.constantFrom(0, 30, 70, 100);
const id = fc.constantFrom("r1", "r2", "r3");
const rule = fc
  .record({ id, when: conditions, percentage, variant: fc.constantFrom(undefined, undefined, undefined, "other") })
  .map((each) => JSON.parse(JSON.stringify(each)));
const flag = fc.record({
  enabled: fc.constantFrom(true, true, true, false),
  exclude: conditions,
  prerequisites: fc.subarray(["base"]),
  allowlist: conditions,
  rules: fc.uniqueArray(rule, { selector: (each) => each.id }),
  percentage,
  variant: fc.constantFrom(true, "new", false),
  fallback: fc.constantFrom(false, false, "old", true),
});
const CONTEXTS = [undefined, ...VALUES].flatMap((x) => [undefined, ...VALUES].map((y) => ({ x, y })));
const IDS = Array.from({ length: 12 }, (_, index) => `c${index}`);
const BASE = {
  enabled: true,
  exclude: [],
  prerequisites: [],
  allowlist: [],
  rules: [],
  percentage: 50,
  variant: true,
  fallback: false,
};

/** Any request, and requests that only add to or take from what is there, which is where switch-offs are found. */
function wishFor(was: any) {
  const existing = was.rules.length > 0 ? fc.constantFrom<any>(...was.rules) : rule;
  const edited = (list: any[]) =>
    fc.oneof(
      conditions,
      fc.subarray(list),
      condition.map((added) => [...list, added]),
    );
  const targeting = (requested: fc.Arbitrary<object>) =>
    requested.map((each) => ({ operation: "replace_targeting_rule", requested: each }));
  return fc.oneof(
    fc.boolean().map((value) => ({ operation: "set_boolean_flag", requested: { value } })),
    fc
      .constantFrom(true, "new", "old", "1", 1)
      .map((variant) => ({ operation: "set_flag_value", requested: { variant } })),
    percentage.map((to) => ({ operation: "set_rollout_percentage", requested: { percentage: to } })),
    fc
      .tuple(existing, percentage)
      .map(([own, to]) => ({ operation: "set_rollout_percentage", requested: { percentage: to, rule_id: own.id } })),
    fc.constant({ operation: "retreat_variant", requested: { live_conversations: "safe_point" } }),
    targeting(fc.record({ rule, position: fc.integer({ min: 1, max: 3 }) }, { requiredKeys: ["rule"] })),
    targeting(
      existing.chain((own) =>
        fc.record({ rule: fc.record({ when: edited(own.when), percentage }).map((part) => ({ ...own, ...part })) }),
      ),
    ),
    existing.map((own) => ({ operation: "replace_targeting_rule", requested: { rule: null }, ruleId: own.id })),
    targeting(fc.record({ allowlist: edited(was.allowlist) })),
    targeting(fc.record({ exclude: edited(was.exclude) })),
    targeting(fc.record({ prerequisites: fc.subarray(["base"]) })),
  );
}

const situation = flag.map((each: any) => canonicalFlag(each)).chain((was) => fc.tuple(fc.constant(was), wishFor(was)));
const target = (name: string) => ({ project: "p", environment: "e", name, type: "flag" as const });
const policy: any = loadPolicy(
  "policy.yml",
  bytes({
    forge: "git",
    projects: { p: { provider: { type: "builtin" }, environments: { e: {} } } },
    proposers: { agent: { identities: ["agent"], allow: [{ flags: "*/*/*", operations: "*" }] } },
  }),
);

/** Decides one wish on a ledger that holds the flag, as a check does. */
function checked(was: any, wish: any) {
  const everyFileAbsent = new (class extends Map<string, null> {
    get = () => null;
  })();
  const state = new LedgerState({ seq: 0, hash: NO_HASH, epoch: 1, attempts: [] } as any, everyFileAbsent);
  for (const [name, own] of Object.entries({ base: BASE, f: was }))
    observe(state, target(name), "builtin", { revision: "1", flag: own, read_at: "2027-01-04T00:00:00Z" });
  const envelope = draftEnvelope("ffchg_1", { ...wish, target: target("f") }, state.snapshot(target("f")), {
    reason: "A reason",
  });
  const submission = {
    path: "changes/a.json",
    blob: "",
    change: "added",
    author: { id: "agent", bot: true },
    read: readEnvelope("changes/a.json", bytes(envelope)),
  };
  const codeowners = {
    file: "CODEOWNERS",
    skipped: [],
    lines: [{ owners: ["maria@example.com"], matches: () => true }],
  };
  const proposal: any = {
    via: "pull_request",
    stage: "open",
    commit: "",
    submissions: [submission],
    guarded: [],
    codeowners,
    acts: [],
  };
  const world = {
    state,
    policy: policy.value,
    directory: { teams: new Map(), eligible: new Map() },
    live: new Map(),
    codeUses: undefined,
    claims: new Map(),
    now: 0,
  };
  const { decisions } = decide(world, [proposal], { record: "nothing" });
  return { decision: decisions[0], card: () => cardBlocks({ decisions, world, readAt: "2027-01-04T00:00:00Z" }) };
}

function served(own: any) {
  const config = { flags: { base: BASE, f: own }, segments: {} };
  return CONTEXTS.flatMap((context) => IDS.map((each) => evaluate(config, "f", each, context)));
}

test("a change that is classed as a switch-off never turns anyone on", async () => {
  const classed = new Map<string, number>();
  await fc.assert(
    fc.property(situation, ([was, wish]) => {
      const { verdict, change } = checked(was, wish).decision;
      if (verdict !== "write" || !change?.switchOff) return true;
      const [before, after] = [served(was), served(change.after.flag)];
      const kind = Object.keys(wish.requested).join();
      classed.set(kind, (classed.get(kind) ?? 0) + 1);
      return after.every((is, index) => {
        const same = sameJson(is.value, before[index].value) && is.on === before[index].on;
        return same || (!is.on && before[index].on && is.value !== true);
      });
    }),
    { ...SEEDED, numRuns: 4000 },
  );

  for (const kind of [
    "value",
    "percentage",
    "percentage,rule_id",
    "live_conversations",
    "rule",
    "allowlist",
    "exclude",
    "prerequisites",
  ]) {
    expect(classed.get(kind), `switch-offs that set ${kind}`).toBeGreaterThan(20);
  }
});

test("a change in who is served always shows in the card", async () => {
  let changes = 0;
  await fc.assert(
    fc.property(situation, ([was, wish]) => {
      const { decision, card } = checked(was, wish);
      const values = (own: any) => canonicalJson(served(own).map(({ value }) => value));
      if (decision.change === undefined || values(was) === values(decision.change.after.flag)) return;
      changes++;
      const blocks: any[] = card();
      expect(decision.verdict).toBe("write");
      expect(blocks.find((block) => block.fence === "diff").lines).toContainEqual(expect.stringMatching(/^[+-] /));
      expect(blocks[0].heading.join("")).not.toContain("no change");
    }),
    SEEDED,
  );

  expect(changes).toBeGreaterThan(300);
});

describe("the digest", () => {
  const digest = (fields: object) =>
    (readEnvelope("a.json", bytes(create("f", fields, { request_id: "ffchg_1" }))) as any).request.digest;

  /** Another way to write the same thing, steered by `choices`. */
  function respelt(value: any, choices: Iterator<boolean>, key = ""): any {
    const heads = () => choices.next().value === true;
    if (Array.isArray(value)) {
      const items = value.map((item) => respelt(item, choices));
      return key === "rules" ? items : [...(heads() ? items.toReversed() : items), ...items.filter(heads)];
    }
    if (typeof value !== "object" || value === null) return value;
    if (["in", "not_in"].includes(value.op) && value.values.length === 1 && heads()) {
      return { value: value.values[0], op: value.op === "in" ? "equals" : "not_equals", attribute: value.attribute };
    }
    const entries = Object.entries(value).filter(([, child]: any) => child?.length !== 0 || heads());
    return Object.fromEntries(
      (heads() ? entries.toReversed() : entries).map(([name, child]) => [name, respelt(child, choices, name)]),
    );
  }

  test("is equal for reordered keys, omitted defaults and reordered sets", async () => {
    await fc.assert(
      fc.property(flag, fc.iterator(fc.boolean(), { minLength: Infinity }), (own, choices) => {
        expect(digest({ ...respelt(own, choices), tags: ["B", "a"], flow: false, binding: "frozen" })).toBe(
          digest({ ...own, tags: ["a", "b"] }),
        );
      }),
      { ...SEEDED, numRuns: 500 },
    );
  });

  test("differs for reordered rules, and for any two flags that serve differently", async () => {
    await fc.assert(
      fc.property(flag, flag, fc.constantFrom("rules", "allowlist", "exclude"), (one: any, other: any, part) => {
        const mixed = { ...one, [part]: other[part] };
        expect(digest({ ...one, rules: one.rules.toReversed() }) === digest(one)).toBe(one.rules.length < 2);
        expect(digest(mixed) !== digest(one) || sameJson(served(mixed), served(one))).toBe(true);
      }),
      { ...SEEDED, numRuns: 500 },
    );
  });
});
