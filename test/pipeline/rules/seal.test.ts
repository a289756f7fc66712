import { expect, test } from "vitest";
import { generateKey, signerFrom } from "../../../src/domain/ledger/keys.ts";
import { sealTrailer } from "../../../src/domain/ledger/seal.ts";
import { verifyLedger } from "../../../src/pipeline/audit/verify.ts";
import { verifyConfig } from "../../../src/runtime/loader/index.ts";
import { rollOut, turn } from "../../support/envelopes.ts";
import { LEDGER } from "../../support/memory/git.ts";
import { signer, startMemoryWorld, type MemoryWorld } from "../../support/memory/world.ts";

const KEYS = "policies/ledger-keys.json";
const SEGMENT = "audit/000000000001.jsonl";
const author = { name: "Sam", email: "sam@example.com" };

async function start() {
  const world = await startMemoryWorld({ flags: { pay: {} } });
  const early = world.git.commits.get(world.git.tip(LEDGER))!;
  await world.land(rollOut("pay", 5, 25));
  return { world, git: world.git, early, last: world.git.commits.get(world.git.tip(LEDGER))! };
}

function editKeys({ git, forge }: MemoryWorld, edit: (keys: any) => unknown) {
  const keys = JSON.parse(git.text(git.tip(), KEYS)!);
  edit(keys);
  forge.push("admin", { [KEYS]: JSON.stringify(keys) });
}

test.each([
  "its seal on an older tree",
  "an older commit's seal and tree",
  "a merge that puts an older commit first",
  "another key",
  "another ledger",
])("a tip with %s is not trusted", async (trick) => {
  const { world, git, early, last } = await start();
  const commit = { tree: early.tree, parents: trick.includes("merge") ? [early.id, last.id] : [last.id] };
  const seal = {
    ledger: trick === "another ledger" ? "other" : "in-memory",
    epoch: 1,
    serial: 9,
    seq: 2,
    hash: "0".repeat(64),
  };
  const forged = sealTrailer(
    seal,
    commit,
    trick === "another key" ? { ...signerFrom(generateKey()), id: signer.id } : signer,
  );
  const message = trick.startsWith("another") ? forged : trick.startsWith("its") ? last.message : early.message;
  const stray = await git.writeCommit({ ...commit, message, author });
  git.branches.set(LEDGER, stray);

  expect((await world.apply()).alarms).toEqual([expect.stringMatching(`${stray.slice(0, 12)}\\).* entry 4\\.`)]);
  expect(world.entries().at(-1)).toMatchObject({
    signed_commit: last.id,
    foreign_commits: [{ id: stray, committer: author.email }],
  });
  expect(world.get("pay").revision).toBe("2");
});

test.each<[string, (world: MemoryWorld) => unknown]>([
  ["There is no branch flagwright/ledger. Push it", ({ git }) => git.branches.delete(LEDGER)],
  ["No commit of flagwright/ledger is signed", ({ git }) => git.branches.set(LEDGER, git.tip())],
  ["No commit of flagwright/ledger is signed", (world) => editKeys(world, ({ keys }) => (keys[0].until_seq = 3))],
  ["main has no policies/ledger-keys.json", ({ forge }) => forge.push("admin", { [KEYS]: null })],
  ["policies/ledger-keys.json:1:", (world) => editKeys(world, (keys) => (keys.format = 2))],
  ["The policy says forge: git", (world) => world.editPolicy((policy) => (policy.forge = "git"))],
])("apply stops and writes nothing: %s", async (cause, spoil) => {
  const { world, git } = await start();
  world.merge(world.open(turn("pay", false, "2")));
  spoil(world);
  const tip = git.tip(LEDGER);

  await expect(world.apply()).rejects.toThrow(cause);
  expect(git.tip(LEDGER)).toBe(tip);
});

test("a run gives up after losing 40 pushes in a row, and names what waits", async () => {
  const { world, git } = await start();
  world.merge(world.open(turn("pay", false, "2")));
  git.push = async () => false;
  const pauses: number[] = [];

  expect(await world.apply({ pause: async (ms) => void pauses.push(ms) })).toMatchObject({
    results: [{ status: "pending", flag: "storefront/production/pay", operation: "set_boolean_flag" }],
    errors: ["Other runs moved flagwright/ledger first, 40 times in a row."],
  });
  expect([pauses.length, Math.max(...pauses) < 1000, Math.max(...pauses) > 50]).toEqual([40, true, true]);
});

test("the published file verifies with the keys alone", async () => {
  const { git, last } = await start();
  const trust = { keys: git.text(git.tip(), KEYS)!, project: "storefront", environment: "production" };
  const { config } = await verifyConfig(git.text(last.id, "published/storefront/production/flags.json")!, trust);

  expect(config.version).toEqual({ epoch: 1, seq: 3 });
});

test.each<[string, (lines: string[]) => string[]]>([
  ["Entry 2 does not match its hash", (lines) => lines.with(1, lines[1]!.replace("maria", "mario"))],
  ["Entry 2 is not in its place", (lines) => lines.toSpliced(1, 1)],
])("verify finds that %s", async (message, spoil) => {
  const { world, git, last } = await start();
  git.branches.set(LEDGER, git.commitFiles([last.id], { [SEGMENT]: `${spoil(world.lines()).join("\n")}\n` }));

  const { findings } = await verifyLedger(world.ports(), {});
  expect(findings.map(({ code }) => code)).toEqual(["unsigned-change", "chain-broken"]);
  expect(findings[1]).toMatchObject({
    file: SEGMENT,
    line: 2,
    message: expect.stringContaining(message),
  });
});

test("an idle run commits only once the default branch is 50 commits past its cursor", async () => {
  const { world, git, last } = await start();
  for (let index = 0; index < 51; index++) {
    await world.apply();
    expect(git.tip(LEDGER)).toBe(last.id);
    world.forge.push("admin", { "notes.txt": String(index) });
  }
  await world.apply();

  expect(world.ledgerFile("ledger.json").cursors).toMatchObject({ scanned: git.tip(), floor: git.tip(), pending: [] });
});

test("a job whose key is not listed writes nothing", async () => {
  const { world, git, last } = await start();
  world.merge(world.open(turn("pay", false, "2")));
  const stranger = signerFrom(generateKey());

  expect(await world.apply({ signer: async () => stranger })).toMatchObject({
    results: [{ status: "pending" }],
    errors: [expect.stringContaining(stranger.id)],
  });
  expect(git.tip(LEDGER)).toBe(last.id);
});
