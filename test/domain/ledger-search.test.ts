import { expect, test } from "vitest";
import { indexId } from "../../src/domain/ledger/reduce.ts";
import { cluesTo, ENTRY_STATUSES, meets } from "../../src/domain/ledger/search.ts";
import { address } from "../support/envelopes.ts";

const at = "2027-01-04T12:00:00Z";
const UNDO: any = {
  type: "outcome",
  status: "applied",
  at,
  request_id: "undo",
  parent_request_id: "raise",
  submission: { path: "changes/undo.json" },
  proposer: { id: "release-agent[bot]", name: "shipper" },
  operation: "rollback_rollout_percentage",
  target: { ...address("pay.v2"), type: "flag" },
  correlation_id: "INC-2210",
  envelope: { agent: { session: "run-8841" } },
  authorization: { approvals: [{ by: "tom" }, { by: "maria" }] },
};
const GENESIS: any = { type: "genesis", at };

test.each([
  [{ flag: "pay.v2" }, { flag: "other.v2" }],
  [{ flag: "*/production/pay.v2" }, { flag: "*/production/other" }],
  [{ request: "undo" }, { request: "other" }],
  [{ parent: "raise" }, { parent: "other" }],
  [{ family: "undo" }, { family: "other" }],
  [{ family: "raise" }, { family: "other" }],
  [{ incident: "inc-2210" }, { incident: "inc-2211" }],
  [{ proposer: "Release-Agent[bot]" }, { proposer: "other-agent[bot]" }],
  [{ approver: "@tom" }, { approver: "@sam" }],
  [{ session: "RUN-8841" }, { session: "run-8842" }],
  [{ statuses: ["stale", "applied"] }, { statuses: ["stale", "denied"] }],
])("an entry is found by %j, and for %j its line need not even be parsed", (wanted, other) => {
  const mayMatch = (filter: object) => cluesTo(filter).every((clue) => clue.test(JSON.stringify(UNDO)));

  expect([meets(UNDO, wanted), mayMatch(wanted)]).toEqual([true, true]);
  expect([meets(UNDO, other), mayMatch(other)]).toEqual([false, false]);
  expect(meets(GENESIS, wanted)).toBe(false);
});

test.each([{}, { flag: "pay*" }, { flag: "*pay" }, { flag: "storefront/production/*" }, { request: "r1" }])(
  "%j rules out no line before it is parsed",
  (filter) => {
    expect(cluesTo(filter)).toEqual([]);
  },
);

test.each([
  ["a target", { target: undefined }, { flag: "*" }],
  ["an approval", { authorization: undefined }, { approver: "tom" }],
  ["an agent", { envelope: {} }, { session: "run-8841" }],
  ["an envelope that passed the schema", { operation: undefined }, { session: "run-8841" }],
  ["an incident", { correlation_id: undefined }, { incident: "INC-2210" }],
])("an entry without %s is not found by it", (_, lack, filter) => {
  expect(meets({ ...UNDO, ...lack }, filter)).toBe(false);
});

test("every status and type of entry can be asked for", () => {
  expect(ENTRY_STATUSES.join(" ")).toBe(
    "applied no_change stale needs_review rejected denied withdrawn failed unverified diverged " +
      "attempt repeat drift observation genesis restore recovery",
  );
});

test.each([
  ["changes/a/ffchg_01-x.json", "ffchg_01-x"],
  ["changes/a.JSON", "a"],
  ["changes/old.json/new.json", "new"],
  ["changes/_draft.json", "draft"],
  [`changes/${"x".repeat(90)}.json`, "x".repeat(80)],
  ["changes/🚀.json", "unnamed"],
  ["changes/a.json.bak", "unnamed"],
])("the unreadable file %s is looked up as %s", (path, id) => {
  expect([indexId(null, path), indexId("own", path)]).toEqual([id, "own"]);
});
