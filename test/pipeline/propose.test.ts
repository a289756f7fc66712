import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { awaitStatus, withPorts } from "../../src/entries/library.ts";
import { keyOf, rollOut, turn } from "../support/envelopes.ts";
import { AGENT, codesOf, FORGES, startWorld, type World } from "../support/world.ts";

const branchesOf = async (world: World) =>
  (await world.origin("branch", "--list", "flagwright/change/*")).match(/\S+/g) ?? [];
const OFF = `propose ${keyOf("express_pay")} --off --reason Errors`;

describe.each(FORGES)("on %s", (forge) => {
  const start = () => startWorld({ forge, flags: { express_pay: {} } });

  test("propose fills in the id, expected, the path and the launcher's session, and writes one file", async () => {
    await using world = await start();
    const { request_id, path, exit } = await world.json(OFF, { env: { FLAGWRIGHT_SESSION: "run-5" } });

    expect([exit, path]).toEqual([0, `changes/storefront/production/express_pay/${request_id}.json`]);
    expect(JSON.parse(await readFile(join(world.dir, path), "utf8"))).toMatchObject({
      request_id: expect.stringMatching(/^ffchg_[0-9A-Z]{26}$/),
      expected: { value: true, revision: "1" },
      rollback: { value: true },
      agent: { session: "run-5" },
    });
    expect(await world.json(OFF)).toMatchObject({ exit: 0, status: "already_proposed", path });
    expect(await world.git("status", "--porcelain", "-uall", "changes")).toBe(`?? ${path}`);
  });

  test("what is refused, stale or already so is not sent", async () => {
    await using world = await start();
    await world.land(turn("express_pay", false));

    expect(codesOf(await world.json(`propose ${keyOf("express_pay")} --on --reason Why --pr`))).toContain(
      "missing-required",
    );
    expect(await world.run(`${OFF} --pr --impact None --rollback-when Never --session a`)).toMatchObject({
      exit: 0,
      stdout: expect.stringContaining("already so"),
    });
    expect(await world.json(`${OFF} --pr`)).toMatchObject({ exit: 0, status: "no_change", current: { value: false } });
    expect(await world.json(`${OFF} --revision 1 --pr`)).toMatchObject({
      exit: 1,
      status: "stale",
      current: { value: false, revision: "2" },
    });
    expect((await world.run(`${OFF} --revision 1 --pr`)).stdout).toContain("decide again");
    expect(await branchesOf(world)).toEqual([]);
  });

  test("--pr leaves the work tree alone, and however often it is called there is one proposal", async () => {
    await using world = await start();
    await world.git("switch", "--quiet", "--create", "work");
    await world.write({ "staged.txt": "a", "changes/AGENTS.md": "edited" });
    await world.git("add", "staged.txt");
    const state = () => world.git("status", "--porcelain=2", "--branch");
    const before = await state();

    const twins = await Promise.all([1, 2, 3].map(() => world.json(`${OFF} --pr`)));
    const [{ request_id, pull_request, branch }] = twins;
    expect(twins.map(({ status }) => String(status)).sort()).toEqual([
      "already_proposed",
      "already_proposed",
      "proposed",
    ]);
    expect(twins).toMatchObject(Array(3).fill({ exit: 0, request_id, pull_request }));
    expect(await state()).toBe(before);
    expect(await world.origin("diff", "--name-only", "main", branch)).toContain(request_id);

    await world.git("switch", "--quiet", "--discard-changes", "main");
    await world.merge(twins[0]);
    expect(await world.json(`${OFF} --impact Others --pr`)).toMatchObject({ status: "already_proposed", request_id });
    expect(await branchesOf(world)).toEqual([branch]);
  });

  test("status --wait follows a request to its result, and a call with the same id then gets that result", async () => {
    await using world = await start();
    const proposed = await world.json(`${OFF} --id mine --pr`);
    expect(await world.json("status mine --wait --timeout 1s")).toMatchObject({
      exit: 1,
      status: "pending",
      merged: false,
    });

    const waiting = world.json("status mine --wait --timeout 50s");
    await world.accept(proposed);
    expect(await waiting).toMatchObject({ exit: 0, status: "applied", stderr: expect.stringContaining("Waiting.") });
    expect(await world.json(`${OFF} --id mine --pr`)).toMatchObject({
      exit: 0,
      status: "repeat",
      result: { status: "applied" },
    });
  });
});

