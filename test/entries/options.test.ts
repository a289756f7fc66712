import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { keyOf } from "../support/envelopes.ts";
import { startMachine } from "../support/machine.ts";
import { startWorld, type World } from "../support/world.ts";

const WORDS = "--reason Why --impact None --rollback-when Errors --session run-1";
const [PAY, NEW] = ["pay", "new"].map((name) => `propose ${keyOf(name)} ${WORDS}`);
const CREATE = `${NEW} --create --kind release --owner payments --expires 2027-02-01`;

let world: World;
beforeAll(async () => {
  world = await startWorld({ flags: { pay: { rules: [{ id: "old", percentage: 5 }] } } });
});
afterAll(() => world[Symbol.asyncDispose]());

test.each([
  [`${PAY} --rule {"id":"new","percentage":5} --remove-rule old`, "cannot be used with option '--rule"],
  [`${CREATE} --retreat immediate`, "cannot be used with option '--retreat"],
  [`${CREATE} --percentage 5 --rule-id pro`, "cannot be used with option '--rule-id"],
  [`${CREATE} --request {"percentage":50}`, "--request needs --operation"],
  [`${CREATE} --rollback-at 2027-01-09`, "can be temporary"],
  [`${PAY} --owner others --rollback-at 2027-01-09`, "can be temporary"],
  ["check changes/any.json --branch main", "only one of those"],
  ["check --comment", "--comment needs --pull-request"],
  ["expiry storefront --remind", "would lose the other flags"],
])("an option that would have no effect is refused: %s", async (line, why) => {
  const refs = await world.git("for-each-ref");

  expect(await world.json(line)).toMatchObject({ exit: 2, error: expect.stringContaining(why) });
  expect(await world.git("status", "--porcelain", "changes")).toBe("");
  expect(await world.git("for-each-ref")).toBe(refs);
});

test.each(["check", `${PAY} --off`])("in an application's repository, %s says what it needs", async (line) => {
  await using application = await startMachine({ env: { FLAGWRIGHT_REPOSITORY: world.dir } });
  await application.git("init", "--quiet");
  await application.git("commit", "--quiet", "--allow-empty", "--message", "Begin");

  expect(await application.json(line)).toMatchObject({ exit: 2, error: expect.stringContaining("Propose with --pr") });
  expect(await application.git("status", "--porcelain")).toBe("");
});

test("init sets up no other repository than the one that it runs in", async () => {
  await using machine = await startMachine();
  const other = join(machine.home, "other");
  await machine.git("init", "--quiet");
  await machine.git("init", "--quiet", other);
  const refused = await machine.json("init --local", { env: { FLAGWRIGHT_REPOSITORY: other } });

  expect(refused).toMatchObject({ exit: 2, error: expect.stringContaining("FLAGWRIGHT_REPOSITORY") });
  expect(await machine.git("-C", other, "status", "--porcelain")).toBe("");
  expect(await machine.git("config", "--list")).not.toContain("flagwright.");
});

test("init on a finished set-up keeps the agent that the policy lists", async () => {
  const agent = await world.git("config", "flagwright.agent");

  expect(await world.json("init --local --agent other@example.com")).toMatchObject({ exit: 0 });
  expect(await world.git("config", "flagwright.agent")).toBe(agent);
});
