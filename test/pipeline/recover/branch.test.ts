import { describe, expect, test } from "vitest";
import { startLaunchDarkly } from "../../support/launchdarkly/server.ts";
import { rollOut, turn } from "../../support/envelopes.ts";
import { codesOf, FORGES } from "../../support/world.ts";
import { startProviderWorld } from "../providers/world.ts";
import { LEDGER, onCall, startWithKillSwitch } from "./incident.ts";

describe.each(FORGES)("on %s", (forge) => {
  test.each(["deleted", "rewound"])("a %s ledger comes back whole from what the clone has seen", async (fate) => {
    await using world = await startWithKillSwitch(forge);
    const { recover, startApplication, expectNextKill } = onCall(world);
    const early = await world.ledgerTip();
    await world.land(rollOut("express_pay", 5, 25));
    await world.get("express_pay");
    const [last, entries, application] = [await world.ledgerTip(), await world.entries(), await startApplication()];
    await world.origin("update-ref", ...(fate === "deleted" ? ["-d", LEDGER] : [LEDGER, early]));

    expect(await recover()).toMatchObject({ exit: 0, status: "recovered", results: [], losses: [] });
    expect(await world.entries()).toMatchObject([
      ...entries,
      {
        type: "recovery",
        from_commit: last,
        replaced_tip: fate === "deleted" ? null : early,
        reason: "A made-up incident",
        lost: [],
      },
    ]);
    expect(await world.apply()).toMatchObject({ exit: 0, results: [] });
    expect(await world.get("express_pay")).toMatchObject({ percentage: 25, revision: "2" });
    await expectNextKill(application);
    expect(application.config.version.epoch).toBeGreaterThan(1);
  });

  test("from an old copy, later changes are rebuilt in the same commit, so a kill is never lifted", async () => {
    await using world = await startWithKillSwitch(forge);
    const { recover, forget, startApplication, expectNextKill } = onCall(world);
    const early = await world.ledgerTip();
    await world.land(rollOut("express_pay", 5, 25));
    const kill = await world.land(turn("refunds", false));
    const application = await startApplication();
    await world.origin("update-ref", LEDGER, early);
    await forget();

    // Only GitHub has comments to show that something is missing.
    if (forge === "github") await recover();
    expect(await world.ledgerTip()).toBe(early);
    const recovered = await recover("--accept-loss");
    expect(recovered.results).toMatchObject([{ status: "applied" }, { status: "applied" }]);
    expect(recovered.entry.lost.at(-1)).toEqual(forge === "github" ? { seq: kill.seq, hash: kill.hash } : undefined);
    expect(await world.origin("rev-parse", `${LEDGER}^`)).toBe(early);
    expect(await application.refresh()).toMatchObject({ failure: null, version: { epoch: recovered.entry.epoch } });
    expect(application.config.controls.refunds.killed).toBe(true);

    expect(await world.apply()).toMatchObject({ exit: 0, results: [] });
    expect(await world.get("express_pay")).toMatchObject({ percentage: 25, revision: "2" });
    await world.land(turn("refunds", true, "2"));
    await expectNextKill(application);
    expect(await recover()).toMatchObject({ exit: 0, losses: [] });
  });
});

test("a recovery that would lift a kill is refused until the loss is accepted", async () => {
  await using world = await startWithKillSwitch("git");
  const { recover, forget } = onCall(world);
  const early = await world.ledgerTip();
  const kill = await world.land(turn("refunds", false));
  await world.origin("update-ref", LEDGER, early);
  await forget();
  world.advance("2d");

  const losses = [expect.stringContaining(`${kill.path} may have switched something off`)];
  expect(await recover()).toMatchObject({ exit: 1, status: "refused", losses, results: [{ status: "needs_review" }] });
  expect(await recover("--dry-run", "--accept-loss")).toMatchObject({ exit: 0, status: "planned", losses });
  expect((await world.run("recover --reason x")).stdout).toContain("--accept-loss");
  expect(await world.ledgerTip()).toBe(early);
  expect(await recover("--accept-loss")).toMatchObject({ exit: 0, status: "recovered" });
});

