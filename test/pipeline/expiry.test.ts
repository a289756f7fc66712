import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, test } from "vitest";
import {
  conversationOutcome,
  flagValue,
  parseConfig,
  recordEvent,
  resolveFlagsForConversation,
} from "../../src/runtime/index.ts";
import { create, rollOut, turn } from "../support/envelopes.ts";
import { PACKAGE_ROOT, startMachine } from "../support/machine.ts";
import { codesOf, startWorld } from "../support/world.ts";

const states = ({ dues }: any) => dues.map(({ state }: any) => state);

test("a flow flag's whole life", async () => {
  await using world = await startWorld({
    files: { "src/agent.ts": '// Made-up code.\nconst flow = flagValue(state, "new_flow", false);\n' },
  });
  const step = async (...words: string[]) =>
    expect(await world.accept(await world.propose("new_flow", ...words))).toMatchObject({ status: "applied" });
  const config = async () => parseConfig((await world.run("export storefront/production")).stdout);

  await step("--create", "--on", "--flow", "--kind", "experiment", "--owner", "maria", "--expires", "2027-02-15");
  await step("--allowlist", '[{"attribute":"accountId","op":"in","values":["internal"]}]');
  await step("--percentage", "5");
  expect(codesOf(await world.propose("new_flow", "--archive"))).toEqual(["rollout-unfinished", "flag-in-use"]);
  world.advance("3d");
  await step("--percentage", "25");
  const quarter = await config();
  const stored = Array.from({ length: 200 }, (_, index) =>
    JSON.parse(JSON.stringify(resolveFlagsForConversation(quarter, `c${index}`, {}))),
  );
  world.advance("3d");
  await step("--percentage", "100");

  world.advance(24 * 3600_000 - 1);
  expect(states(await world.json("expiry"))).toEqual([]);
  expect((await world.propose("new_flow", "--archive")).findings).toMatchObject([
    { code: "archive-too-early", fix: "It can be archived from 2027-01-11T12:00:00Z." },
    { code: "flag-in-use", message: expect.stringContaining("src/agent.ts:2") },
  ]);
  world.advance(1);
  expect(await world.json("expiry")).toMatchObject({
    exit: 0,
    dues: [{ state: "removable", uses: [{ file: "src/agent.ts", line: 2 }] }],
  });
  expect(codesOf(await world.propose("new_flow", "--archive"))).toEqual(["flag-in-use"]);
  await world.push({ "src/agent.ts": "const flow = true;\n" });
  await step("--archive");

  expect((await config()).flags).toEqual({});
  expect(await world.json("expiry --at 2028-01-01")).toMatchObject({ exit: 0, dues: [] });
  const inVariant = stored.filter((each) => flagValue(each, "new_flow", "gone") === true).length;
  const outcomes = stored.map((each) => JSON.stringify(conversationOutcome(recordEvent(each, { type: "closed" }))));
  await world.write({ "outcomes.jsonl": outcomes.join("\n") });
  const { flags } = await world.json("compare outcomes.jsonl");
  expect(inVariant).toBeGreaterThan(30);
  expect(flags).toMatchObject([{ flag: "new_flow", cohorts: [{ percentage: 25 }] }]);
  expect(flags[0].cohorts[0].variants).toContainEqual(expect.objectContaining({ value: true, compared: inVariant }));
});

