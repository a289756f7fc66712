import { expect, test, vi } from "vitest";
import { generateKey, signerFrom, withSpare } from "../../../src/domain/ledger/keys.ts";
import { unbornLedger } from "../../../src/pipeline/begin-ledger.ts";
import { writeLedgerCommit } from "../../../src/pipeline/ledger/commit.ts";
import { survey } from "../../../src/pipeline/survey.ts";
import { create, rollOut } from "../../support/envelopes.ts";
import { LEDGER } from "../../support/memory/git.ts";
import { AGENT, signer, startMemoryWorld, type MemoryWorld } from "../../support/memory/world.ts";

/** Puts unsigned commits on the ledger branch, and gives their ids, newest first. */
async function pushUnsigned({ git }: MemoryWorld, count: number, email = "sam") {
  const ids = [git.tip(LEDGER)];
  const { tree } = git.commits.get(ids[0])!;
  while (ids.length <= count)
    ids.push(await git.writeCommit({ tree, parents: ids.slice(-1), message: "", author: { name: "Sam", email } }));
  git.branches.set(LEDGER, ids.at(-1)!);
  return ids.slice(1).reverse();
}

/** Gives the real time of each push. */
function losePushes({ git }: MemoryWorld, count: number) {
  const [push, times] = [git.push.bind(git), [] as number[]];
  git.push = async (...given) => times.push(performance.now()) > count && push(...given);
  return times;
}

test.each([
  [10_000, "applied", "2"],
  [10_001, "rejected", "1"],
])("a run that has taken %i ms while its proposer was revoked ends %s", async (tookMs, status, revision) => {
  const world = await startMemoryWorld({ flags: { pay: {} } });
  const { port } = world.forge;
  const landingOf = port.landingOf.bind(port);
  port.landingOf = (...given) => {
    const endsAt = world.now() + tookMs;
    world.editPolicy(({ revoked }) => revoked.proposers.push(AGENT));
    world.advance(endsAt - world.now());
    return landingOf(...given);
  };

  expect((await world.land(rollOut("pay", 5, 25))).status).toBe(status);
  expect(world.get("pay").revision).toBe(revision);
});

test("the wait after a lost push grows by 50 ms a time, up to a second, and chance takes a share of it", async () => {
  const world = await startMemoryWorld();
  using _ = vi.spyOn(Math, "random").mockReturnValue(0.5);
  losePushes(world, 22);
  world.merge(world.open(create("pay")));
  const pauses: number[] = [];

  expect((await world.apply({ pause: async (ms) => void pauses.push(ms) })).results).toHaveLength(1);
  expect([...pauses.slice(0, 2), ...pauses.slice(18)]).toEqual([25, 50, 475, 500, 500, 500]);
});

test("a run with no pause of its own really waits", async () => {
  const world = await startMemoryWorld();
  using _ = vi.spyOn(Math, "random").mockReturnValue(0.9);
  const times = losePushes(world, 1);
  world.merge(world.open(create("pay")));
  await world.apply({ pause: undefined });

  expect(times[1] - times[0]).toBeGreaterThan(40);
});

test("a restore records every unsigned commit, and its one alarm names the newest five", async () => {
  const world = await startMemoryWorld();
  const ids = await pushUnsigned(world, 6, "s".repeat(300));
  const named = ids.slice(0, 5).map((id) => id.slice(0, 12));
  losePushes(world, 1);

  expect((await world.apply()).alarms).toEqual([
    `flagwright/ledger had unsigned commits (${named.join(", ")}). The last signed tree is back, as entry 2. Find out who pushed them.`,
  ]);
  expect(world.entries()[1].foreign_commits).toEqual(ids.map((id) => ({ id, committer: "s".repeat(200) })));
});

test("a restore that keeps losing its push gives up", async () => {
  const world = await startMemoryWorld();
  await pushUnsigned(world, 1);
  const times = losePushes(world, 45);

  await expect(world.apply()).rejects.toThrow("40 times in a row");
  expect(times).toHaveLength(40);
});