test("with no copy left, the ledger starts again under its own id, also after an earlier recovery", async () => {
  await using world = await startWithKillSwitch("git");
  const { recover, forget, startApplication, expectNextKill } = onCall(world);
  await recover();
  await world.land(rollOut("express_pay", 5, 25));
  const application = await startApplication();
  await world.origin("update-ref", "-d", LEDGER);
  await forget();
  world.advance("1m");

  expect(await world.apply()).toMatchObject({ exit: 2, error: expect.stringContaining("flagwright recover") });
  expect(await recover()).toMatchObject({ exit: 1, losses: [expect.stringContaining("No signed copy")] });
  expect(await recover("--accept-loss")).toMatchObject({ exit: 0, entry: { seq: 2, from_commit: null } });
  expect(await world.get("express_pay")).toMatchObject({ percentage: 25, revision: "2" });
  await expectNextKill(application);
});

test("a commit that only the server still has is fetched by its id, and a fork stays in history", async () => {
  await using world = await startWithKillSwitch("github");
  const { recover, startApplication, expectNextKill } = onCall(world);
  const early = await world.ledgerTip();
  await world.land(rollOut("express_pay", 5, 25));
  await world.land(rollOut("express_pay", 25, 30, "2"));
  const [last, application] = [await world.ledgerTip(), await startApplication()];
  await world.origin("update-ref", LEDGER, early);
  world.advance("1m");
  await world.apply();
  const fork = await world.ledgerTip();
  expect(codesOf(await world.json("audit verify"))).toContain("tail-cut");

  expect(await recover("--from", last, "--accept-loss")).toMatchObject({ exit: 0, results: [] });
  expect(await world.origin("rev-parse", `${LEDGER}^1`, `${LEDGER}^2`)).toBe(`${last}\n${fork}`);
  await expectNextKill(application);
});

test("an outside write whose entry was lost is not sent again, and one that was only pending still is", async () => {
  await using world = await startProviderWorld(startLaunchDarkly);
  const { recover, forget } = onCall(world);
  const [written, waiting] = [await world.seed(), await world.seed()];
  const early = await world.ledgerTip();
  const lost = await world.change(written, "--percentage", "20");
  await world.merge(await world.propose(waiting, "--percentage", "30"));
  await world.origin("update-ref", LEDGER, early);
  await forget();
  world.server.requests.splice(0);

  expect((await recover()).results).toMatchObject([
    {
      request_id: lost.request_id,
      status: "needs_review",
      findings: [{ code: "result-lost" }],
      observed: { percentage: 20 },
    },
  ]);
  expect(world.server.writes()).toEqual([]);
  expect(await world.apply()).toMatchObject({
    exit: 0,
    results: [{ status: "applied", observed: { percentage: 30 } }],
  });
  expect(world.server.writes()).toMatchObject([{ path: expect.stringContaining(waiting) }]);
  expect(await world.json("audit verify")).toMatchObject({ ok: true });
});

test("an outside kill switch is read again, so that a kill made by hand is not lifted", async () => {
  await using world = await startProviderWorld(startLaunchDarkly);
  const { recover } = onCall(world);
  const name = await world.seed({ percentage: 100 });
  await world.change(name, "--kind", "operational", "--binding", "kill_switch");
  await world.server.editByHand(name, { enabled: false });

  const blind = await world.json("recover --reason x", { env: { FLAGWRIGHT_READ_TOKEN: "" } });
  expect(blind).toMatchObject({ exit: 1, losses: [expect.stringContaining("FLAGWRIGHT_READ_TOKEN")] });
  expect(await recover()).toMatchObject({ exit: 0 });
  expect(await world.control(name)).toMatchObject({ killed: true });
});

test("a kill that overtook an earlier merge does so again when both are rebuilt", async () => {
  await using world = await startWithKillSwitch("git");
  const { recover, forget } = onCall(world);
  const early = await world.ledgerTip();
  await world.merge(await world.open(rollOut("express_pay", 5, 25)));
  await world.land(turn("express_pay", false));
  await world.origin("update-ref", LEDGER, early);
  await forget();

  expect((await recover("--accept-loss")).results).toMatchObject([{ status: "applied" }, { status: "stale" }]);
  expect(await world.get("express_pay")).toMatchObject({ value: false, percentage: 5 });
});