describe("a flag's date", () => {
  test("is required, capped by kind, and extended only so often", async () => {
    await using world = await startWorld({ flags: { a: {} } });
    const born = async (fields: object) => codesOf(await world.check(await world.open(create("b", fields))));

    expect(await born({ expires_at: undefined })).toEqual(["expiry-required"]);
    expect(await born({ owner: undefined })).toEqual(["missing-field"]);
    expect(await born({ expires_at: "2027-04-05" })).toEqual(["lifetime-too-long"]);
    expect(await born({ expires_at: "2027-04-04" })).toEqual([]);
    expect(await born({ expires_at: "2027-01-03" })).toEqual(["already-expired"]);
    for (const permanent of [{ kind: "operational" }, { kind: "permission" }, { binding: "kill_switch" }]) {
      expect(await born({ ...permanent, expires_at: undefined })).toEqual([]);
    }
    expect(
      codesOf(await world.propose("a", "--operation", "set_flag_metadata", "--request", '{"expires_at":null}')),
    ).toEqual(["expiry-required"]);
    for (const date of ["2027-03-10", "2027-03-20"]) await world.accept(await world.propose("a", "--expires", date));
    expect(codesOf(await world.propose("a", "--expires", "2027-03-30"))).toEqual(["too-many-extensions"]);
    expect(await world.propose("a", "--expires", "2027-03-15")).toMatchObject({ status: "proposed" });
  });

  test("warns ahead, and fails from the first second after its day in UTC, in every time zone", async () => {
    await using world = await startWorld({ flags: { a: {}, timed: { expires_at: "2027-03-10T18:00:00+02:00" } } });
    const at = (time: string, name = "a") => world.json(`expiry */*/${name} --at ${time}`);

    expect(await at("2027-02-15T23:59:59Z")).toMatchObject({ exit: 0, dues: [] });
    expect(await at("2027-03-01T23:59:59Z")).toMatchObject({ exit: 0, dues: [{ state: "expiring" }] });
    expect(await at("2027-03-02T00:00:00Z")).toMatchObject({
      exit: 1,
      dues: [
        {
          state: "overdue",
          flag: "storefront/production/a",
          owner: "@acme/payments",
          commands: [expect.stringContaining("--off"), expect.stringContaining("--expires")],
        },
      ],
    });
    expect([
      (await at("2027-03-10T15:59:59Z", "timed")).exit,
      (await at("2027-03-10T16:00:00Z", "timed")).exit,
    ]).toEqual([0, 1]);

    const inZone = (TZ: string, time: string) =>
      promisify(execFile)(process.execPath, [join(PACKAGE_ROOT, "dist/cli/main.js"), "expiry", "--at", time], {
        cwd: world.dir,
        env: { ...world.env, TZ },
      }).catch((error) => error);
    for (const time of ["2027-03-01T23:59:59Z", "2027-03-02T00:00:00Z"]) {
      const outputs = await Promise.all(
        ["UTC", "Pacific/Kiritimati", "Etc/GMT+12"].map(async (zone) => (await inZone(zone, time)).stdout),
      );
      expect(new Set(outputs)).toEqual(new Set([(await world.run(`expiry --at ${time}`)).stdout]));
    }
  });

  test("once past stops widening, and nothing else", async () => {
    await using world = await startWorld({ flags: { old: { expires_at: "2027-01-10" }, other: {} } });
    const raise = await world.land(rollOut("old", 5, 50));
    world.advance("10d");

    expect(codesOf(await world.land(rollOut("old", 50, 60, "2")))).toEqual(["flag-expired"]);
    expect(await world.get("old")).toMatchObject({ value: true, percentage: 50 });
    expect(await world.land(rollOut("other", 5, 10))).toMatchObject({ status: "applied" });
    expect(await world.accept(await world.json(`rollback ${raise.request_id} --pr`))).toMatchObject({
      status: "applied",
    });
    const off = await world.land(turn("old", false, "3"));
    expect(off.status).toBe("applied");
    expect(codesOf(await world.json(`rollback ${off.request_id} --pr`))).toEqual(["flag-expired"]);
    world.advance("1d");
    expect(await world.accept(await world.propose("old", "--archive"))).toMatchObject({ status: "applied" });
  });

  test("comes with commands that work as they are printed", async () => {
    await using world = await startWorld({
      flags: { done: { percentage: 100, expires_at: "2027-01-05" }, half: { expires_at: "2027-01-05" } },
      env: { FLAGWRIGHT_SESSION: "run-1" },
    });
    world.advance("3d");
    const commands = (await world.json("expiry")).dues.flatMap((due: any) => due.commands);

    expect(commands).toHaveLength(4);
    for (const line of commands) {
      const words = line.match(/"[^"]*"|\S+/g).map((word: string) => word.replaceAll('"', ""));
      expect(await world.json(words.slice(1))).toMatchObject({ status: "proposed" });
    }
  });
});

test("flow flags are limited in number, and never nested", async () => {
  await using world = await startWorld({ flags: { one: { flow: true }, plain: { prerequisites: ["one"] } } });

  expect(codesOf(await world.land(create("nested", { flow: true, prerequisites: ["plain"] })))).toEqual([
    "nested-flows",
  ]);
  expect(codesOf(await world.propose("plain", "--flow"))).toEqual(["nested-flows"]);
  const second = await world.open(create("two", { flow: true }));
  expect(await world.card(second)).toContain("4 combinations");
  await world.merge(second);
  await world.apply();
  expect(codesOf(await world.land(create("three", { flow: true })))).toEqual(["too-many-flows"]);
  expect(await world.land(create("staging/three", { flow: true }))).toMatchObject({ status: "applied" });
});

