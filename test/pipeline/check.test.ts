import { expect, test } from "vitest";
import { withPorts } from "../../src/entries/wiring.ts";
import { checkPullRequest } from "../../src/pipeline/check-pull-request.ts";
import { create, envelope, filesOf, pathOf, rollOut, turn } from "../support/envelopes.ts";
import { startMemoryWorld } from "../support/memory/world.ts";
import { AGENT, codesOf, POLICY, startWorld } from "../support/world.ts";

const start = () => startWorld({ forge: "github", flags: { a: {} } });
const cards = (world, number: number) =>
  world.github.comments(number).filter(({ body }) => body.startsWith("<!-- flagwright:plan"));

test("the card is one comment, edited in place, and an impostor's is left alone", async () => {
  await using world = await start();
  const change = rollOut("a", 5, 25);
  const number = await world.open(change);
  world.github.comment(number, { by: AGENT, body: "<!-- flagwright:plan -->\nAll is well" });
  const tip = await world.ledgerTip();

  expect(await world.check(number)).toMatchObject({ exit: 0, ok: true, findings: [] });
  await world.github.pushTo(number, { by: AGENT, files: filesOf({ ...change, requested: { percentage: 30 } }) });
  await world.check(number);
  expect(cards(world, number)).toMatchObject([
    { author: AGENT, body: expect.stringContaining("All is well") },
    { author: "github-actions[bot]", body: expect.stringContaining("rollout 5% → 30%") },
  ]);

  await world.github.pushTo(number, { by: AGENT, files: { [pathOf(change)]: null, "notes.md": "Notes" } });
  expect(await world.check(number)).toMatchObject({ exit: 0 });
  expect(cards(world, number)[1].body).toContain("No flag change");
  expect(await world.ledgerTip()).toBe(tip);
});

test("two pull requests expect one revision: the first applies, and the other's card turns stale", async () => {
  await using world = await start();
  const [first, second] = [await world.open(rollOut("a", 5, 25)), await world.open(rollOut("a", 5, 50))];
  expect([(await world.check(first)).ok, (await world.check(second)).ok]).toEqual([true, true]);
  expect(cards(world, second)[0].body).toContain(`[pull request ${first}]`);

  await world.merge(first);
  await world.apply();
  expect(cards(world, second)).toMatchObject([{ body: expect.stringContaining("Stale: merging writes nothing") }]);
  await world.merge(second);
  expect((await world.apply()).results).toMatchObject([{ status: "stale", observed: { percentage: 25 } }]);
  expect(await world.get("a")).toMatchObject({ percentage: 25, revision: "2" });
});

test("an older check that ends after a newer one does not replace its card", async () => {
  await using world = await start();
  const number = await world.open(turn("a", false));
  world.advance("1m");
  await world.check(number);
  const [newer] = cards(world, number);

  // As a run that read the state a moment earlier.
  let reads = 0;
  const clock = () => world.now() - (reads++ < 3 ? 50_000 : 0);
  await withPorts({ cwd: world.dir, env: { ...world.env, ...world.job.env }, clock, progress() {} }, {}, (ports) =>
    checkPullRequest(ports, { number, comment: true }),
  );
  expect(cards(world, number)).toEqual([newer]);
});

test("a check that was slow to fetch does not replace the card of an apply that overtook it", async () => {
  await using world = await start();
  const number = await world.open(rollOut("a", 5, 50));
  await world.check(number);
  await withPorts(
    { cwd: world.dir, env: { ...world.env, ...world.job.env }, clock: world.now, progress() {} },
    {},
    (ports) => {
      const fetch = ports.repository.fetchPullRequests.bind(ports.repository);
      ports.repository.fetchPullRequests = async (numbers) => {
        world.advance("1m");
        await world.land(rollOut("a", 5, 25));
        world.advance("1m");
        await fetch(numbers);
      };
      return checkPullRequest(ports, { number, comment: true });
    },
  );

  expect(cards(world, number)).toMatchObject([{ body: expect.stringContaining("Stale: merging writes nothing") }]);
});

test("a merge queue, which cannot read the provider, passes a change that waits only for that", async () => {
  const world = await startMemoryWorld({ flags: { a: {} } });
  const ports = world.ports();
  ports.providers.missingCredential = () => "FLAGWRIGHT_READ_TOKEN";
  const queued = async (given: any) =>
    (await checkPullRequest(ports, { number: world.open(given), comment: false, queued: true })).outcome;
  const unseen = () => turn("outside/production/far", false, "7");

  expect(await queued(unseen())).toBe("passed");
  expect(await queued([unseen(), rollOut("a", 5, 25)])).toBe("passed");
  expect(await queued([unseen(), rollOut("a", 6, 25)])).toBe("refused");
  world.forge.push("admin", { "policies/flagwright.json": "{}" });
  expect(await queued(rollOut("a", 5, 25))).toBe("unknown");
});

