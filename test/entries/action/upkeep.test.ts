import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startProviderWorld } from "../../pipeline/providers/world.ts";
import { runAction } from "../../support/action.ts";
import { startLaunchDarkly } from "../../support/launchdarkly/server.ts";
import { startWorld } from "../../support/world.ts";

test("in an application's CI, expiry annotates the lines that use a flag, with a token that only reads", async () => {
  const flags = { express_pay: { expires_at: "2027-01-06" }, gift_wrap: { expires_at: "2027-01-12" }, later: {} };
  await using world = await startWorld({ forge: "github", flags });
  const app = join(world.home, "shop");
  await mkdir(join(app, "src"), { recursive: true });
  await writeFile(
    join(app, "src/pay.ts"),
    'flagValue(c, "later");\r\n\r\nflagValue(c, "express_pay");\r\nvalues.gift_wrap;',
  );
  await world.git("init", "--quiet", app);
  world.github.limitToken({ contents: "read" }, "reader[bot]");
  const expiry = (inputs = {}) =>
    runAction(world, {
      with: { command: "expiry", repository: "acme/flags", token: world.github.token("reader[bot]"), ...inputs },
      event: "pull_request",
      payload: { repository: { default_branch: "develop" } },
      env: { GITHUB_REPOSITORY: "acme/shop", GITHUB_WORKSPACE: app },
    });
  world.advance("3d");

  const overdue = await expiry();
  expect(overdue).toMatchObject({ exit: 1, outcome: "refused" });
  expect(overdue.commands.filter(({ file }) => file)).toMatchObject([
    {
      command: "error",
      file: "src/pay.ts",
      line: "3",
      message: expect.stringMatching(/@acme\/payments.*flagwright propose/),
    },
    { command: "warning", file: "src/pay.ts", line: "4", title: "expiring" },
  ]);
  expect(overdue.summary).toContain("src/pay.ts:3");
  expect(await expiry({ flags: "storefront/*/gift_* storefront/*/later" })).toMatchObject({
    exit: 0,
    outcome: "passed",
  });
  expect(world.github.issues()).toEqual([]);

  world.github.setPermission("reader[bot]", "none");
  expect(await expiry()).toMatchObject({ exit: 1, outcome: "unknown" });
});

test("only apply uses the write credential, even when a workflow hands it to every step", async () => {
  await using world: any = await startProviderWorld(startLaunchDarkly, { forge: "github" });
  const { server, ledgerKey } = world;
  const name = await world.seed();
  const { number } = (await world.propose(name, "--percentage", "20")).pull_request;
  const env = { FLAGWRIGHT_READ_TOKEN: server.tokens.read, FLAGWRIGHT_WRITE_TOKEN: server.tokens.write };
  const run = (command: string, event: string) =>
    runAction(world, { with: { command, "ledger-key": ledgerKey, "pull-request": `${number}` }, event, env });
  const tokensUsed = () => new Set(server.requests.splice(0).map(({ token }) => token));
  const ledger = await world.ledgerTip();

  const checked = await run("check", "workflow_dispatch");
  expect(checked).toMatchObject({ exit: 0 });
  expect(checked.commands.map(({ command, message }) => `${command} ${message}`)).toEqual([
    expect.stringContaining("warning check does not use FLAGWRIGHT_WRITE_TOKEN"),
    expect.stringContaining("warning check does not use FLAGWRIGHT_LEDGER_KEY"),
  ]);
  expect(tokensUsed()).toEqual(new Set(["read"]));
  expect(await world.ledgerTip()).toBe(ledger);

  await world.merge(number);
  // A merge wakes one run for the push and another for the closed pull request.
  const both = await Promise.all([run("apply", "push"), run("apply", "pull_request_target")]);
  expect(both.map(({ outcome }) => outcome)).toEqual(["passed", "passed"]);
  expect(server.requests.filter(({ method }) => method !== "GET")).toMatchObject([{ token: "write" }]);
  expect(world.github.comments(number)).toHaveLength(2);

  await server.editByHand(name, { enabled: false });
  tokensUsed();
  expect(await run("drift", "schedule")).toMatchObject({ outcome: "refused", summary: expect.stringContaining(name) });
  expect(tokensUsed()).toEqual(new Set(["read"]));
  expect(world.github.issues()).toMatchObject([{ state: "open", body: expect.stringContaining(name) }]);
});