describe("on GitHub", () => {
  const start = () => startWorld({ forge: "github", flags: { express_pay: {} } });

  test("a call that failed half-way, or whose reply was lost, ends with one pull request", async () => {
    await using world = await start();
    world.github.faults.failures.push(
      { on: /^POST .*\/pulls$/, answer: 403, times: 1 },
      { on: /^POST .*\/pulls$/, answer: "hang_up", afterEffect: true, times: 1 },
    );

    expect(await world.json(`${OFF} --pr`)).toMatchObject({ exit: 2 });
    const { pull_request } = await world.json(`${OFF} --pr`);
    expect(world.github.pullRequest(pull_request.number)).toMatchObject({ state: "open", user: { login: AGENT } });
    expect(await world.json(`${OFF} --pr`)).toMatchObject({ pull_request });
    expect(() => world.github.pullRequest(pull_request.number + 1)).toThrow(/./);
  });

  test("a pull request that someone edited into another change is neither claimed nor overwritten", async () => {
    await using world = await start();
    const first = await world.propose("express_pay", "--percentage", "25");
    const edit = JSON.stringify(rollOut("express_pay", 5, 10, "1", { request_id: first.request_id }));
    const head = await world.github.pushTo(first.pull_request.number, { by: "maria", files: { [first.path]: edit } });

    const second = await world.propose("express_pay", "--percentage", "25");
    expect(second.pull_request.number).not.toBe(first.pull_request.number);
    expect(await world.github.tip(first.branch)).toBe(head);
    expect(await world.propose("express_pay", "--percentage", "25")).toMatchObject({ request_id: second.request_id });
  });

  test("status --wait outlasts an outage, and ends with a closed pull request", async () => {
    await using world = await start();
    const { request_id, pull_request } = await world.json(`${OFF} --pr`);
    let stderr = "";
    const host = { cwd: world.dir, env: world.env, clock: world.now, progress: (text: string) => (stderr += text) };
    const waiting = withPorts(host, {}, (ports) => awaitStatus(ports, request_id, 50_000));
    await expect.poll(() => stderr, { timeout: 20_000 }).toContain("Waiting.");
    world.github.faults.gitDown = true;
    await expect.poll(() => stderr, { timeout: 20_000 }).toContain("git fetch failed");
    world.github.faults.gitDown = false;
    world.github.close(pull_request.number, { by: "maria" });
    await world.apply();

    expect(await waiting).toMatchObject({ status: "denied" });
    expect(await world.json(`${OFF} --pr`)).toMatchObject({ status: "proposed" });
  });
});

test("a mistyped name or time is named as that, and nothing is sent", async () => {
  await using world = await startWorld({ flags: { express_pay: {} } });
  const codes = async (name: string, wish: string) =>
    codesOf(await world.json(`propose ${keyOf(name)} ${wish} --reason Errors --pr`));

  expect(await codes("expres_pay", "--off")).toEqual(["unknown-flag"]);
  expect(await codes("prodution/express_pay", "--off")).toEqual(["unknown-environment"]);
  expect(await codes("express_pay", "--percentage 1 --rule-id nope")).toEqual(["unknown-rule"]);
  expect(await codes("express_pay", "--remove-rule nope")).toEqual(["unknown-rule"]);
  expect((await world.run("propose storefront/production/_segments/staff --archive --reason Done")).stdout).toContain(
    "A segment can only be edited",
  );
  expect(await world.run(`${OFF} --rollback-at 2020-01-01 --pr`)).toMatchObject({
    exit: 2,
    stderr: expect.stringContaining("has passed"),
  });
  expect(await branchesOf(world)).toEqual([]);
});

test("a second rollback says that there is nothing to undo", async () => {
  await using world = await startWorld({ flags: { express_pay: {} } });
  const { request_id } = await world.land(rollOut("express_pay", 5, 25));
  await world.accept(await world.json(`rollback ${request_id} --pr`));

  expect((await world.json(`rollback ${request_id} --pr`)).findings[0].fix).toContain("nothing to undo");
});
