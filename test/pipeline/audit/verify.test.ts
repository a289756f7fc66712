import { createHash } from "node:crypto";
import canonicalize from "canonicalize";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { signerFrom } from "../../../src/domain/ledger/keys.ts";
import { sealTrailer } from "../../../src/domain/ledger/seal.ts";
import { create, pathOf, rollOut, turn } from "../../support/envelopes.ts";
import { commitToLedger } from "../../support/ledger-branch.ts";
import { codesOf, FORGES, startWorld, type World } from "../../support/world.ts";

const SEGMENT = "audit/000000000001.jsonl";
const STATE = "state/storefront/production/express_pay.json";
const PUBLISHED = "published/storefront/production/flags.json";
const resultsOf = ({ checks }: any) => Object.fromEntries(checks.map(({ name, result }: any) => [name, result]));

/** Gives entries sound numbers and hashes, as anyone can without the key. */
function rechained(lines: string[]): string[] {
  let prev_hash = "0".repeat(64);
  return lines.map((line, index) => {
    const entry = { ...JSON.parse(line), seq: index + 1, prev_hash, hash: undefined };
    prev_hash = createHash("sha256").update(canonicalize(entry)!).digest("hex");
    return canonicalize({ ...entry, hash: prev_hash })!;
  });
}

/** Commits as one who holds the key would. */
async function commitSigned(world: World, files: Record<string, string>) {
  const head = JSON.parse(await world.ledgerFile("ledger.json"));
  const seal = { ledger: head.ledger, epoch: head.epoch, serial: 1000, seq: head.seq, hash: head.hash };
  await commitToLedger(
    world,
    files,
    (commit) => `Signed\n\n${sealTrailer(seal, commit, signerFrom(world.ledgerKey))}\n`,
  );
}

describe.each(FORGES)("on %s, without the key,", (forge) => {
  let world: World;
  const change = rollOut("express_pay", 5, 25);
  beforeAll(async () => {
    world = await startWorld({ forge, flags: { express_pay: {} } });
    await world.land(change);
  }, 60_000);
  afterAll(() => world[Symbol.asyncDispose]());

  const READERS: Record<string, () => Promise<unknown>> = {
    [SEGMENT]: async () => (await world.json(`status ${change.request_id}`)).observed,
    [STATE]: () => world.get("express_pay"),
    [PUBLISHED]: async () => (await world.json("export storefront/production")).config.flags.express_pay,
  };
  const edited = (lines: string[]) => lines.with(2, lines[2]!.replaceAll('"percentage":25', '"percentage":99'));
  const onLines = (edit: (lines: string[]) => string[]) => (text: string) => `${edit(text.split("\n")).join("\n")}\n`;
  const raised = (text: string) => `${text.replace(/("percentage": ?)25/, "$199")}\n`;
  const lineOf = (text: string) => text.split("\n").findIndex((line) => /"percentage": ?25/.test(line)) + 1;

  test.each<[string, string, (text: string) => string, string, (text: string) => number]>([
    ["an edited entry", SEGMENT, onLines(edited), "Entry 3 does not match its hash", () => 3],
    ["a removed entry", SEGMENT, onLines((lines) => lines.toSpliced(1, 1)), "Entry 2 is not in its place", () => 2],
    [
      "a swap of two entries",
      SEGMENT,
      onLines((l) => l.toSpliced(1, 2, l[2]!, l[1]!)),
      "Entry 2 is not in its place",
      () => 2,
    ],
    ["an edit with every hash made again", SEGMENT, onLines((l) => rechained(edited(l))), "was changed", () => 3],
    [
      "a well-formed appended entry",
      SEGMENT,
      onLines((l) => rechained([...l, edited(l)[2]!])),
      "was added",
      (text) => text.split("\n").length + 1,
    ],
    [
      "a removed last entry",
      SEGMENT,
      onLines((lines) => lines.slice(0, -1)),
      "was removed",
      (text) => text.split("\n").length,
    ],
    ["a changed state file", STATE, raised, "was changed", lineOf],
    ["a changed published file", PUBLISHED, raised, "was changed", lineOf],
  ])("%s is named, trusted by no reader, and put back", async (_, file, tamper, said, lineIn) => {
    const [signed, entries] = [await world.ledgerFile(file), await world.entries()];
    const stray = await commitToLedger(world, { [file]: tamper(signed) });

    const report = await world.json("audit verify");
    expect(report).toMatchObject({ exit: 1, ok: false });
    expect(resultsOf(report)).toMatchObject({ signature: "failed", completeness: "not_checked", tail: "not_checked" });
    expect(report.findings).toContainEqual(
      expect.objectContaining({ file, line: lineIn(signed), message: expect.stringContaining(said) }),
    );
    expect(await world.json("audit log")).toMatchObject({ entries, stderr: expect.stringContaining("unsigned") });
    expect(await READERS[file]!()).toMatchObject({ percentage: 25 });

    expect(await world.apply()).toMatchObject({ exit: 1, alarms: [expect.stringContaining(stray.slice(0, 12))] });
    expect(await world.entries()).toEqual([...entries, expect.objectContaining({ type: "restore" })]);
    expect((await world.ledgerFile(file)).startsWith(signed)).toBe(true);
    expect(await world.json("audit verify")).toMatchObject({ exit: 0, entries: entries.length + 1 });
  });
});

