import { expect, test } from "vitest";
import { survey } from "../../../src/pipeline/survey.ts";
import { address, segment } from "../../support/envelopes.ts";
import { startMemoryWorld } from "../../support/memory/world.ts";

test("a change loads what it affects and what that depends on, and no other flag", async () => {
  const flags = { base: {}, side: {}, pay: { prerequisites: ["base"] }, top: { prerequisites: ["pay", "side"] } };
  const world = await startMemoryWorld({ flags: { ...flags, beside: { prerequisites: ["base"] } } });
  const { ledger } = await survey(world.ports());
  const revisionOf = (name: string) => ledger.state.snapshot({ ...address(name), type: "flag" }).revision;
  await ledger.loadAround([{ ...address("pay"), type: "flag" }]);

  expect(Object.keys(flags).map(revisionOf)).toEqual(["1", "1", "1", "1"]);
  expect(() => revisionOf("beside")).toThrow("was not loaded");
});

test("records are listed for one environment, in any letter case, or for all", async () => {
  const world = await startMemoryWorld({ flags: { "staging/trial": {} } });
  await world.land(segment("staff", [{ attribute: "staff", op: "in", values: [true] }]));
  const { ledger } = await survey(world.ports());
  const listed = async (prefix?: string) => (await ledger.records(prefix)).map(({ target }) => target.name);

  expect([await listed("Storefront/Staging/"), await listed()]).toEqual([["trial"], ["staff", "trial"]]);
  expect(ledger.state.snapshot({ ...address("staging/trial"), type: "flag" }).revision).toBe("1");
});

test("a file is asked for once, however often it is needed", async () => {
  const world = await startMemoryWorld();
  const { ledger } = await survey(world.ports());
  const [find, asked] = [world.git.find.bind(world.git), [] as unknown[]];
  world.git.find = (commit, paths) => (asked.push(paths), find(commit, paths));
  await ledger.loadEntries([1, 2]);
  await ledger.loadEntries([1]);

  expect([asked, ledger.state.entry(1).type]).toEqual([[["audit/000000000001.jsonl"]], "genesis"]);
});
