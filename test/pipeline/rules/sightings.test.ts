import { expect, test } from "vitest";
import {
  editBehindRefusal,
  provisionalMetadata,
  settled,
  sightingOf,
  statusAfter,
} from "../../../src/domain/decide/sighting.ts";
import { LedgerState } from "../../../src/domain/ledger/state.ts";
import { FAR, flagAt } from "../../support/memory/decisions.ts";
import { receipt } from "../../support/memory/provider.ts";

const [EARLIER, THEN, NOW] = ["11:59:59", "12:00:00", "12:00:01"].map((time) => `2027-01-04T${time}Z`);
const [target, other] = [flagAt(FAR), flagAt(`${FAR}_too`)];
const metadata = { kind: "release" };
const DOWN = new Error("503");
const served = (percentage?: number): any => (percentage === undefined ? {} : { flag: { percentage } });
const reading = (revision: string | null, percentage?: number, readAt = NOW) => ({
  revision,
  served: served(percentage),
  readAt,
});
const KNOWN = { revision: "1", ...served(5), metadata };
const UNBORN = { revision: null, metadata };
const hold = { status: "unverified" };

/** A ledger that read the flag at 5%, unless `record` says otherwise or is null. */
function ledger(record: object | null = {}, attempts: object[] = []) {
  const head: any = { attempts: attempts.map((each) => ({ target: each })) };
  const file = record && { target, provider: "unleash", snapshot: KNOWN, read_at: THEN, ...record };
  return new LedgerState(head, Object.assign(new Map(), { get: () => file }));
}

const RAISE: any = {
  seq: 7,
  target,
  submission: { path: "a.json" },
  provider: { type: "unleash" },
  before: KNOWN,
  wanted: { ...KNOWN, ...served(25) },
};
const CREATION = { ...RAISE, before: { revision: null }, wanted: { ...served(25), metadata: { kind: "permission" } } };

test.each([
  ["is as the ledger has it", ledger(), reading("1", 5)],
  ["is older than the ledger's", ledger(), reading("2", 70, EARLIER)],
  ["may show a write that is under way", ledger({}, [other, target]), reading("2", 70)],
  ["would take the file of a name in another case", ledger({ target: { ...target, name: "FAR" } }), reading("2", 70)],
  ["finds a deleted flag still gone", ledger({ snapshot: UNBORN }), reading(null)],
])("a reading is not recorded if it %s", (_, state, read) => {
  expect(sightingOf(state, target, "unleash", read)).toBeUndefined();
});

test.each([
  ["an edit", "drift", ledger(), reading("2", 70), { metadata }],
  ["an edit in the second of the last reading", "drift", ledger(), reading("2", 70, THEN), { metadata }],
  ["an edit while another flag is written", "drift", ledger({}, [other]), reading("2", 70), { metadata }],
  ["a deletion", "drift", ledger(), reading(null), { metadata }],
  ["an edit there and back", "observation", ledger(), reading("3", 5), { metadata }],
  ["a first reading", "observation", ledger(null), reading("2", 70), {}],
  ["a first reading of nothing", "observation", ledger(null), reading(null), {}],
  ["a difference on hold", "observation", ledger({ hold }), reading("2", 70), { metadata }],
  ["a deletion on hold", "observation", ledger({ hold }), reading(null), { metadata }],
  [
    "an unverified creation that happened",
    "observation",
    ledger({ hold, snapshot: UNBORN }),
    reading("1", 5),
    { metadata },
  ],
  ["one that did not, which frees the name,", "observation", ledger({ hold, snapshot: UNBORN }), reading(null), {}],
])("%s is recorded as %s", (_, type, state, read, kept) => {
  expect(sightingOf(state, target, "unleash", read)).toEqual({
    type,
    target,
    provider: "unleash",
    before: state.snapshot(target),
    observed: { revision: read.revision, ...read.served, ...kept, read_at: read.readAt },
  });
});