test("the search for a signed commit ends after 10,000", async () => {
  const world = await startMemoryWorld();
  await pushUnsigned(world, 9999);
  expect((await survey(world.ports())).ledger.at.foreign).toHaveLength(9999);

  await pushUnsigned(world, 1);
  await expect(survey(world.ports())).rejects.toThrow("No commit of flagwright/ledger is signed");
});

test("under an unsigned merge the newest signed commit counts, and none does if a parent is missing", async () => {
  const world = await startMemoryWorld({ flags: { pay: {} } });
  const { git } = world;
  const [first, last] = git.firstParents(git.tip(LEDGER)).map(({ id }) => id);
  git.branches.set(LEDGER, git.commitFiles([last, first], {}));
  expect((await survey(world.ports())).ledger.at.commit).toBe(last);

  git.branches.set(LEDGER, git.commitFiles([first, "missing"], {}));
  await expect(survey(world.ports())).rejects.toThrow("No commit of flagwright/ledger is signed");
});

test("a ledger of a later format is refused", async () => {
  const world = await startMemoryWorld();
  const { ledger } = await survey(world.ports());
  const draft = ledger.state.fork();
  draft.head = Object.assign({}, draft.head, { format: 2 });
  const tip = await writeLedgerCommit(world.ports(), ledger, draft);
  world.git.branches.set(LEDGER, tip);
  world.merge(world.open(create("pay")));

  await expect(world.apply()).rejects.toThrow("The ledger was written by a newer Flagwright. Upgrade this one.");
  expect(world.git.tip(LEDGER)).toBe(tip);
});

test.each([
  ["from a later entry", { public_key: signer.publicKey, from_seq: 2 }],
  ["with another public key", { public_key: signerFrom(generateKey()).publicKey, from_seq: 1 }],
])("a key that is listed %s signs nothing", async (_, key) => {
  const world = await startMemoryWorld();
  const keys = { format: 1 as const, ledger: "new", keys: [{ id: signer.id, ...key }] };
  const { ledger, draft } = unbornLedger(world.ports(), keys, null);
  const commits = world.git.commits.size;

  await expect(writeLedgerCommit(world.ports(), ledger, draft)).rejects.toThrow(
    `policies/ledger-keys.json on the default branch does not let the key ${signer.id} sign entry 1.`,
  );
  expect([world.git.commits.size, await ledger.records()]).toEqual([commits, []]);
});

test("a commit's message says what it holds, names its run, and counts on from the last", async () => {
  const world = await startMemoryWorld();
  await world.land({ "changes/broken.json": "{" });
  for (let index = 0; index < 51; index++) world.forge.push("admin", { "notes.txt": String(index) });
  await world.apply();
  const messages = world.git.firstParents(world.git.tip(LEDGER)).map(({ message }) => message);

  expect(messages.map((text) => text.replace(/[\da-f-]{36}\n/, "ID\n").replace(/ [\da-f]{64} .*\n$/, ""))).toEqual([
    "Entry 1: genesis\n\nFlagwright-Run: ID\nFlagwright-Seal: in-memory 1 1 1",
    "Entry 2: rejected\n\nFlagwright-Run: ID\nFlagwright-Seal: in-memory 1 2 2",
    "Move the cursors\n\nFlagwright-Run: ID\nFlagwright-Seal: in-memory 1 3 2",
  ]);
});

test("a spare key does not sign on top of the key in use", async () => {
  const world = await startMemoryWorld();
  const { git } = world;
  const [spare, tip, KEYS] = [signerFrom(generateKey()), git.tip(LEDGER), "policies/ledger-keys.json"];
  world.forge.push("admin", { [KEYS]: JSON.stringify(withSpare(JSON.parse(git.text(git.tip(), KEYS)!), spare)) });
  world.merge(world.open(create("pay")));

  expect((await world.apply({ signer: async () => spare })).errors).toEqual([
    `The ledger's tip is signed by the key ${signer.id}, and this run has ${spare.id}. Set FLAGWRIGHT_LEDGER_KEY to the key in use, or see flagwright recover --help.`,
  ]);
  expect(git.tip(LEDGER)).toBe(tip);
});