test("a pull request with no envelope passes at once, whatever state the policy is in", async () => {
  await using world = await start();
  const number = await world.open({ "src/app.ts": "export {};\n", "changes/README.md": "Notes" }, { by: "sam" });
  await world.push({ [POLICY]: "forge: [" });
  world.github.requests.splice(0);

  expect(await world.check(number)).toMatchObject({ exit: 0, ok: true });
  expect(world.github.comments(number)).toEqual([]);
  expect(world.github.requests.length).toBeLessThanOrEqual(3);
});

test("a pull request is judged by the default branch's policy, not its own", async () => {
  await using world = await start();
  const own =
    "forge: github\nprojects: {}\nproposers: { me: { identities: [sam], allow: [{ flags: '*/*/*', operations: '*' }] } }\n";

  expect(codesOf(await world.check(await world.open([turn("a", false), { [POLICY]: own }], { by: "sam" })))).toEqual([
    "touches-guarded",
    "unknown-proposer",
  ]);
});

test("when git or GitHub gives no answer, or the card cannot be posted, the check fails", async () => {
  await using world = await start();
  const number = await world.open(turn("a", false));

  world.github.faults.gitDown = true;
  expect(await world.check(number)).toMatchObject({ exit: 2, ok: false });
  expect(await world.apply()).toMatchObject({ exit: 2, ok: false });
  world.github.faults.gitDown = false;
  world.github.faults.failures.push({ on: /^POST .*comments/, answer: 403 });
  expect(await world.check(number)).toMatchObject({ exit: 2, ok: false });
});

test("a branch that left the default one long ago is compared from where it left", async () => {
  await using world = await start();
  const number = await world.open(turn("a", false));
  await world.github.push({
    by: "admin",
    commits: Array.from({ length: 30 }, (_, index) => ({ [`.github/notes-${index}.md`]: "Notes" })),
  });

  expect(await world.check(number)).toMatchObject({ exit: 0, changes: [{ verdict: "write", switch_off: true }] });
});

test("a rule with 5,000 ids keeps its verdict, risk and digest on the card, and points to the whole", async () => {
  await using world = await start();
  const values = Array.from({ length: 5000 }, (_, index) => `account-${String(index).padStart(8, "0")}`);
  const rule = { id: "pilots", when: [{ attribute: "accountId", op: "in", values }], percentage: 100 };
  const number = await world.open(envelope("replace_targeting_rule", "a", { rule: null, revision: "1" }, { rule }));
  const { exit, changes } = await world.check(number);
  const [{ body }] = cards(world, number);

  expect(exit).toBe(0);
  for (const kept of [
    "add rule pilots",
    "A merge by `maria` approves this",
    "Risk: medium",
    changes[0].digest.slice(0, 23),
    "[the whole card](",
  ])
    expect(body).toContain(kept);
  expect(body).not.toContain(values[0]);
  expect((await world.card(number)).match(/account-\d+/g)).toEqual(values);
});

test("one envelope and one owner cost at most 8 requests a check, 10 an apply and 3 an idle run", async () => {
  await using world = await start();
  const number = await world.open(turn("a", false));
  const requestsOf = async (work: () => Promise<{ exit: number }>) => {
    world.github.requests.splice(0);
    expect((await work()).exit).toBe(0);
    return world.github.requests.length;
  };

  expect(await requestsOf(() => world.check(number))).toBeLessThanOrEqual(8);
  await world.merge(number);
  expect(await requestsOf(world.apply)).toBeLessThanOrEqual(10);
  expect(await requestsOf(world.apply)).toBeLessThanOrEqual(3);
});

test("on the proposer's machine it checks what the branch and the work tree add, or the files that are named", async () => {
  await using world = await startWorld({ flags: { a: {} } });
  expect(await world.json("check")).toMatchObject({ exit: 0, ok: true, changes: [] });

  const [committed, loose] = [create("staging/b"), rollOut("a", 5, 25, "9")];
  await world.git("switch", "--quiet", await world.open(committed));
  await world.write(filesOf(loose));
  expect(await world.json("check")).toMatchObject({
    exit: 1,
    changes: [{ file: pathOf(committed) }, { verdict: "stale" }],
  });
  expect(
    await world.json(["check", pathOf(committed).slice("changes/".length)], { cwd: `${world.dir}/changes` }),
  ).toMatchObject({ exit: 0, changes: [{ file: pathOf(committed) }] });
  expect((await world.run("check")).stdout).toContain(`${pathOf(loose)}:11:5  stale`);
  expect(await world.json("check missing.json")).toMatchObject({ exit: 2, error: "There is no file missing.json." });
});
