import { expect, test } from "vitest";
import { Activity } from "../../src/domain/ledger/activity.ts";
import { address, keyOf } from "../support/envelopes.ts";

const PAY = keyOf("pay");
const targetOf = (name: string) => ({ ...address(name), type: "flag" });
const timeOf = (seq: number) => new Date(seq * 1000).toISOString();
const serving = (flag = {}, more = {}) => ({
  observed: { flag: { enabled: true, percentage: 5, rules: [], ...flag }, ...more },
});
const outcome = (status: string, more = {}) => ({
  type: "outcome",
  status,
  submission: { path: "changes/a.json" },
  proposer: { id: "Agent" },
  target: targetOf("pay"),
  findings: [],
  observed: null,
  ...more,
});

/** Entry N is made in second N, for the request rN. */
function activityOf(bodies: any[], sinceSeq = 1) {
  const activity = new Activity(sinceSeq * 1000, ({ seq }) => `Entry ${seq}`);
  for (const [index, body] of bodies.entries())
    activity.add({ seq: index + 1, at: timeOf(index + 1), request_id: `r${index + 1}`, ...body });
  return activity;
}
const seqsOf = ({ steps }: Activity) => steps.get(PAY)?.map(({ seq }) => seq);

test("a step holds what was served, each rule's share, and who asked and approved", () => {
  const rules = [{ id: "pro", percentage: 50, when: [] }];
  const { steps } = activityOf([
    outcome("applied", { ...serving({ rules }), authorization: { approver: "maria" } }),
    { type: "observation", target: targetOf("pay"), ...serving({}, { archived: true }) },
  ]);

  expect(steps.get(PAY)).toEqual([
    {
      seq: 1,
      at: timeOf(1),
      on: true,
      percentage: 5,
      rules: [{ id: "pro", percentage: 50 }],
      cause: "change",
      change: "Entry 1",
      request_id: "r1",
      approver: "maria",
    },
    { seq: 2, at: timeOf(2), on: false, percentage: 5, rules: [], cause: "change", change: "Entry 2" },
  ]);
});

test.each([
  ["a rule's share moves", outcome("applied", serving({ rules: [{ id: "pro", percentage: 9 }] })), [1, 2]],
  ["a write ends somewhere else", outcome("diverged", { ...serving({ percentage: 70 }), attempt_seq: 1 }), [1, 2]],
  ["only the variant changes", outcome("applied", serving({ variant: "other" })), [1]],
  ["a refusal sees another state", outcome("stale", serving({ percentage: 70 })), [1]],
  ["a write cannot be read back", outcome("unverified", { attempt_seq: 1 }), [1]],
  ["the flag is gone", { type: "drift", target: targetOf("pay"), observed: { revision: null } }, [1]],
  ["an entry has no target", outcome("applied", { ...serving({ percentage: 70 }), target: undefined }), [1]],
])("when %s, the chart has the right steps", (_, second, seqs) => {
  expect(seqsOf(activityOf([outcome("applied", serving()), second]))).toEqual(seqs);
});

test("a chart keeps the newest 200 steps", () => {
  const raises = Array.from({ length: 203 }, (_, index) => outcome("applied", serving({ percentage: index / 10 })));

  expect(seqsOf(activityOf(raises))).toEqual(Array.from({ length: 200 }, (_, index) => index + 4));
});

test.each([
  ["applied", 1, 0, 0],
  ["rejected", 0, 1, 0],
  ["denied", 0, 1, 0],
  ["failed", 0, 1, 0],
  ["stale", 0, 0, 1],
  ["needs_review", 0, 0, 1],
  ["diverged", 0, 0, 1],
])("%s counts as %i applied, %i refused and %i conflicts", (status, applied, refused, conflicts) => {
  const causes = new Map(applied ? [] : [[status, 1]]);

  expect([...activityOf([outcome(status)]).tallies.values()]).toEqual([
    { proposer: "Agent", flag: PAY, applied, refused, conflicts, causes, last_at: timeOf(1) },
  ]);
});

test("what is neither applied, refused nor a conflict is not counted, nor is anything from before the time", () => {
  const others = ["no_change", "withdrawn", "unverified"].map((status) => outcome(status));

  expect(activityOf([outcome("rejected"), ...others, outcome("applied", { type: "repeat" })], 2).tallies.size).toBe(0);
});

test("a request counts once in a column, and a proposer is one person in any letter case", () => {
  const same = { request_id: "same" };
  const { tallies } = activityOf([
    outcome("rejected", same),
    outcome("denied", { ...same, proposer: { id: "AGENT" } }),
    outcome("stale", same),
    outcome("rejected"),
    outcome("applied", same),
    outcome("rejected", { ...same, target: targetOf("other") }),
    outcome("rejected", { ...same, proposer: { id: "tom" } }),
  ]);

  expect([...tallies.values()]).toMatchObject([
    { proposer: "Agent", flag: PAY, applied: 1, refused: 2, conflicts: 1, last_at: timeOf(4) },
    { proposer: "Agent", flag: keyOf("other"), refused: 1 },
    { proposer: "tom", flag: PAY, refused: 1 },
  ]);
});

test("the cause is the first finding, unless a person denied the request", () => {
  const findings = [{ code: "step-too-large" }, { code: "no-owner" }];
  const { tallies } = activityOf(["rejected", "rejected", "denied"].map((status) => outcome(status, { findings })));

  expect([...tallies.values()].flatMap(({ causes }) => [...causes])).toEqual([
    ["step-too-large", 2],
    ["denied", 1],
  ]);
});
