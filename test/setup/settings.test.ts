import { expect, test } from "vitest";
import { startAdoption } from "../support/adoption.ts";
import { create, filesOf, turn } from "../support/envelopes.ts";
import { AGENT } from "../support/world.ts";

const KEY_FILE = ".git/flagwright/ledger-key";
const namesOf = (items: { name: string }[]) => items.map(({ name }) => name);
const open = () => ({ policy: null, branches: [], secrets: {} });

test("an admin's init makes every setting once, and no private key reaches the work tree, a log or the wire", async () => {
  await using team = await startAdoption();
  const { settings, github } = team;
  settings.private = false;
  github.faults.pageSize = 1;
  const first = await team.run("init --yes --agent bot");
  expect(namesOf(settings.rulesets)).toEqual(["Flagwright: ledger history", "Flagwright: ledger writers"]);
  expect(first.stdout).toMatch(/git push origin main\n.*git push origin flagwright\/ledger[^]*flagwright init --yes/);
  await team.publish();
  const second = await team.run("init --yes");

  const onlyMain = [{ name: "main", type: "branch" }];
  const key = (await team.read(KEY_FILE)).trim();
  expect(settings.environments).toEqual({
    "flagwright-read": { policy: expect.anything(), branches: onlyMain, secrets: {} },
    "flagwright-write": {
      policy: { protected_branches: false, custom_branch_policies: true },
      branches: onlyMain,
      secrets: {
        FLAGWRIGHT_LEDGER_KEY: key,
        FLAGWRIGHT_LEDGER_DEPLOY_KEY: expect.stringContaining("OPENSSH PRIVATE KEY"),
      },
    },
  });
  expect(settings).toMatchObject({
    deployKeys: [{ read_only: false }],
    workflowToken: { default_workflow_permissions: "read", can_approve_pull_request_reviews: true },
    eventPolicies: [{ conditions: { workflow_path: { include: [".github/workflows/flagwright.yml"] } } }],
  });
  expect(settings.rulesetsOn("main")).toMatchObject([{ bypass_actors: [{ bypass_mode: "pull_request" }] }]);
  await expect(team.git("push", github.remote("tom"), "+HEAD:flagwright/ledger")).rejects.toThrow("GH013");

  const deployKey = settings.environments["flagwright-write"]!.secrets["FLAGWRIGHT_LEDGER_DEPLOY_KEY"]!.split("\n")[4]!;
  const seen = JSON.stringify([first, second, await team.run("doctor --json"), github.requests]);
  for (const secret of [key, deployKey]) {
    expect(seen).not.toContain(secret);
    await expect(team.git("grep", "--untracked", "-lF", "-e", secret)).rejects.toMatchObject({ code: 1 });
  }

  team.writes();
  expect((await team.run("init --yes")).stdout).toContain("GitHub's settings are in place.");
  expect(team.writes()).toEqual([]);
});

test("provider and team tokens go from the environment to just the jobs that need them", async () => {
  await using team = await startAdoption({ teams: { "acme/payments": ["maria", "tom"] } });
  const words = ["--yes", "--owner", "acme/payments", "--provider", "launchdarkly", "--url", team.github.url];
  Object.assign(team.env, { FLAGWRIGHT_READ_TOKEN: "made-up-read\n", FLAGWRIGHT_TEAMS_TOKEN: "made-up-teams" });

  const { settings } = await team.init(...words);
  expect(settings.left).toMatchObject([
    {
      name: "provider write secret",
      commands: [expect.stringMatching(/^gh secret set FLAGWRIGHT_WRITE_TOKEN .* --env flagwright-write$/)],
    },
    { name: "default branch" },
  ]);
  team.env.FLAGWRIGHT_WRITE_TOKEN = "made-up-write";
  await team.json("init --yes");

  const shared = { FLAGWRIGHT_READ_TOKEN: "made-up-read", FLAGWRIGHT_TEAMS_TOKEN: "made-up-teams" };
  expect(team.settings.environments["flagwright-read"]!.secrets).toEqual(shared);
  expect(team.settings.environments["flagwright-write"]!.secrets).toMatchObject({
    ...shared,
    FLAGWRIGHT_WRITE_TOKEN: "made-up-write",
  });
});

