import { readFile, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { signerFrom } from "../../../src/domain/ledger/keys.ts";
import { publishedText } from "../../../src/domain/ledger/publish.ts";
import { sealTrailer } from "../../../src/domain/ledger/seal.ts";
import { rollOut, turn } from "../../support/envelopes.ts";
import { commitToLedger } from "../../support/ledger-branch.ts";
import { FORGES, type World } from "../../support/world.ts";
import { LEDGER, onCall, startWithKillSwitch } from "./incident.ts";

const PUBLISHED = "published/storefront/production/flags.json";

/** What anyone who has the key can push: a sound signature on flags that nobody approved, in a far later epoch. */
async function signWithLeakedKey(world: World, seq: number) {
  const signer = signerFrom(world.ledgerKey);
  const { config } = JSON.parse(await world.ledgerFile(PUBLISHED));
  const head = JSON.parse(await world.ledgerFile("ledger.json"));
  const epoch = 90_000_000_000;
  config.flags.express_pay.percentage = 100;
  const files = { [PUBLISHED]: publishedText({ ...config, version: { epoch, seq } }, signer) };
  const seal = { ledger: head.ledger, epoch, serial: 999, seq, hash: head.hash };
  return commitToLedger(world, files, (commit) => `Entry\n\n${sealTrailer(seal, commit, signer)}`);
}

describe.each(FORGES)("on %s", (forge) => {
  /** With plain git the key is in its file. On GitHub it is the secret that the printed command sets. */
  const secret = (key: string) => (forge === "github" ? { FLAGWRIGHT_LEDGER_KEY: key } : {});

  test("a spare takes over from a key that is rotated out or lost, with no restart", async () => {
    await using world = await startWithKillSwitch(forge);
    const { addSpare, recover, mergeKeys, listed, startApplication, expectNextKill } = onCall(world);
    const spare = await addSpare();
    const [entries, application] = [await world.entries(), await startApplication()];
    await rm(join(world.dir, ".git/flagwright/ledger-key"));

    const { exit, next } = await recover("--key", spare.key_file);
    expect([exit, next.length]).toEqual([0, forge === "github" ? 2 : 1]);
    expect(await world.entries()).toMatchObject([...entries, { type: "recovery", key_id: spare.key_id }]);
    const { keys } = JSON.parse(await listed());
    expect(keys.map(({ until_seq }) => until_seq)).toEqual([entries.length, undefined]);
    await mergeKeys();
    await expectNextKill(application, secret(spare.key));
    expect((await startApplication()).config.controls.refunds.killed).toBe(true);
  });

  test("what a leaked key signed is set aside, and after its retirement it cannot sign the tip", async () => {
    await using world = await startWithKillSwitch(forge);
    const { addSpare, recover, mergeKeys, startApplication, expectNextKill } = onCall(world);
    const spare = await addSpare();
    const [trusted, application] = [await world.ledgerTip(), await startApplication()];
    const forged = await signWithLeakedKey(world, 3);
    await application.refresh();
    expect(application.config.flags.express_pay.percentage).toBe(100);

    expect(await recover("--key", spare.key_file, "--from", trusted)).toMatchObject({ exit: 0 });
    expect(await world.origin("rev-parse", `${LEDGER}^2`)).toBe(forged);
    await application.refresh();
    expect(application.config.flags.express_pay.percentage).toBe(5);

    const again = await signWithLeakedKey(world, 3);
    await world.merge(await world.open(rollOut("express_pay", 5, 10)));
    expect(await world.apply(secret(spare.key))).toMatchObject({ exit: 2, results: [{ status: "pending" }] });
    expect(await world.ledgerTip()).toBe(again);
    await mergeKeys();
    expect(await world.apply(secret(spare.key))).toMatchObject({
      alarms: [expect.stringContaining(again.slice(0, 12))],
      results: [{ status: "applied" }],
    });
    await expectNextKill(application, secret(spare.key));
  });
});

test("without a spare, an application gets the next kill once it has the new list of keys", async () => {
  await using world = await startWithKillSwitch("git");
  const { addSpare, recover, startApplication, expectNextKill } = onCall(world);
  const outdated = await startApplication();
  await recover("--key", (await addSpare()).key_file);

  expect((await outdated.refresh()).failure).toContain("ledger-keys.json");
  await expectNextKill(await startApplication());
});

test("only the key that signed the tip goes on signing, so a job with the other one writes nothing", async () => {
  await using world = await startWithKillSwitch("git");
  const { addSpare, recover } = onCall(world);
  const spare = await addSpare();
  const refused = async (key: string) => {
    const tip = await world.ledgerTip();
    const { exit, errors } = await world.apply({ FLAGWRIGHT_LEDGER_KEY: key });
    expect([exit, errors, await world.ledgerTip()]).toEqual([2, [expect.stringContaining("key in use")], tip]);
  };
  await world.merge(await world.open(rollOut("express_pay", 5, 10)));
  await refused(spare.key);
  await recover("--key", spare.key_file);
  await world.merge(await world.open(turn("refunds", false)));
  await refused(world.ledgerKey);
});

test("a private key reaches no work tree, output or record", async () => {
  await using world = await startWithKillSwitch("git");
  const added = await world.run("recover --add-key");
  const file = /\S+ledger-key-\w+/.exec(added.stdout)![0].replace("`", "");
  const key = (await readFile(file, "utf8")).trim();
  await onCall(world).mergeKeys();
  const mistaken = await world.run(["recover", "--reason", "x", "--key", key]);
  const taken = await world.run(["recover", "--reason", `Now ${key}`, "--key", file]);

  expect([mistaken.exit, taken.exit, (await stat(file)).mode & 0o777]).toEqual([2, 0, 0o600]);
  expect(await world.git("status", "--porcelain", "--", ".", ":!.github")).toBe(" M policies/ledger-keys.json");
  const everything = [added, mistaken, taken, await world.git("log", "--all", "--patch"), await world.git("diff")];
  expect(JSON.stringify(everything)).not.toContain(key);
});

test("recover refuses an unmerged key, an unsigned commit and a missing reason", async () => {
  await using world = await startWithKillSwitch("git");
  const { recover } = onCall(world);
  const tip = await world.ledgerTip();
  const { key_file } = await world.json("recover --add-key");

  expect((await recover("--key", key_file)).error).toContain("not yet in policies/ledger-keys.json on main");
  expect((await recover("--from", "main")).error).toContain("not a ledger commit");
  expect((await recover("--from", "nowhere")).error).toContain("no commit nowhere");
  expect((await world.json("recover")).error).toContain("--reason");
  expect(await world.ledgerTip()).toBe(tip);
});
