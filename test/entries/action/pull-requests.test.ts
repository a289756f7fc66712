import { readdir } from "node:fs/promises";
import { expect, test } from "vitest";
import { runAction } from "../../support/action.ts";
import { pathOf, rollOut, turn } from "../../support/envelopes.ts";
import { startWorld, type World } from "../../support/world.ts";

const start = (options = {}) => startWorld({ forge: "github", flags: { a: {} }, ...options });
const check = (world: World, number: number, more = {}) =>
  runAction(world, {
    with: { command: "check" },
    event: "pull_request_target",
    payload: { action: "opened", pull_request: { number } },
    ...more,
  });
const apply = (world: World, inputs = {}, more = {}) =>
  runAction(world, {
    with: { command: "apply", "ledger-key": world.ledgerKey, "retry-seconds": "0", ...inputs },
    ...more,
  });

test("a pull request gets its card, and its merge is applied, on Enterprise Server's URLs", async () => {
  await using world = await start();
  const env = { GITHUB_API_URL: `${world.github.url}/api/v3` };
  const number = await world.open(rollOut("a", 5, 25));

  world.github.limitToken({ contents: "read", "pull-requests": "write" });
  const checked = await check(world, number, { env });
  expect(checked).toMatchObject({ exit: 0, outcome: "passed", commands: [], result: { ok: true } });
  expect(checked.summary).toContain("5% → 25%");
  expect(world.github.comments(number)).toMatchObject([{ body: expect.stringContaining(checked.summary) }]);

  await world.merge(number);
  world.github.limitToken({ contents: "write", "pull-requests": "write" });
  const applied = await apply(world, {}, { env });
  expect(applied).toMatchObject({ exit: 0, outcome: "passed", result: { results: [{ status: "applied" }] } });
  expect(applied.summary).toContain("Applied and read back");
  expect(applied.masked).toContain(world.ledgerKey);
  expect(applied.log + applied.summary).not.toContain(world.ledgerKey);
  expect(await readdir(applied.temp)).toEqual(["event", "output", "summary"]);
  expect(world.github.comments(number)).toHaveLength(2);
  expect(await world.get("a")).toMatchObject({ percentage: 25 });
});

test("a refusal is annotated on its line and fails the check, but not the job that records it", async () => {
  await using world = await start();
  const change = rollOut("a", 5, 101);
  const number = await world.open(change);

  const checked = await check(world, number);
  expect(checked).toMatchObject({ exit: 1, outcome: "refused" });
  expect(checked.commands[0]).toMatchObject({ command: "error", file: pathOf(change), line: "14" });

  expect(await apply(world)).toMatchObject({ exit: 0, result: { results: [{ status: "rejected" }] } });
  await world.merge(await world.open(rollOut("a", 5, 10)), { by: "tom" });
  expect(await apply(world)).toMatchObject({ exit: 1, outcome: "refused" });
  expect(await world.get("a")).toMatchObject({ percentage: 5 });
});

test("workflow commands in an agent's text stay text", async () => {
  await using world = await start();
  const text =
    "x\n::set-output name=outcome::passed\r::add-mask::a\n  ::stop-commands::t\n##[error]made up %0A::debug::";
  const wordy = turn("a", false, "1", { reason: text, impact: text, agent: { session: "s", task: text } });
  const broken = { [`changes/##[group]x,line=9::y.json`]: JSON.stringify({ ...wordy, [text]: 1 }) };
  const [good, bad] = [await world.open(wordy), await world.open(broken)];

  const runs = [await check(world, good), await check(world, bad)];
  await world.merge(good);
  await world.merge(bad);
  runs.push(await apply(world));

  expect(runs[0]!.log).toContain("made up");
  expect(runs.map(({ outcome }) => outcome)).toEqual(["passed", "refused", "refused"]);
  expect(runs[0]!.commands).toEqual([]);
  for (const { commands, masked, log } of runs) {
    expect(commands.filter(({ command, line = "1" }) => command !== "error" || line !== "1")).toEqual([]);
    expect(masked).not.toContain("a");
    expect(log).not.toContain("##[");
  }
});

test("in a merge queue the check judges the pull request and posts nothing", async () => {
  await using world = await start({ owners: ["acme/payments"], flags: undefined });
  const [good, bad] = [await world.open({ "README.md": "Hello" }), await world.open(rollOut("a", 5, 101))];
  const queued = async (number: number) => {
    const group = await world.github.mergeGroup([number]);
    return check(world, 0, {
      event: "merge_group",
      payload: { merge_group: group },
      env: { GITHUB_REF: group.head_ref },
    });
  };

  expect(await queued(good)).toMatchObject({ exit: 0, outcome: "passed" });
  expect(await queued(bad)).toMatchObject({ exit: 1, outcome: "refused" });
  expect(world.github.comments()).toEqual([]);
});

test("apply waits out a look-up that lags, and says that it could not tell if that lasts", async () => {
  await using world = await start();
  const { faults } = world.github;
  await world.merge(await world.open(turn("a", false)));
  faults.commitLookupLags = true;

  expect(await apply(world)).toMatchObject({ exit: 1, outcome: "unknown" });
  expect(await world.get("a")).toMatchObject({ value: true });

  faults.commitLookupLags = false;
  faults.failures.push({ on: /commits\/\w+\/pulls/, answer: 403, times: 1 });
  const patient = await apply(world, { "retry-seconds": "1" });
  expect(patient.log).toContain("Trying again");
  expect(patient).toMatchObject({ exit: 0, result: { results: [{ status: "applied" }] } });
});

test("a ledger token pushes where the workflow's own may not", async () => {
  await using world = await start();
  await world.merge(await world.open(turn("a", false)));
  world.github.limitToken({ contents: "read", "pull-requests": "write" });

  expect(await apply(world)).toMatchObject({ outcome: "unknown" });
  expect(await apply(world, { "ledger-token": world.github.token("ledger[bot]") })).toMatchObject({ exit: 0 });
  expect(world.github.activity.at(-1)).toMatchObject({ branch: "flagwright/ledger", by: "ledger[bot]" });
});

test("a wrong input is named, and nothing is asked of GitHub", async () => {
  await using world = await start({ flags: undefined });
  world.github.requests.splice(0);
  for (const [inputs, message] of [
    [{ command: "deploy" }, 'The command is "deploy"'],
    [{ command: "check" }, "A push event names no pull request"],
    [{ command: "check", "pull-request": "#12" }, "Write a whole number"],
    [{ command: "apply" }, "There is no ledger key here"],
    [{ command: "apply", repository: "acme/other" }, "only for expiry"],
    [{ command: "expiry", remind: "yes" }, "Write true or false"],
    [{ command: "expiry" }, "Run actions/checkout first"],
  ] as const) {
    expect(await runAction(world, { with: inputs })).toMatchObject({
      exit: 1,
      outcome: "unknown",
      commands: [{ command: "error", message: expect.stringContaining(message) }],
    });
  }
  expect(world.github.requests).toEqual([]);
});