test("no secret goes into an environment that other branches can use, and nobody's rules are replaced", async () => {
  await using team = await startAdoption();
  const { environments } = team.settings;
  const theirs = { ...open(), waitMinutes: 5 };
  environments["flagwright-write"] = structuredClone(theirs);
  const { settings } = await team.init("--yes");

  expect(environments["flagwright-write"]).toEqual(theirs);
  expect(settings.left.find(({ name }) => name === "ledger key secret")).toMatchObject({
    commands: [],
    fix: expect.stringContaining("First see to"),
  });

  environments["flagwright-write"] = open();
  team.github.faults.failures.push({ on: /POST .*deployment-branch-policies/, answer: 502, times: 1 });
  expect(await team.json("init --yes")).toMatchObject({ exit: 1, stderr: expect.stringContaining("502") });
  expect(environments["flagwright-write"]!.secrets).toEqual({});
  expect(await team.json("init --yes")).toMatchObject({ exit: 0, settings: { left: [{ name: "default branch" }] } });
});

test("where deploy keys are refused the apply job is not shut out, and a half-made key is replaced", async () => {
  await using team = await startAdoption();
  team.settings.deployKeysAllowed = false;
  const refused = await team.run("init --yes");
  expect(refused).toMatchObject({ exit: 1, stdout: expect.stringContaining("ledger-token") });
  expect(namesOf(team.settings.rulesets)).toEqual(["Flagwright: ledger history"]);

  team.settings.deployKeysAllowed = true;
  team.github.faults.failures.push({ on: /PUT .*DEPLOY_KEY/, answer: "hang_up", times: 1 });
  await team.run("init --yes");
  const [orphan] = team.settings.deployKeys;
  expect(await team.json("init --yes")).toMatchObject({
    exit: 0,
    settings: { made: ["ledger credential", "ledger writers"] },
  });
  expect(team.settings.deployKeys.map(({ key }) => key === orphan!.key)).toEqual([false]);

  // The key is removed, and storing its successor fails.
  team.settings.deployKeys = [];
  expect((await team.json("init")).settings.planned).toMatchObject([{ name: "ledger credential" }]);
  team.github.faults.failures.push({ on: /PUT .*DEPLOY_KEY/, answer: "hang_up", times: 1 });
  await team.run("init --yes");
  expect((await team.json("init --yes")).settings.made).toEqual(["ledger credential"]);
});

test("a free private repository gets what it can, and one sentence on what a writer could then do", async () => {
  await using team = await startAdoption();
  team.settings.freePlan = true;
  const { exit, stdout } = await team.run("init --yes --agent bot");

  expect(exit).toBe(0);
  expect(stdout.match(/anyone with write access[^.]*change any flag[^.]*\./g)).toHaveLength(1);
  expect(team.settings).toMatchObject({
    rulesets: [],
    deployKeys: [],
    secrets: { FLAGWRIGHT_LEDGER_KEY: expect.any(String) },
  });
  await team.publish();
  expect(Object.keys(await team.faults())).toEqual(["exit", "ledger key", "spare key", "plan"]);
});

test.each([
  ["no token", undefined],
  ["a writer's token", "tom"],
])("with %s it prints the steps and changes nothing", async (_, login) => {
  await using team = await startAdoption();
  team.env.GITHUB_TOKEN = login && team.github.token(login);
  team.settings.hostKeys = [];
  const { exit, next } = await team.init("--yes", "--owner", "maria");

  expect(exit).toBe(0);
  expect(team.writes()).toEqual([]);
  expect(next.join("\n")).toMatch(
    /environments\/flagwright-write[^]*gh secret set FLAGWRIGHT_LEDGER_KEY[^]*git push[^]*require_code_owner_review/,
  );
  // This server publishes no SSH host keys, so no deploy key is proposed. The rule that would need one must not be either.
  expect(next.join("\n")).not.toContain("ledger writers");
});

test("while Actions is down, an admin with the key applies a merged switch-off from a clone, and a writer cannot", async () => {
  await using team = await startAdoption();
  const { github } = team;
  await team.adopt();
  for (const envelope of [create("a"), turn("a", false)])
    await github.merge(await github.openPullRequest({ by: AGENT, files: filesOf(envelope) }), { by: "maria" });
  const key = { FLAGWRIGHT_LEDGER_KEY: await team.read(KEY_FILE) };
  await team.write({ [KEY_FILE]: null });
  const ledger = await github.tip("flagwright/ledger");

  const asWriter = { env: { ...key, GITHUB_TOKEN: github.token("tom") } };
  expect(await team.json("apply --repository acme/flags", asWriter)).toMatchObject({ exit: 2 });
  expect(await github.tip("flagwright/ledger")).toBe(ledger);
  expect(await team.json("apply", { env: key })).toMatchObject({ exit: 0 });
  expect(await team.json("get storefront/production/a")).toMatchObject({ value: false });
});
