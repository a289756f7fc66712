import { expect, test } from "vitest";
import { NO_HASH } from "../../src/domain/ledger/entry.ts";
import { recordPath, requestsPath, segmentPath } from "../../src/domain/ledger/layout.ts";
import { observe } from "../../src/domain/ledger/observe.ts";
import { append } from "../../src/domain/ledger/reduce.ts";
import { dependenciesIn, dependentsOf, LedgerState } from "../../src/domain/ledger/state.ts";
import { address } from "../support/envelopes.ts";

const HEAD: any = { ledger: "made-up", epoch: 1, seq: 0, hash: NO_HASH, attempts: [] };
const flag = (name: string): any => ({ ...address(name), type: "flag" });
const PAY = flag("pay");
const timeOf = (second: number) => new Date(second * 1000).toISOString();
const reading = (revision: number, second: number, fields = {}, more = {}): any => ({
  revision: String(revision),
  flag: { percentage: 5, ...fields },
  read_at: timeOf(second),
  ...more,
});
const names = (targets: { name: string }[] = []) => targets.map(({ name }) => name);
/** Every file is loaded, and missing. */
const emptyState = () => new LedgerState(HEAD, Object.assign(new Map(), { get: () => null })).fork();

test.each([
  ["launchdarkly", 9, "1"],
  ["launchdarkly", 10, "2"],
  ["builtin", 9, "2"],
])("after a reading of %s at second 10, one at second %i leaves revision %s", (provider, second, revision) => {
  const state = emptyState();
  observe(state, PAY, provider, reading(1, 10));

  expect(observe(state, PAY, provider, reading(2, second)).snapshot.revision).toBe(revision);
  expect(state.snapshot(PAY).revision).toBe(revision);
});

test("a flag has changed when it is first seen, and then only when what it serves does", () => {
  const state = emptyState();
  const readings = [{ revision: null, read_at: timeOf(1) }, reading(1, 2), reading(2, 3)];

  expect(readings.map((each) => observe(state, PAY, "unleash", each).changed_at)).toEqual([1, 2, 2].map(timeOf));
});

test("open flow flags are listed by name, until they are archived, gone or no flow any more", () => {
  const state = emptyState();
  const see = (name: string, more = {}) =>
    observe(state, flag(name), "unleash", reading(1, 1, {}, { metadata: { flow: true }, ...more }));
  for (const name of ["d", "b", "e", "a", "c"]) see(name);
  expect(state.flows(PAY)).toEqual(["a", "b", "c", "d", "e"]);

  see("a", { archived: true });
  see("b", { flag: undefined });
  see("d", { metadata: undefined });
  expect(state.flows(PAY)).toEqual(["c", "e"]);
});

function chainOfFlags(provider: string) {
  const state = emptyState();
  const needs = { base: [], left: ["base"], right: ["base", "unknown"], top: ["left", "right"] };
  for (const [name, prerequisites] of Object.entries(needs))
    observe(state, flag(name), provider, reading(1, 1, { prerequisites }));
  return { state, revisions: () => Object.keys(needs).map((name) => Number(state.snapshot(flag(name)).revision)) };
}

test("a built-in flag's new revision moves that of everything above it, once", () => {
  const { state, revisions } = chainOfFlags("builtin");
  observe(state, flag("base"), "builtin", reading(1, 2));
  expect(revisions()).toEqual([1, 1, 1, 1]);

  observe(state, flag("base"), "builtin", reading(2, 3));
  expect(revisions()).toEqual([2, 2, 2, 2]);
});

test("an outside provider's revisions are its own", () => {
  const { state, revisions } = chainOfFlags("unleash");
  observe(state, flag("base"), "unleash", reading(2, 2));

  expect(revisions()).toEqual([2, 1, 1, 1]);
});

