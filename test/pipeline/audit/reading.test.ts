import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { create, keyOf, rollOut, segment, turn } from "../../support/envelopes.ts";
import { HOSTILE, startHistory } from "../../support/history.ts";
import { startWorld, type World } from "../../support/world.ts";

let history: Awaited<ReturnType<typeof startHistory>>;
let world: World;
beforeAll(async () => {
  ({ world } = history = await startHistory());
}, 60_000);
afterAll(() => world[Symbol.asyncDispose]());

const seqsOf = async (words: string, own = world) =>
  (await own.json(`audit log ${words}`.trim())).entries.map(({ seq }: any) => seq);

/** RFC 4180, with the separator of the spreadsheet's locale. */
function cellsOf(line: string, separator: string): string[] {
  const cell = new RegExp(`(?:^|${separator})(?:"((?:[^"]|"")*)"|([^${separator}]*))`, "g");
  return [...line.matchAll(cell)].map(([, quoted, bare]) => quoted?.replaceAll('""', '"') ?? bare!);
}

describe("audit log", () => {
  test("gives every entry as it is stored, as JSON and as JSON Lines", async () => {
    const entries = await world.entries();
    const { stdout } = await world.run("audit log --format jsonl");

    expect((await world.json("audit log")).entries).toEqual(entries);
    expect(
      stdout
        .trim()
        .split("\n")
        .map((line) => JSON.parse(line)),
    ).toEqual(entries);
    expect(entries).toHaveLength(11);
  });

  test.each([
    ["--flag search", [3, 11]],
    ["--flag storefront/staging", [4]],
    ["--flag */production/EXPRESS_*", [2, 5, 6, 7, 8, 9, 10]],
    ["--incident inc-7", [5, 10]],
    ["--session run-7", [5]],
    ["--proposer Tom@example.com", [11]],
    ["--proposer owners", [11]],
    ["--approver tom@example.com", [10]],
    ["--status stale,rejected", [6, 7, 8, 9]],
    ["--status genesis", [1]],
    ["--since 2027-01-05 --until 2027-01-06", [5, 6, 7, 8, 9]],
    ["--until 2027-01-05T14:00+02:00 --status applied --flag express_pay", [2, 4, 5]],
    ["--status stale --last 2", [7, 8]],
    ["--incident INC", []],
  ])("%s", async (words, seqs) => {
    expect(await seqsOf(words)).toEqual(seqs);
  });

  test("filters by request and by parent, and refuses a status that there is not", async () => {
    expect(await seqsOf(`--request ${history.raise.request_id}`)).toEqual([5]);
    expect(await seqsOf(`--parent ${history.raise.request_id}`)).toEqual([10]);
    expect(await world.run("audit log --status needs-review")).toMatchObject({
      exit: 2,
      stderr: expect.stringContaining("needs_review"),
    });
  });

  test("the table says what each entry did", async () => {
    const { stdout } = await world.run("audit log");

    expect(stdout).toMatch(
      /^5 +2027-01-05 12:00:00 +applied +storefront\/production\/express_pay +rollout 5% → 25% .* maria@example.com/m,
    );
    expect(stdout).toMatch(/^10 .* roll back, rollout 25% → 5%/m);
    expect((await world.run("audit log --flag nope")).stdout).toBe("No entry matches.\n");
  });

  test("the CSV has one row an entry, and no cell that a spreadsheet would run", async () => {
    const { stdout } = await world.run("audit log --format csv");
    const lines = stdout.split("\r\n").slice(0, -1);
    const [header = [], ...rows] = lines.map((line) => cellsOf(line, ","));

    expect(rows.map((row) => row.length)).toEqual(Array(11).fill(header.length));
    expect(Object.fromEntries(header.map((name, column) => [name, rows[4]![column]]))).toMatchObject({
      status: "applied",
      correlation_id: "INC-7",
      approvers: "maria@example.com",
      reason: expect.stringMatching(/^'=cmd\|"x",;'@SUM/),
    });
    for (const separator of [",", ";"])
      expect(lines.flatMap((line) => cellsOf(line, separator)).filter((cell) => /^\s*[=+@-]/.test(cell))).toEqual([]);
  });

  test("reads across segments, from either end", async () => {
    await using long = await startWorld();
    await long.landAll(Array.from({ length: 300 }, (_, index) => create(`staging/flag_${index}`)));

    expect(await seqsOf("", long)).toEqual(Array.from({ length: 301 }, (_, index) => index + 1));
    expect(await seqsOf("--last 50", long)).toEqual(Array.from({ length: 50 }, (_, index) => index + 252));
    expect(await long.json("audit verify")).toMatchObject({ exit: 0, entries: 301 });
  });
});

