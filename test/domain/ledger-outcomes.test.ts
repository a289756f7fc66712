import { expect, test } from "vitest";
import { isExtension } from "../../src/domain/ledger/conclude.ts";
import { NO_HASH } from "../../src/domain/ledger/entry.ts";
import { append } from "../../src/domain/ledger/reduce.ts";
import { LedgerState } from "../../src/domain/ledger/state.ts";
import { address } from "../support/envelopes.ts";

const AT = "2027-01-04T12:00:00.000Z";
const DUE = "2027-01-09T18:00:00Z";
const target: any = { ...address("pay"), type: "flag" };
const snapshot = (revision: string, flag = {}, more = {}): any => ({
  revision,
  flag: { enabled: true, percentage: 5, rules: [], ...flag },
  ...more,
});
const observed = (...given: Parameters<typeof snapshot>) => ({ ...snapshot(...given), read_at: AT });
const KILLED = snapshot("2", { enabled: false }, { metadata: { binding: "kill_switch" } });
const EARLIER = { request_id: "earlier", due: DUE, revision: "1" };

/** A ledger in epoch 3 with one outside flag, whose record has `fields`. Entry N is of the request rN. */
function start(fields = {}) {
  const head: any = { epoch: 3, seq: 0, hash: NO_HASH, attempts: [] };
  const state = new LedgerState(head, Object.assign(new Map(), { get: () => null })).fork();
  const first = { target, provider: "unleash", snapshot: snapshot("1"), read_at: AT, changed_at: AT, ...fields };
  state.setRecord(first);
  const add = (body: any, at = AT) => {
    const intent = {
      request_id: `r${state.head.seq + 1}`,
      submission: { key: "k", path: "a.json" },
      proposer: { id: "agent" },
    };
    append(state, { ...intent, target, provider: { type: "unleash" }, before: snapshot("1"), ...body }, at);
    return state.record(target)!;
  };
  const end = (status: string, more = {}, at = AT) =>
    add({ type: "outcome", status, final: true, observed: observed("2"), ...more }, at);
  return { state, first, end, attempt: (more = {}) => add({ type: "attempt", wanted: KILLED, ...more }) };
}

test.each([
  ["a refusal before any write", "stale", {}],
  ["a result that is not final", "applied", { final: false }],
  ["an envelope with no id", "applied", { request_id: null }],
  ["a change with no provider", "applied", { provider: undefined }],
  ["a failed write that was not read back", "failed", { attempt_seq: 9, observed: null }],
  ["an agent's rollback that is denied", "denied", { parent_request_id: "earlier" }],
  [
    "the scheduler's rollback that is stale",
    "stale",
    { parent_request_id: "earlier", proposer: { name: "scheduler" } },
  ],
])("%s leaves the flag's record alone", (_, status, more) => {
  const { first, end } = start({ temporary: [EARLIER] });

  expect(end(status, more)).toEqual(first);
});

test.each([
  ["denied", { proposer: { name: "scheduler" } }],
  ["unverified", { attempt_seq: 9 }],
])("an outcome that is %s makes no record of a flag that was never read", (status, more) => {
  const { state, first, end } = start();
  end(status, { target: { ...target, name: "unread" }, observed: null, ...more });

  expect(state.changedRecords()).toEqual([first]);
});

test("a write that the provider refused records the reading, and no step, due date or hold", () => {
  const { first, end } = start();

  expect(end("stale", { attempt_seq: 9, due: DUE, observed: observed("2", { percentage: 70 }) })).toEqual({
    ...first,
    snapshot: snapshot("2", { percentage: 70 }),
  });
});

test.each([
  [undefined, [EARLIER]],
  [DUE, [EARLIER, { request_id: "r1", due: DUE, revision: null }]],
])("a hold keeps earlier due dates, and adds its own: %s", (due, temporary) => {
  expect(start({ temporary: [EARLIER] }).end("diverged", { attempt_seq: 9, due }).temporary).toEqual(temporary);
});

test("an acknowledgement ends drift, and an unconfirmed change stays due only through its own hold", () => {
  const { first, end } = start({ drift: { seq: 1 }, temporary: [{ ...EARLIER, revision: null }] });

  expect(end("applied", { operation: "acknowledge_state" })).toEqual({
    ...first,
    snapshot: snapshot("2"),
    drift: undefined,
    temporary: undefined,
  });
});

test("an archived flag has nothing left to undo", () => {
  const { end } = start({ temporary: [EARLIER] });

  expect(end("applied", { observed: observed("2", {}, { archived: true }) }).temporary).toBeUndefined();
});

test("a retreat replaces an earlier one of the same manner, and carries its entry's version", () => {
  const { end } = start();
  const retreat = (live_conversations: string) => end("applied", { retreat: { live_conversations, reason: "Errors" } });
  retreat("immediate");
  retreat("let_finish");

  expect(retreat("immediate").retreats).toEqual([
    { live_conversations: "let_finish", reason: "Errors", request_id: "r2", at: AT, version: { epoch: 3, seq: 2 } },
    { live_conversations: "immediate", reason: "Errors", request_id: "r3", at: AT, version: { epoch: 3, seq: 3 } },
  ]);
});

test.each([
  ["2027-02-03T11:59:59.999Z", ["r1"]],
  ["2027-02-03T12:00:00.000Z", undefined],
])("a step is remembered for 30 days: at %s", (at, kept) => {
  const { end } = start();
  end("applied", { observed: observed("2", { percentage: 25 }) });

  expect(end("applied", {}, at).steps?.map(({ request_id }) => request_id)).toEqual(kept);
});

const expiring = (expires_at?: string) => ({ revision: "1", metadata: { expires_at } });

test.each([
  ["2027-03-01", "2027-03-02", true],
  ["2027-03-01", undefined, true],
  ["2027-03-01T12:00:00Z", "2027-03-01", true],
  ["2027-03-01", "2027-03-01", false],
  ["2027-03-01", "2027-02-28", false],
  [undefined, "2027-03-01", false],
  [undefined, undefined, false],
])("moving an expiry from %s to %s is an extension: %s", (was, is, extension) => {
  expect(isExtension(expiring(was), expiring(is))).toBe(extension);
});

test("extensions add up, and other changes keep the count", () => {
  const { end } = start({ extensions: 2 });

  expect(end("applied", { before: expiring("2027-03-01") }).extensions).toBe(3);
  expect(end("applied").extensions).toBe(3);
});

test("only an attempt that kills is published ahead of its outcome", () => {
  expect(start().attempt({ wanted: snapshot("2", { enabled: false }) }).kill_sent).toBeUndefined();
});

test("a sent kill stands until the last of its flag's attempts has ended", () => {
  const { attempt, end } = start();
  attempt({ wanted: snapshot("2") });
  attempt();

  expect(end("failed", { attempt_seq: 1 }).kill_sent).toBe(true);
  expect(end("failed", { attempt_seq: 2 }).kill_sent).toBeUndefined();
});

test("a sent kill stands through a hold, until that is acknowledged", () => {
  const { attempt, end } = start();
  attempt();

  expect(end("unverified", { attempt_seq: 1 }).kill_sent).toBe(true);
  expect(end("applied", { operation: "acknowledge_state" }).kill_sent).toBeUndefined();
});
