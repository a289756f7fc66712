import { expect, test } from "vitest";
import { rollOut, segment, turn } from "../../support/envelopes.ts";
import {
  amendReadings,
  check,
  FAR,
  flagAt,
  KILL,
  PRO,
  relabel,
  retarget,
  tag,
} from "../../support/memory/decisions.ts";
import { startMemoryWorld } from "../../support/memory/world.ts";

const on = (...prerequisites: string[]) => ({ prerequisites });

test("a change affects what needs its flag or what that guards, and metadata does so only through guards", async () => {
  const world = await startMemoryWorld({
    flags: {
      pay: {},
      pay_top: on("pay"),
      other: {},
      kill: { ...KILL, guards: ["pay"], ...on("other") },
      kill_top: on("kill"),
      [FAR]: {},
    },
  });
  amendReadings(world, () => ({ dependents: [flagAt(`${FAR}_top`)] }));
  const touchedBy = async (change: object) =>
    (await check(world, change))[0].change?.touched.map(({ name }) => name).sort();

  expect(await touchedBy(turn("other", false))).toEqual(["kill", "kill_top"]);
  expect(await touchedBy(turn("kill", false))).toEqual(["kill_top", "pay", "pay_top"]);
  expect(await touchedBy(relabel("kill", { guards: ["pay"] }, { guards: null }))).toEqual(["pay", "pay_top"]);
  expect(await touchedBy(relabel("kill", { guards: ["pay"] }, { guards: ["other"] }))).toEqual([
    "kill_top",
    "other",
    "pay",
    "pay_top",
  ]);
  expect(await touchedBy(tag("kill"))).toEqual([]);
  expect(await touchedBy(turn(FAR, false, "101"))).toEqual(["far_top"]);
  expect(await touchedBy(tag(FAR))).toEqual([]);
});

test.each<[string, boolean, Record<string, object>]>([
  ["plain flags need it", true, { a: on("pay"), b: on("pay") }],
  ["one of them would fall back to true", false, { a: on("pay"), b: { ...on("pay"), variant: false, fallback: true } }],
  ["one of them is a permission", false, { a: on("pay"), b: { ...on("pay"), kind: "permission" } }],
])("when %s, that turning a flag off is a switch-off is %s", async (_, switchOff, flags) => {
  const world = await startMemoryWorld({ flags: { pay: {}, ...flags } });

  expect(await check(world, turn("pay", false))).toMatchObject([{ change: { narrows: true, switchOff } }]);
});

test("a flag's prerequisites do not keep it from being switched off, even those that only the provider knows", async () => {
  const world = await startMemoryWorld({ flags: { base: {}, pay: on("base"), [FAR]: on("unseen") } });

  for (const change of [rollOut("pay", 5, 1), turn(FAR, false, "101")])
    expect(await check(world, change)).toMatchObject([{ change: { switchOff: true } }]);
});

test("an exclusion is no switch-off if one of the things that its flag names is new in its pull request", async () => {
  const world = await startMemoryWorld({ flags: { "staging/base": {}, "staging/pay": on("base") } });
  const exclusion = retarget("staging/pay", { exclude: [] }, { exclude: [{ op: "in_segment", segment: "staff" }] });

  expect((await check(world, [segment("staging/staff", [PRO]), exclusion]))[1]).toMatchObject({
    verdict: "write",
    change: { narrows: true, switchOff: false },
  });
});

test("a change of metadata is no switch-off, and is judged by the kind before it and the kind after", async () => {
  const world = await startMemoryWorld({ flags: { pay: {} } });

  expect(await check(world, relabel("pay", { kind: "release" }, { kind: "experiment" }))).toMatchObject([
    {
      change: {
        narrows: false,
        switchOff: false,
        subjects: [{ kind: "release" }, { kind: "experiment" }],
        effects: [],
      },
    },
  ]);
});
