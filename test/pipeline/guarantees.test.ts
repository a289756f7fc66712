import { describe, expect, test } from "vitest";
import { envelope, filesOf, pathOf, rollOut, turn } from "../support/envelopes.ts";
import { AGENT, codesOf, FORGES, startWorld } from "../support/world.ts";

describe.each(FORGES)("on %s", (forge) => {
  const start = (more = {}) => startWorld({ forge, flags: { express_pay: {} }, ...more });
  const UNTOUCHED = { value: true, percentage: 5, revision: "1" };

  test("an owner's merge is applied, read back and recorded with its four facts", async () => {
    await using world = await start();
    const change = turn("express_pay", false);
    const result = await world.land(change);

    expect(result).toMatchObject({
      request_id: change.request_id,
      status: "applied",
      authorization: { approver: world.id("maria"), evidence: forge, self_approved: false },
      execution: "accepted",
      observed: { value: false, revision: "2" },
    });
    expect((await world.entries()).at(-1)).toMatchObject({
      envelope: change,
      proposer: { id: world.id(AGENT), name: "agent" },
    });
    expect(await world.json(`status ${change.request_id}`)).toMatchObject({ exit: 0, ...result });
    expect(await world.json("audit verify")).toMatchObject({ exit: 0, ok: true });
  });

  test("a flag that changed after the agent read it, even there and back, is stale", async () => {
    await using world = await start();
    const pr = await world.open(rollOut("express_pay", 5, 25));
    await world.land(turn("express_pay", false));
    await world.land(turn("express_pay", true, "2"));

    expect(await world.check(pr)).toMatchObject({ exit: 1, findings: [{ code: "stale", line: 11 }] });
    await world.merge(pr);
    expect(await world.apply()).toMatchObject({
      exit: 1,
      results: [
        { status: "stale", execution: "not_attempted", observed: { value: true, percentage: 5, revision: "3" } },
      ],
    });
    expect(await world.get("express_pay")).toMatchObject({ percentage: 5, revision: "3" });
  });

  test("a request that is sent again gets its first result, and one write", async () => {
    await using world = await start();
    const change = turn("express_pay", false);
    const first = await world.land(change);
    await world.land(turn("express_pay", true, "2"));

    const reordered = Object.fromEntries(Object.entries(change).reverse());
    const again = await world.land({ "changes/again.json": JSON.stringify(reordered) });
    expect(again).toMatchObject({ status: "applied", repeat: true, seq: first.seq, observed: first.observed });
    expect(await world.get("express_pay")).toMatchObject({ value: true, revision: "3" });
    expect((await world.entries()).at(-1)).toMatchObject({ type: "repeat", first_seq: first.seq });
  });

  test("an id that is used again with other content is rejected, and keeps its first result", async () => {
    await using world = await start();
    const change = turn("express_pay", false);
    await world.land(change);

    const other = turn("express_pay", true, "2", { request_id: change.request_id });
    const result = await world.land({ "changes/other.json": JSON.stringify(other) });
    expect([result.status, codesOf(result)]).toEqual(["rejected", ["request-id-used"]]);
    expect(await world.json(`status ${change.request_id}`)).toMatchObject({ status: "applied" });
    expect(await world.get("express_pay")).toMatchObject({ value: false, revision: "2" });
  });

  test("a rollback stops when someone edited the flag after the agent", async () => {
    await using world = await start({ owners: ["maria", "tom"] });
    const change = rollOut("express_pay", 5, 25);
    await world.land(change);
    const rollback = await world.json(`rollback ${change.request_id} --pr`);
    await world.land(rollOut("express_pay", 25, 10, "2"), { proposer: "tom" });

    expect(await world.accept(rollback)).toMatchObject({
      status: "needs_review",
      observed: { percentage: 10, revision: "3" },
    });
    expect(await world.get("express_pay")).toMatchObject({ percentage: 10, revision: "3" });
    expect(await world.json(`rollback ${change.request_id} --pr`)).toMatchObject({
      exit: 1,
      status: "refused",
      branch: null,
    });
  });

  test("a session that is revoked between merge and apply is rejected", async () => {
    await using world = await start();
    await world.merge(await world.open(turn("express_pay", false)));
    await world.editPolicy((policy) => (policy.revoked.sessions = ["run-1"]));

    const [result] = (await world.apply()).results;
    expect([result.status, codesOf(result)]).toEqual(["rejected", ["revoked"]]);
    expect(await world.get("express_pay")).toMatchObject(UNTOUCHED);
  });

  test.each([
    ["a non-owner", { by: "sam" }, "not an owner"],
    ["a bot", { by: "merge-bot[bot]" }, "a bot cannot approve"],
    ["the proposer, though an owner", { by: "tom", proposer: "tom" }, "cannot approve their own"],
  ])("a merge by %s is rejected", async (_, who, why) => {
    await using world = await start({ owners: ["maria", "tom"] });
    const result = await world.land(turn("express_pay", false), who);

    expect(result).toMatchObject({
      status: "rejected",
      authorization: null,
      findings: [{ code: "not-approved", message: expect.stringContaining(why) }],
    });
    expect(await world.get("express_pay")).toMatchObject(UNTOUCHED);
  });

  test("an envelope that is pushed directly is rejected, even from an owner", async () => {
    await using world = await start();
    await world.push(turn("express_pay", false), { by: "maria" });

    const [result] = (await world.apply()).results;
    expect([result.status, codesOf(result)]).toEqual(["rejected", ["direct-push"]]);
    expect(await world.get("express_pay")).toMatchObject(UNTOUCHED);
  });

  test("a pull request never judges itself", async () => {
    await using world = await start();
    const owners = {
      [forge === "git" ? "CODEOWNERS" : ".github/CODEOWNERS"]: `* ${forge === "git" ? "" : "@"}${world.id("sam")}\n`,
    };
    const result = await world.land([turn("express_pay", false), owners], { by: "sam" });

    expect([result.status, codesOf(result)]).toEqual(["rejected", ["touches-guarded", "not-approved"]]);
    expect(await world.get("express_pay")).toMatchObject(UNTOUCHED);
  });

  test("an envelope's owners are those of its canonical path, wherever it sits", async () => {
    await using world = await start();
    const at = forge === "git" ? "" : "@";
    await world.push({
      [forge === "git" ? "CODEOWNERS" : ".github/CODEOWNERS"]:
        `* ${at}${world.id("maria")}\n/changes/sam/ ${at}${world.id("sam")}\n`,
    });
    const result = await world.land(
      { "changes/sam/off.json": JSON.stringify(turn("express_pay", false)) },
      { by: "sam" },
    );

    expect([result.status, codesOf(result)]).toEqual(["rejected", ["not-approved"]]);
    expect(await world.get("express_pay")).toMatchObject(UNTOUCHED);
  });

  test("a merged envelope is never edited, and deleting it undoes nothing", async () => {
    await using world = await start();
    const change = rollOut("express_pay", 5, 25);
    await world.land(change);

    const edited = await world.land({ [pathOf(change)]: JSON.stringify(rollOut("express_pay", 25, 100, "2")) });
    expect([edited.status, codesOf(edited)]).toEqual(["rejected", ["envelope-edited"]]);
    expect(await world.landAll({ [pathOf(change)]: null })).toEqual([]);
    expect(await world.get("express_pay")).toMatchObject({ percentage: 25, revision: "2" });
  });

  test("an envelope that is deleted before its attempt is withdrawn, and its id is not used up", async () => {
    await using world = await start();
    const change = turn("express_pay", false);
    await world.merge(await world.open(change));
    await world.merge(await world.open({ [pathOf(change)]: null }));

    expect((await world.apply()).results).toMatchObject([{ status: "withdrawn", final: false }]);
    expect(await world.get("express_pay")).toMatchObject(UNTOUCHED);
    expect(await world.land(change)).toMatchObject({ status: "applied" });
  });

  test("a bad envelope gets its entry, and stops no other pull request's", async () => {
    await using world = await start();
    await world.merge(await world.open({ "changes/ffchg_broken.json": '{ "request_id": ' }));
    await world.merge(
      await world.open(
        filesOf(
          envelope("set_rollout_percentage", "express_pay", { percentage: 5, revision: "1" }, { percentage: 10 }),
        ),
      ),
    );

    expect((await world.apply()).results).toMatchObject([
      { status: "rejected", request_id: null },
      { status: "applied" },
    ]);
    expect(await world.json("status ffchg_broken")).toMatchObject({
      exit: 1,
      status: "rejected",
      findings: [{ code: "invalid-json" }],
    });
    expect(await world.apply()).toMatchObject({ exit: 0, results: [] });
  });
});