test.each([
  ["a refused write", "drift", receipt("refused"), reading("2", 70), [target, other]],
  ["a refused write beside another to the flag", undefined, receipt("refused"), reading("2", 70), [target, target]],
  ["a refused write that cannot be read back", undefined, receipt("refused"), DOWN, [target]],
  ["an accepted write", undefined, receipt("accepted"), reading("2", 70), [target]],
  ["a write with no reply", undefined, undefined, reading("2", 70), [target]],
])("what differs after %s is put down to %s", (_, type, reply, readBack, attempts) => {
  const sighting = editBehindRefusal(RAISE, ledger({}, attempts), { receipt: reply, readBack });

  expect(sighting && [sighting.type, sighting.provider]).toEqual(type && [type, "unleash"]);
});

test.each([receipt("accepted"), receipt("unknown"), undefined])(
  "a creation that cannot be read back lends its metadata to the last reading (%#)",
  (reply) => {
    const snapshot = { revision: null };

    expect(provisionalMetadata(CREATION, ledger({ snapshot }), { receipt: reply, readBack: DOWN })).toEqual({
      type: "observation",
      target,
      provider: "unleash",
      before: snapshot,
      observed: { revision: null, metadata: { kind: "permission" }, read_at: THEN },
    });
  },
);

test.each([
  ["was refused", CREATION, "refused", DOWN, {}],
  ["was never sent", CREATION, "not_attempted", DOWN, {}],
  ["was read back", CREATION, "accepted", reading("1", 25), {}],
  ["created nothing", RAISE, "accepted", DOWN, {}],
  ["has none, as with a segment", { ...CREATION, wanted: {} }, "accepted", DOWN, {}],
  ["has no reading to join", CREATION, "accepted", DOWN, null],
])("no metadata is lent by a write that %s", (_, attempt, execution, readBack, record) => {
  expect(provisionalMetadata(attempt, ledger(record), { receipt: receipt(execution), readBack })).toBeUndefined();
});

test.each([
  ["a creation that is there", CREATION, "unknown", reading("1", 25), { kind: "permission" }],
  ["a creation that is not there", CREATION, "unknown", reading(null), undefined],
  ["a refused creation, where someone else's flag is", CREATION, "refused", reading("1", 25), undefined],
  ["any other write", RAISE, "accepted", reading("2", 25), undefined],
])("only a flag that our write created takes the write's metadata: %s", (_, attempt, execution, readBack, taken) => {
  const { observed } = settled(attempt, ledger(null), { receipt: receipt(execution), readBack });

  expect(observed).toEqual({ revision: readBack.revision, ...readBack.served, metadata: taken, read_at: NOW });
});

test("an attempt with no reply that reads back as requested is applied, and its execution stays unknown", () => {
  expect(settled(RAISE, ledger(), { readBack: reading("2", 25) })).toMatchObject({
    status: "applied",
    findings: [],
    execution: "unknown",
    provider_request_id: null,
    attempt_seq: 7,
  });
});

test.each([
  ["failed", "the revision stands, whatever is served", RAISE, reading("1", 70)],
  ["failed", "the flag was edited there and back", RAISE, reading("3", 5)],
  ["stale", "someone else created the very same flag", CREATION, reading("1", 25)],
])("a refused write is %s when %s", (status, _, attempt, readBack) => {
  expect(statusAfter(attempt, { receipt: receipt("refused"), readBack })[0]).toBe(status);
});

test.each([
  [{ readBack: DOWN }, "unverified", "The write was unknown, and reading it back failed: 503"],
  [
    { readBack: reading("1", 5) },
    "unverified",
    "It is not known whether the write arrived, and the flag is not as requested.",
  ],
  [{ receipt: receipt("accepted"), readBack: reading("3", 70), raced: "Sam wrote." }, "diverged", "Sam wrote."],
  [
    { receipt: receipt("refused", "Conflict."), readBack: reading("2", 70) },
    "stale",
    "The provider refused the write, and someone else has changed the flag. Conflict.",
  ],
])("an outcome says all that is known of its write, and no more (%#)", (aftermath, status, message) => {
  expect(statusAfter(RAISE, aftermath)).toEqual([status, message]);
});
