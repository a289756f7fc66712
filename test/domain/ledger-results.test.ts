import { expect, test } from "vitest";
import { STATUSES } from "../../src/domain/ledger/entry.ts";
import { pendingResult, resultOf, succeeded } from "../../src/domain/ledger/result.ts";

const APPLIED: any = {
  status: "applied",
  operation: "set_rollout_percentage",
  before: { revision: "1" },
  submission: { path: "changes/a.json", merged: true },
  observed: null,
};

test("only applied and no_change are success", () => {
  expect([...STATUSES, "pending" as const].filter((status) => succeeded({ status }))).toEqual(["applied", "no_change"]);
});

test.each([
  ["an applied change", {}, true],
  ["a change that was not confirmed", { status: "unverified" }, undefined],
  ["a rollback", { operation: "rollback_rollout_percentage" }, undefined],
  ["an entry with no operation", { operation: undefined }, undefined],
  ["an entry with no earlier state", { before: undefined }, undefined],
])("the result of %s says whether it can be rolled back", (_, more, reversible) => {
  expect(resultOf({ ...APPLIED, ...more }).reversible).toBe(reversible);
});

test("a pending result has every key of a recorded one, and claims nothing but the merge", () => {
  expect(pendingResult({ request_id: "r1", findings: [] })).toEqual({
    request_id: "r1",
    status: "pending",
    final: false,
    merged: true,
    operation: null,
    flag: null,
    path: null,
    pull_request: null,
    provider_request_id: null,
    authorization: null,
    execution: "not_attempted",
    observed: null,
    findings: [],
    seq: null,
    hash: null,
  });
});