test("an application's own CI fails on a flag that is overdue, or archived and still used", async () => {
  await using world = await startWorld({ flags: { gone: { percentage: 100 }, late: { expires_at: "2027-02-01" } } });
  world.advance("2d");
  const archive = await world.propose("gone", "--archive");
  expect(await world.card(archive.branch)).toContain("Code in other repositories was not searched");
  await world.accept(archive);
  await using application = await startMachine({ clock: world.now });
  await application.git("init", "--quiet");
  const expiry = (...more: string[]) => application.json(["expiry", "--repository", world.dir, ...more]);

  await application.write({ "app.py": "# nothing has gone wrong\nprint(flags['late'])\n", "notes.md": "`gone`" });
  expect(await expiry()).toMatchObject({ exit: 0, dues: [] });
  expect(await expiry("--at", "2027-02-02")).toMatchObject({
    exit: 1,
    dues: [{ state: "overdue", uses: [{ file: "app.py", line: 2 }] }],
  });
  await application.write({ "web/a.ts": "\r\n\r\nif (decided.values.gone) run();\r\n" });
  expect(await expiry()).toMatchObject({
    exit: 1,
    dues: [{ state: "archived_in_use", uses: [{ file: "web/a.ts", line: 3 }] }],
  });
});

describe("a temporary change", () => {
  async function due(forge: "git" | "github") {
    const world = await startWorld({ forge, flags: { a: {} } });
    const change = turn("a", false, "1", { rollback: { value: true, expires_at: "2027-01-05T18:00:00Z" } });
    await world.land(change);
    const remind = () => world.json("expiry --remind", world.job);
    expect(await remind()).toMatchObject({ dues: [], opened: [] });
    world.advance("30h");
    return Object.assign(world, { change, remind });
  }

  test("gets its rollback opened once, with its card, and an owner still has to merge", async () => {
    await using world = await due("github");
    const [opened] = (await world.remind()).opened;
    const { number } = opened.pull_request;

    expect(await world.remind()).toMatchObject({ exit: 0, opened: [], dues: [{ state: "rollback_due" }] });
    expect(world.github.comments(number)).toMatchObject([{ body: expect.stringContaining("roll back, off → on") }]);
    expect(world.github.issues()).toMatchObject([
      { state: "open", body: expect.stringContaining(world.change.request_id) },
    ]);
    expect(await world.get("a")).toMatchObject({ value: false });

    await world.merge(number);
    expect((await world.apply()).results).toMatchObject([
      { status: "applied", authorization: { approver: "maria" }, observed: { value: true } },
    ]);
    expect(await world.remind()).toMatchObject({ dues: [] });
    expect(world.github.issues()).toMatchObject([{ state: "closed" }]);
  });

  test("is kept, on record, when that pull request is closed", async () => {
    await using world = await due("github");
    world.github.close((await world.remind()).opened[0].pull_request.number, { by: "maria" });
    await world.apply();

    expect((await world.entries()).at(-1)).toMatchObject({
      status: "denied",
      closed_by: "maria",
      parent_request_id: world.change.request_id,
      proposer: { name: "scheduler" },
    });
    expect(await world.remind()).toMatchObject({ dues: [], opened: [] });
    expect(await world.get("a")).toMatchObject({ value: false, revision: "2" });
  });

  test("is only reported if someone has edited the flag since", async () => {
    await using world = await due("git");
    await world.land(rollOut("a", 5, 1, "2"));

    expect(await world.remind()).toMatchObject({ opened: [], dues: [{ state: "rollback_blocked" }] });
    await world.accept(await world.propose("a", "--acknowledge"));
    expect(await world.remind()).toMatchObject({ dues: [] });
  });

  test("is all that the scheduler may propose", async () => {
    await using world = await due("git");
    const as = ["--as", "scheduler@flagwright.invalid"];

    expect(codesOf(await world.propose("a", "--percentage", "1", ...as))).toEqual(["unknown-proposer"]);
    const [opened] = (await world.remind()).opened;
    expect((await world.remind()).opened).toEqual([]);
    await world.merge(opened.branch);
    expect((await world.apply()).results).toMatchObject([{ status: "applied" }]);
  });
});

test("a pattern that names no environment is an error, and one that only finds no flag is not", async () => {
  await using world = await startWorld({ flags: { old: {} } });

  for (const line of ["expiry storefront/prodution", "expiry old", "list storefront store", "report storefrnt"])
    expect(await world.run(line)).toMatchObject({ exit: 2, stderr: expect.stringContaining("has no environment") });
  for (const line of ["expiry storefront/staging", "expiry */prod*/web_*"])
    expect((await world.run(line)).exit).toBe(0);
});