describe("audit explain", () => {
  test("tells a change's story with its rollback, by either id", async () => {
    const { raise, rollback } = history;
    const story = await world.json(`audit explain ${raise.request_id}`);
    const { stdout } = await world.run(`audit explain ${rollback.request_id}`);

    expect(story).toMatchObject({
      exit: 0,
      status: "applied",
      entries: [{ seq: 5, envelope: { reason: HOSTILE } }],
      rollbacks: [{ request_id: rollback.request_id, status: "applied", entries: [{ seq: 10 }] }],
      current: { percentage: 5, revision: "3" },
      undoable: false,
    });
    expect(await world.json(`audit explain ${rollback.request_id}`)).toEqual(story);
    expect(stdout).toMatch(
      /Incident +INC-7[^]*Approved by +maria@[^]*\+ everyone else → variant for 25%[^]*roll back[^]*Approved by +tom@[^]*Now it is on at 5%/,
    );
  });

  test("offers the rollback while it is possible, says why a change was refused, and knows an unknown id", async () => {
    const [rejected] = (await world.json("audit log --status rejected")).entries;

    expect((await world.run(`audit explain ${history.off.request_id}`)).stdout).toContain(
      `flagwright rollback ${history.off.request_id}`,
    );
    expect((await world.run(`audit explain ${rejected.request_id}`)).stdout).toMatch(/Write +none[^]*not-approved/);
    expect(await world.run("audit explain ffchg_nope")).toMatchObject({
      exit: 1,
      stdout: "",
      stderr: expect.stringContaining("no entry"),
    });
  });

  test("follows a pull request that was closed, reopened and merged", async () => {
    await using own = await startWorld({ forge: "github", flags: { express_pay: {} } });
    const change = turn("express_pay", false);
    const pr = await own.open(change);
    own.github.close(pr, { by: "maria" });
    await own.apply();
    own.github.reopen(pr, { by: "maria" });
    await own.merge(pr);
    await own.apply();

    expect(await own.json(`audit explain ${change.request_id}`, own.job)).toMatchObject({
      status: "applied",
      entries: [{ status: "denied" }, { status: "applied" }],
    });
    expect(await own.json(`get ${keyOf("express_pay")} --at ${(await own.entries())[1].at}`, own.job)).toMatchObject({
      value: true,
      revision: "1",
    });
  });
});

test.each(["audit log", "audit log --format csv", "audit log --json", "audit explain ID", "report"])(
  "a proposer's words stay text in %s",
  async (line) => {
    const { stdout } = await world.run(line.replace("ID", history.raise.request_id));

    expect(stdout).toContain("express_pay");
    for (const active of ["\u001b", "\u202e", "##["]) expect(stdout).not.toContain(active);
    expect(stdout).not.toMatch(/^\s*::/m);
  },
);

describe("get --at", () => {
  test.each([
    ["2027-01-05", { percentage: 5, revision: "1", seq: 4 }],
    ["2027-01-05T11:59:59Z", { percentage: 5, revision: "1" }],
    ["2027-01-05T12:00:00Z", { percentage: 25, revision: "2", seq: 5 }],
    ["2027-01-07T09:00:00-02:00", { percentage: 25, revision: "2", seq: 9 }],
    ["2030-01-01", { percentage: 5, revision: "3", seq: 11 }],
  ])("%s", async (time, state) => {
    expect(await world.json(`get ${keyOf("express_pay")} --at ${time}`)).toMatchObject({ exit: 0, ...state });
  });

  test("knows a time before the ledger, a flag that did not exist, and a revision that a segment moved", async () => {
    await using own = await startWorld();
    const pro = [{ attribute: "plan", op: "in", values: ["pro"] }];
    await own.land(segment("pro", pro));
    own.advance("1d");
    await own.land(create("late", { allowlist: [{ op: "in_segment", segment: "pro" }] }));
    own.advance("1d");
    await own.accept(
      await own.propose("_segments/pro", "--conditions", JSON.stringify([{ ...pro[0], values: ["max"] }])),
    );
    own.advance("1d");
    await own.land(rollOut("late", 5, 10, "2"));
    const at = (time: string) => own.json(`get ${keyOf("late")} --at ${time}`);

    expect(await at("2026-12-31")).toMatchObject({ exit: 2, error: expect.stringContaining("does not go back") });
    expect(await at("2027-01-05")).toMatchObject({ exit: 1, revision: null });
    expect(await at("2027-01-07")).toMatchObject({ exit: 0, percentage: 5, revision: "2" });
    expect(await at("2027-01-07T10:00")).toMatchObject({ exit: 2, error: expect.stringContaining("offset") });
  });
});
