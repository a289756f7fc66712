import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { keyOf, rollOut } from "../support/envelopes.ts";
import { startHistory } from "../support/history.ts";
import { commitToLedger } from "../support/ledger-branch.ts";
import { AGENT, startWorld, type World } from "../support/world.ts";

let world: World;
beforeAll(async () => {
  ({ world } = await startHistory());
}, 60_000);
afterAll(() => world[Symbol.asyncDispose]());

const stepsIn = ({ rollouts }: any) =>
  Object.fromEntries(
    rollouts.map(({ flag, steps }: any) => [flag, steps.map((step: any) => (step.on ? step.percentage : "off"))]),
  );

test("the report sums up the ledger", async () => {
  const report = await world.json("report");

  expect(stepsIn(report)).toEqual({ [keyOf("express_pay")]: [5, 25, 5], [keyOf("search")]: [100, "off"] });
  expect(report).toMatchObject({
    environments: [{ environment: "storefront/production", live: true }, { environment: "storefront/staging" }],
    dues: [{ state: "overdue", name: "search" }],
    proposers: [
      { proposer: world.id(AGENT), applied: 5, refused: 1, conflicts: 3 },
      { applied: 1, refused: 0 },
    ],
    friction: [
      { flag: keyOf("express_pay"), repeated: true, causes: [{ code: "stale", count: 3 }, { code: "not-approved" }] },
    ],
  });
});

test("--since keeps where each rollout stood then, and a pattern narrows every part", async () => {
  const recent = await world.json("report --since 2027-01-07");

  expect([stepsIn(recent)[keyOf("express_pay")], recent.friction]).toEqual([[25, 5], []]);
  expect(await world.json("report storefront/staging")).toMatchObject({
    environments: [{ live: false }],
    dues: [],
    rollouts: [],
    friction: [],
  });
});

test("bad outcomes write no page", async () => {
  await world.write({ "outcomes.jsonl": "{}\n" });

  expect(await world.json("report --outcomes outcomes.jsonl -o page.html")).toMatchObject({
    exit: 1,
    findings: [{ line: 1 }],
  });
  expect(existsSync(join(world.dir, "page.html"))).toBe(false);
});

test("an empty ledger has a page, a request counts once, and unsigned commits are announced", async () => {
  await using own = await startWorld({ forge: "github" });
  expect((await own.run("report")).stdout).toMatch(/^<!doctype html>.*No rollout has moved.*<\/html>\n$/);
  const pr = await own.open(rollOut("missing", 5, 25, "1", { impact: 5 }));
  await own.apply();
  own.github.close(pr, { by: "maria" });
  await own.apply();
  await commitToLedger(own, { "stray.txt": "" });

  expect((await own.entries()).map(({ status }) => status)).toEqual([undefined, "rejected", "denied"]);
  expect((await own.json("report")).friction).toMatchObject([{ refused: 1, repeated: false }]);
  expect((await own.run("report")).stdout).toContain("1 unsigned commit");
});