describe.each(FORGES)("on %s", (forge) => {
  test("a cut-off tail shows as an envelope without its outcome, and against a hash from outside", async () => {
    await using world = await startWorld({ forge, flags: { express_pay: {} } });
    const earlier = await world.ledgerTip();
    const change = turn("express_pay", false);
    const { hash } = await world.land(change);
    const tail = forge === "git" ? "not_checked" : "ok";
    expect(resultsOf(await world.json("audit verify", world.job))).toEqual({
      signature: "ok",
      chain: "ok",
      completeness: "ok",
      tail,
    });
    expect((await world.run("audit verify")).stdout.includes("Not checked: tail.")).toBe(forge === "git");
    expect(resultsOf(await world.json(`audit verify --head ${hash.toUpperCase()}`)).tail).toBe("ok");

    await world.origin("update-ref", "refs/heads/flagwright/ledger", earlier);
    const cut = await world.json("audit verify");
    expect(cut.findings[0]).toMatchObject({ file: pathOf(change) });
    expect([cut.exit, ...codesOf(cut)]).toEqual([1, "not-applied", ...(forge === "git" ? [] : ["tail-cut"])]);
    expect(codesOf(await world.json(`audit verify --head ${hash}`))).toEqual(["not-applied", "tail-cut"]);
  });
});

test("an envelope that waits for apply fails completeness alone, and one that the cursor skipped is told apart", async () => {
  await using world = await startWorld();
  // Keys of its own that look like an entry's must not confuse a check that does not parse.
  const variant = Object.fromEntries("abcde".split("").map((key) => [key, { hash: "0".repeat(64), seq: 1, x: 1 }]));
  await world.land(create("express_pay", { variant: { ...variant, submission: { blob: "é" } }, fallback: {} }));
  const change = turn("express_pay", false);
  await world.merge(await world.open(change));

  expect((await world.run("audit verify")).stdout).toContain("intact, but behind");
  const head = JSON.parse(await world.ledgerFile("ledger.json"));
  const tip = await world.git("rev-parse", "main");
  await commitSigned(world, {
    "ledger.json": JSON.stringify({ ...head, cursors: { ...head.cursors, scanned: tip, floor: tip } }),
  });
  const report = await world.json("audit verify");
  expect(resultsOf(report)).toMatchObject({ signature: "ok", chain: "ok", completeness: "failed" });
  expect(report.findings).toMatchObject([{ code: "unrecorded", file: pathOf(change) }]);
});

test("a chain that ends short of its own signature fails", async () => {
  await using world = await startWorld({ flags: { express_pay: {} } });
  await commitSigned(world, { [SEGMENT]: `${(await world.ledgerFile(SEGMENT)).split("\n")[0]}\n` });

  expect((await world.json("audit verify")).findings).toMatchObject([
    { code: "chain-broken", fix: expect.stringContaining("had the key") },
  ]);
});

test("it works offline on the clone's copy, and says what it could not check", async () => {
  await using world = await startWorld({ forge: "github", flags: { express_pay: {} } });
  await world.get("express_pay");
  world.github.faults.gitDown = true;

  const report = await world.json("audit verify", { env: { GITHUB_TOKEN: "" } });
  expect(report).toMatchObject({ exit: 0, entries: 2, stderr: expect.stringContaining("last copy") });
  expect(resultsOf(report)).toEqual({ signature: "ok", chain: "ok", completeness: "ok", tail: "not_checked" });
});
