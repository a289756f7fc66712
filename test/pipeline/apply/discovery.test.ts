import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { lengthen, mergeMany } from "../../support/bulk.ts";
import { create, filesOf, rollOut, turn } from "../../support/envelopes.ts";
import { codesOf, FORGES, startWorld } from "../../support/world.ts";

const start = (forge: "git" | "github") => startWorld({ forge, flags: { express_pay: {} } });
const range = (length: number) => Array.from({ length }, (_, index) => index);

test("after three merges whose middle run is cancelled, the next run applies what is left, in order", async () => {
  await using world = await start("github");
  const changes = [
    rollOut("express_pay", 5, 10),
    rollOut("express_pay", 10, 15, "2"),
    rollOut("express_pay", 15, 20, "3"),
  ];
  await world.land(changes[0], { method: "merge" });
  await world.merge(await world.open(changes[1]), { method: "squash" });
  const results = await world.landAll(changes[2], { method: "rebase" });

  expect(results).toMatchObject(changes.slice(1).map(({ request_id }) => ({ request_id, status: "applied" })));
  expect(await world.get("express_pay")).toMatchObject({ percentage: 20, revision: "4" });
});

describe("discovery that finds nothing is 'could not tell'", () => {
  test("when GitHub lags, a listing fails, git is down or the push is refused", async () => {
    await using world = await start("github");
    const { faults } = world.github;
    const tip = await world.ledgerTip();
    faults.activityLags = true;
    await world.merge(await world.open(turn("express_pay", false)));
    const healthy = { activityLags: false, commitLookupLags: false, gitDown: false, failures: [], refusedRefs: [] };

    for (const [fault, cause] of [
      [{ refusedRefs: ["refs/heads/flagwright/ledger"] }, "git push"],
      [{ gitDown: true }, "503"],
      [{ commitLookupLags: true }, "does not name the pull request"],
      [{ failures: [{ on: /activity/, answer: 403 }] }, "contents: read"],
    ] as const) {
      Object.assign(faults, healthy, fault);
      const { exit, error, results } = await world.apply();
      expect([exit, error ?? results[0].findings[0].message]).toEqual([2, expect.stringContaining(cause)]);
    }
    expect(await world.origin("diff", "--name-only", tip, "flagwright/ledger")).toBe("ledger.json");
    Object.assign(faults, healthy, { failures: [{ on: /pulls\?.*state=all/, answer: 403 }] });
    expect(await world.apply()).toMatchObject({
      exit: 2,
      results: [{ status: "applied" }],
      errors: [expect.stringContaining("list pull requests")],
    });
  });

  test("in a shallow clone that cannot be deepened", async () => {
    await using world = await start("git");
    mergeMany(world, [turn("express_pay", false), create("other")]);
    const cwd = join(world.home, "shallow");
    await world.git("clone", "--quiet", "--bare", "--depth=1", "--no-single-branch", `file://${world.dir}`, cwd);
    await world.git("-C", cwd, "config", "flagwright.forge", "git");

    const report = await world.json("apply", { cwd, env: { FLAGWRIGHT_LEDGER_KEY: world.ledgerKey } });
    expect(report).toMatchObject({ exit: 2, error: expect.stringContaining("git fetch --unshallow") });
  });
});

test("a push that fails once is tried again in the same run", async () => {
  await using world = await start("github");
  const { faults } = world.github;
  await world.merge(await world.open(turn("express_pay", false)));
  let pushes = 0;
  const refuseFirst = () => {
    faults.refusedRefs = ++pushes === 1 ? ["refs/heads/flagwright/ledger"] : [];
    faults.beforeNextPush = refuseFirst;
  };
  faults.beforeNextPush = refuseFirst;

  expect([(await world.apply()).exit, pushes]).toEqual([0, 2]);
});

test("links and odd file names each get an entry, and stop nothing else", async () => {
  await using world = await start("git");
  const text = JSON.stringify(turn("express_pay", false));
  const file = (path: string, mode = "100644", content = text) =>
    `M ${mode} inline ${path}\ndata ${content.length}\n${content}\n`;
  const names = [
    '"changes/new\\nline.json"',
    '"changes/\\033[31m.json"',
    "changes/\u202enosj.json",
    '"changes/\\377.json"',
    "changes/:(top)*.json",
    "changes/off.yaml",
  ];
  mergeMany(world, [
    file("elsewhere.json") + file("changes/link.json", "120000", "../elsewhere.json"),
    file("changes/folder", "120000", ".."),
    `M 160000 ${"1".repeat(40)} changes/module.json\n`,
    ...names.map((name) => file(name)),
    rollOut("express_pay", 5, 10),
  ]);

  const { results, errors } = await world.apply();
  expect([errors, results.map((each: any) => [each.status, ...codesOf(each)].join(" "))]).toEqual([
    [],
    [...range(3).map(() => "rejected not-a-file"), ...names.map(() => "rejected invalid-file-name"), "applied"],
  ]);
  expect(await world.get("express_pay")).toMatchObject({ value: true, percentage: 10 });
  expect(await world.apply()).toMatchObject({ exit: 0, results: [] });
  expect(await world.json("audit verify")).toMatchObject({ exit: 0 });
});

test("a pull request that shares no history with the default branch stops no other's record", async () => {
  await using world = await start("github");
  const [unrelated, closed] = [await world.open(create("one")), await world.open(create("other"))];
  const orphan = await world.origin(
    "-c",
    "user.name=A",
    "-c",
    "user.email=a@example.com",
    "commit-tree",
    "-m",
    "Orphan",
    "main^{tree}",
  );
  await world.github.pushTo(unrelated, { by: "sam", from: orphan, files: filesOf(create("one")) });
  for (const number of [unrelated, closed]) world.github.close(number, { by: "maria" });

  expect(await world.apply()).toMatchObject({ errors: [], results: [{ status: "denied", pull_request: closed }] });
});

test("after a forced push to the default branch nothing is applied twice, and new merges still are", async () => {
  await using world = await start("github");
  const early = await world.github.tip();
  await world.land(rollOut("express_pay", 5, 10));
  await world.github.push({ by: "admin", from: early, files: { "notes.txt": "Rewritten" } });
  await world.origin("-c", "gc.reflogExpire=now", "gc", "--quiet", "--prune=now");

  expect(await world.landAll(rollOut("express_pay", 10, 15, "2"))).toMatchObject([{ status: "applied" }]);
  expect(await world.apply()).toMatchObject({ exit: 0, results: [] });
});

test.each(FORGES)(
  "on %s, the signed tree comes back from under more stray commits than a first fetch holds",
  async (forge) => {
    await using world = await start(forge);
    lengthen(world, 12, "flagwright/ledger");
    await world.merge(await world.open(turn("express_pay", false)));

    expect(await world.apply()).toMatchObject({
      exit: 1,
      alarms: [expect.stringContaining("unsigned")],
      results: [{ status: "applied" }],
    });
    expect((await world.entries()).at(-2).foreign_commits).toHaveLength(12);
  },
);