test("links are followed both ways, nearest first, and a flag that lets go takes only its own", () => {
  const { state } = chainOfFlags("builtin");
  expect(names(dependentsOf(state, [flag("base")]))).toEqual(["left", "right", "top"]);
  expect(names(dependentsOf(state, [flag("top"), flag("unknown"), flag("base")]))).toEqual(["left", "right"]);
  expect(names(dependenciesIn(state, [flag("top")]))).toEqual(["left", "right", "base", "unknown"]);

  observe(state, flag("left"), "builtin", reading(2, 2));
  observe(state, flag("right"), "builtin", reading(2, 2, { prerequisites: ["base"] }));
  expect(names(state.record(flag("base"))?.dependents)).toEqual(["right"]);
});

test("a name that differs only by case occupies the file, and is another flag", () => {
  const state = emptyState();
  observe(state, flag("Pay"), "builtin", reading(1, 1));

  expect([state.occupant(PAY)?.target.name, state.record(PAY)]).toEqual(["Pay", undefined]);
});

test("drift remembers the state before the first edit, and a plain reading neither starts nor ends it", () => {
  const state = emptyState();
  const see = (type: any, revision: number) => {
    const before = { revision: String(revision - 1) };
    append(state, { type, target: PAY, provider: "unleash", before, observed: reading(revision, 1) }, timeOf(revision));
    return state.record(PAY)?.drift;
  };
  const drift = (seq: number) => ({ seq, at: timeOf(seq), before: { revision: "1" } });

  expect([see("observation", 1), see("drift", 2), see("drift", 3), see("observation", 4)]).toEqual([
    undefined,
    drift(2),
    drift(3),
    drift(3),
  ]);
});

test("a recovery begins its epoch, and keeps the lost hashes in the head", () => {
  const state = emptyState();
  const recovery: any = { type: "recovery", epoch: 2, lost: [{ seq: 7, hash: "abc" }] };
  const { hash } = append(state, recovery, timeOf(1));

  expect(state.head).toEqual({ ...HEAD, epoch: 2, seq: 1, hash, lost: ["abc"] });
});

test("a request id belongs to its attempt, then to its final outcome, and to no refusal or repeat", () => {
  const state = emptyState();
  const add = (type: any, key: string, more = {}) => {
    append(state, { type, request_id: "r1", submission: { key }, ...more }, timeOf(1));
    return state.request("r1");
  };

  expect(add("outcome", "open", { final: false })).toEqual({ latest: 1, seen: ["open"] });
  expect(add("attempt", "merged", { target: PAY, digest: "d" })?.owner).toEqual({ seq: 2, digest: "d" });
  expect(add("outcome", "merged", { final: true })?.owner).toEqual({ seq: 3, digest: null });
  expect(add("repeat", "again")).toEqual({
    owner: { seq: 3, digest: null },
    latest: 4,
    seen: ["open", "merged", "again"],
  });
});

test("requests share an index file without hiding each other, and a name such as constructor is not taken", () => {
  const state = new LedgerState(HEAD, new Map([[requestsPath("constructor"), { other: { latest: 1 } }]])).fork();
  expect(state.request("constructor")).toBeUndefined();
  state.setRequest("constructor", { latest: 2, seen: [] });

  expect(Object.keys(state.changed.get(requestsPath("constructor"))!)).toEqual(["other", "constructor"]);
});

test("a file that was not loaded is a fault, and never reads as absent", () => {
  expect(() => new LedgerState(HEAD, new Map()).fork().record(PAY)).toThrow(
    `${recordPath(PAY)} was not loaded from the ledger.`,
  );
});

test("entries lie 256 to a file, and are found there or in a draft", () => {
  const files = new Map([
    [segmentPath(1), null],
    [segmentPath(257), ['{"seq":257}', '{"seq":258}']],
  ]);
  const draft = new LedgerState({ ...HEAD, seq: 258 }, files).fork();
  for (const at of [1, 2]) append(draft, { type: "restore", signed_commit: "", foreign_commits: [] }, timeOf(at));

  expect([256, 257].map(segmentPath)).toEqual(["audit/000000000001.jsonl", "audit/000000000257.jsonl"]);
  expect([257, 258, 259, 260].map((seq) => draft.fork().entry(seq).seq)).toEqual([257, 258, 259, 260]);
  for (const seq of [3, 261]) expect(() => draft.entry(seq)).toThrow(`The ledger has no entry ${seq}.`);
});
