import { expect, test } from "vitest";
import { controlOf, emptyPublished, republished } from "../../src/domain/ledger/publish.ts";
import { address } from "../support/envelopes.ts";

const AT = "2027-01-04T12:00:00.000Z";
const HEAD: any = { ledger: "made-up", epoch: 1, seq: 7 };
const FLAG = { enabled: true, percentage: 0, rules: [], allowlist: [], prerequisites: [] };
const KILL = { binding: "kill_switch", tools: ["refund"], guards: ["prompt"] };
const SEGMENT = { match: "all", conditions: [] };
const record = (flag: object | undefined, snapshot = {}, more = {}): any => ({
  target: { ...address("pay"), type: "flag" },
  provider: "unleash",
  snapshot: { revision: "1", flag: flag && { ...FLAG, ...flag }, ...snapshot },
  changed_at: AT,
  ...more,
});
/** The file after each record has been published in turn. */
const published = (...records: any[]) =>
  records.reduce((file, each) => republished(file, [each], HEAD, AT), emptyPublished(records[0].target, HEAD, AT));

test("only a kill switch kills, and names tools and flags", () => {
  const off = record({ enabled: false }, { metadata: { ...KILL, binding: "dynamic" } }, { kill_sent: true });

  expect(controlOf(off)).toEqual({ revision: "1", binding: "dynamic", changed_at: AT });
  expect(controlOf(record(undefined, { revision: null, metadata: KILL }))).toEqual({
    revision: "",
    changed_at: AT,
    ...KILL,
  });
});

test.each<[string, object, object, object, true | undefined]>([
  ["is at 0%", {}, {}, {}, true],
  ["is off", { enabled: false, percentage: 50, allowlist: [{}] }, { unmodelled: {} }, {}, true],
  ["is on hold from the retreat", { percentage: 50 }, {}, { hold: { request_id: "last" } }, true],
  ["is on hold from another change", { percentage: 50 }, {}, { hold: { request_id: "other" } }, undefined],
  ["has an allowlist", { allowlist: [{}] }, {}, {}, undefined],
  ["has rules that are not modelled", {}, { unmodelled: { rules: [] } }, {}, undefined],
  ["is at 100%", { percentage: 100 }, {}, {}, undefined],
  ["is built in", {}, {}, { provider: "builtin" }, undefined],
  ["had its retreats rolled back", {}, {}, { retreats: undefined }, undefined],
])("a flag that retreated and %s is published as closed or not", (_, flag, snapshot, more, closed) => {
  const retreats = [{ request_id: "first" }, { request_id: "last" }];

  expect(published(record(flag, snapshot, { retreats, ...more })).controls.pay.closed).toBe(closed);
});

test.each([
  ["builtin", { pay: SEGMENT }],
  ["unleash", {}],
])("a segment of %s is published as %j, and leaves the flag of that name alone", (provider, segments) => {
  const target = { ...address("pay"), type: "segment" };
  const file = published(record({}, {}, { provider }), record(undefined, { segment: SEGMENT }, { provider, target }));

  expect([file.segments, Object.keys(file.controls)]).toEqual([segments, ["pay"]]);
});

test("an archived flag leaves the file", () => {
  const builtin = { provider: "builtin" };
  const { flags, controls } = published(record({}, {}, builtin), record({}, { archived: true }, builtin));

  expect([flags, controls]).toEqual([{}, {}]);
});

test.each<[string, boolean, object, object | undefined, boolean]>([
  ["a kill whose switch was deleted outside", false, { drift: {} }, undefined, true],
  ["a switch that was turned off and archived outside", true, { drift: {} }, { enabled: false }, true],
  ["a kill on its way to a switch that was deleted", true, { kill_sent: true }, undefined, true],
  ["a switch that was on, and was deleted outside", true, { drift: {} }, undefined, false],
  ["a kill that was archived with approval", false, {}, { enabled: false }, false],
  ["a built-in kill that was archived", false, { provider: "builtin", drift: {} }, { enabled: false }, false],
])("%s is published as killed or not at all", (_, enabled, more, flag, stays) => {
  const gone = record(flag, { metadata: KILL, archived: flag && true }, more);

  expect(published(record({ enabled }, { metadata: KILL }), gone).controls).toEqual(
    stays ? { pay: { revision: "1", changed_at: AT, killed: true, ...KILL } } : {},
  );
});

test("a flag that was never published, and has drifted away, stays out", () => {
  expect(published(record(undefined, {}, { drift: {} })).controls).toEqual({});
});
