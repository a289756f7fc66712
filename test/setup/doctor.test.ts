import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { projectOn } from "../pipeline/providers/world.ts";
import { startAdoption, type Adoption } from "../support/adoption.ts";
import { startLaunchDarkly } from "../support/launchdarkly/server.ts";
import { startUnleashDouble } from "../support/unleash/double.ts";
import { POLICY } from "../support/world.ts";

const WORKFLOW = ".github/workflows/flagwright.yml";
let team: Adoption;

beforeAll(async () => {
  team = await startAdoption({ teams: { "acme/payments": ["maria", "tom"] } });
  await team.adopt("--owner", "acme/payments");
  await team.write({ ".git/flagwright/ledger-key": null });
});
afterAll(() => team[Symbol.asyncDispose]());

/** What `doctor` finds after an edit of the settings or the default branch's files, which is then undone. */
async function after({
  settings,
  files = {},
  env = {},
}: {
  settings?: (settings: any) => unknown;
  files?: object;
  env?: object;
}) {
  const [saved, tip] = [structuredClone(team.settings), await team.github.tip()];
  settings?.(team.settings);
  const edited = Object.entries<any>(files).map(async ([path, edit]) => [path, edit && edit(await team.read(path))]);
  if (edited.length > 0) await team.github.push({ by: "admin", files: Object.fromEntries(await Promise.all(edited)) });
  const { "spare key": _spare, ...faults } = await team.faults(env);
  Object.assign(team.settings, saved);
  await team.github.git("update-ref", "refs/heads/main", tip!);
  return faults;
}

const says = (result: string, text: string) =>
  expect.objectContaining({ result, detail: expect.stringContaining(text) });
const failed = (text: string) => says("failed", text);
const swap = (from: string | RegExp, to: string) => (text: string) => text.replace(from, to);
const yaml = (edit: (value: any) => void) => (text: string) => {
  const value = parse(text);
  edit(value);
  return stringify(value);
};

test("what init set up is clean, but for a spare key, and checking changes nothing", async () => {
  team.writes();
  expect(await team.faults()).toEqual({ exit: 0, "spare key": says("warning", "one key") });
  expect((await team.run("doctor")).stdout).toContain("at least 248 minutes a month");
  expect(team.writes()).toEqual([]);
});

describe("each loosened setting is found, with its fix", () => {
  test("rulesets", async () => {
    const faults = await after({
      settings({ rulesets: [history, writers, main] }) {
        history.enforcement = "evaluate";
        writers.bypass_actors.push({ actor_type: "RepositoryRole", actor_id: 4, bypass_mode: "always" });
        main.rules[0].parameters.dismiss_stale_reviews_on_push = false;
      },
    });
    expect(faults).toEqual({
      exit: 1,
      "ledger history": failed("blocks forced pushes"),
      "ledger writers": failed("binds everyone below an admin"),
      "default branch": failed("dismisses it on a push"),
    });
    expect(faults["default branch"].fix).toContain("was edited");
    expect(await after({ settings: ({ rulesets }) => rulesets[2].conditions.ref_name.include.push("~ALL") })).toEqual({
      exit: 1,
      "ledger writers": failed("keeps the apply job from pushing"),
    });
  });

  test("environments, secrets and keys", async () => {
    const faults = await after({
      settings({ environments, organizationSecrets, deployKeys }) {
        environments["flagwright-write"].branches.push({ name: "main", type: "tag" });
        environments["flagwright-read"].policy = { protected_branches: true, custom_branch_policies: false };
        environments["flagwright-read"].secrets.FLAGWRIGHT_WRITE_TOKEN = "made-up";
        delete environments["flagwright-write"].secrets.FLAGWRIGHT_LEDGER_KEY;
        organizationSecrets.FLAGWRIGHT_LEDGER_KEY = "made-up";
        deployKeys.push({ id: 1, title: "docs", key: "made-up", read_only: false });
      },
    });
    expect(faults).toEqual({
      exit: 1,
      "environment flagwright-read": failed("not limited to main"),
      "environment flagwright-write": failed("tag:main"),
      "ledger key secret": failed("not in flagwright-write"),
      "exposed secrets": failed("any writer can read. FLAGWRIGHT_WRITE_TOKEN is in flagwright-read"),
      "ledger credential": says("warning", '"docs"'),
    });
    for (const { fix } of Object.values<any>(faults).slice(1)) expect(fix).toMatch(/\w/);
  });

  test("Actions and its event policy", async () => {
    const codeownersErrors = [{ path: ".github/CODEOWNERS", line: 2, kind: "Unknown owner" }];
    const changes = {
      private: false,
      workflowState: "disabled_inactivity",
      actions: { enabled: false },
      codeownersErrors,
    };
    expect(await after({ settings: (settings) => Object.assign(settings, changes) })).toEqual({
      exit: 1,
      Actions: failed("cannot run"),
      "workflow state": failed("disabled_inactivity"),
      "event policy": failed("blocks pull_request_target"),
      "CODEOWNERS on GitHub": failed("CODEOWNERS:2: Unknown owner"),
    });
    const rules = [{ type: "restrict_action_events", parameters: { allowed_events: ["push", "pull_request_target"] } }];
    const eventPolicies = [{ id: 1, name: "Strict", enforcement: "active", rules }];
    expect(await after({ settings: (settings) => Object.assign(settings, { private: false, eventPolicies }) })).toEqual(
      {
        exit: 1,
        "event policy": failed('"Strict" blocks merge_group, schedule and workflow_dispatch'),
      },
    );
  });
});

test("an edit that breaks the workflow, or hands the check job a write credential, is found", async () => {
  const edit = yaml(({ on, jobs }) => {
    on.schedule[0].cron = "*/30 * * * 1-5";
    on.push.branches = ["master"];
    jobs.check.steps[0].with.ref = "${{ github.event.pull_request.head.sha }}";
    jobs.check.steps[1].with["ledger-key"] = "${{ secrets.FLAGWRIGHT_LEDGER_KEY }}";
  });
  const faults = await after({ files: { [WORKFLOW]: edit, ".github/actions/flagwright/main.mjs": swap("\n", " \n") } });
  expect(faults).toEqual({
    exit: 1,
    workflow: failed("not run on push for main. The check job is given what only apply may have. It checks out"),
    schedule: says("warning", "2208 minutes"),
    Action: says("warning", "not as init wrote it"),
  });
});

test("a key list with no owner, a secret elsewhere, a stranger's job and a blocked checkout are found", async () => {
  const faults = await after({
    settings({ environments, actions }) {
      environments.preview = { policy: null, branches: [], secrets: { FLAGWRIGHT_WRITE_TOKEN: "made-up" } };
      actions.allowed_actions = "selected";
    },
    files: {
      ".github/CODEOWNERS": swap("/policies/", "*.yml"),
      [WORKFLOW]: yaml(({ on, jobs }) => {
        on.push = { branches: "master" };
        on.pull_request_target["branches-ignore"] = ["main"];
        jobs.notify = { environment: "flagwright-write", steps: [{ run: "true" }] };
      }),
    },
  });
  expect(faults).toEqual({
    exit: 1,
    CODEOWNERS: failed("/policies/"),
    "exposed secrets": failed("is in preview"),
    Actions: failed("cannot run"),
    workflow: failed("pull_request_target or push for main. A job that does not run Flagwright"),
  });
});

test("with an App's token for the ledger, a second App that can push is named", async () => {
  const withApps = (...ids: number[]) =>
    after({
      settings: ({ rulesets }) =>
        (rulesets[1].bypass_actors = ids.map((actor_id) => ({
          actor_type: "Integration",
          actor_id,
          bypass_mode: "always",
        }))),
      files: { [WORKFLOW]: swap(/ledger-deploy-key:.*/g, "ledger-token: ${{ steps.app.outputs.token }}") },
    });

  expect(await withApps(1)).toEqual({ exit: 0 });
  expect(await withApps(1, 2)).toEqual({ exit: 0, "ledger writers": says("warning", "Several Apps") });
});

test("a deploy key of the team's own is not replaced", async () => {
  const faults = await after({ settings: ({ deployKeys }) => (deployKeys[0].title = "ours") });

  expect(faults["ledger credential"]).toMatchObject({ result: "failed", commands: [] });
});

test("owners who cannot approve, or cannot be resolved, are found", async () => {
  const owners = (text: string) => ({ ".github/CODEOWNERS": () => text });
  const policy = yaml((value) => (value.teams["acme/payments"] = ["Maria", "ana"]));
  expect(await after({ files: { [POLICY]: policy } })).toEqual({
    exit: 1,
    "team acme/payments": failed("lets ana approve"),
  });
  expect(await after({ files: owners("/changes/ @acme/risk @nobody tom@example.com\n*.js @acme/web\n") })).toEqual({
    exit: 1,
    CODEOWNERS: failed("/policies/"),
    approvers: failed("@nobody and tom@example.com cannot approve"),
    "team owners": failed("cannot read acme/risk."),
  });
  expect(await after({ files: { ...owners("* @maria\n"), [POLICY]: swap('"release-agent[bot]"', "maria") } })).toEqual({
    exit: 1,
    approvers: failed("nobody else can approve"),
  });
});

test("what could not be checked is never shown as fine", async () => {
  const unknown = (text: string) => says("could_not_check", text);
  expect(await after({ env: { GITHUB_TOKEN: undefined } })).toEqual({
    exit: 2,
    approvers: unknown("gh auth login"),
    "GitHub's settings": unknown("gh auth login"),
  });
  expect(await after({ env: { GITHUB_TOKEN: team.github.token("tom") } })).toMatchObject({
    exit: 2,
    "default branch": unknown("who may bypass"),
    "exposed secrets": unknown("an admin's rights"),
  });
  expect(await after({ files: { [POLICY]: swap("forge: github", "forge: gitlab") } })).toEqual({
    exit: 1,
    policy: failed(`${POLICY}:3`),
    "all else": unknown("policy"),
  });
});

test.each([
  ["LaunchDarkly", startLaunchDarkly, "conditional write"],
  ["Unleash", startUnleashDouble, "event log"],
])("%s is probed, with its tokens and without", async (_, open, probe) => {
  await using server: any = await open();
  await server.createByHand("express_pay");
  const before = await server.peek("express_pay");
  const files = { [POLICY]: yaml((policy) => (policy.projects.storefront = projectOn(server))) };
  const env = { FLAGWRIGHT_READ_TOKEN: server.tokens.read, FLAGWRIGHT_WRITE_TOKEN: server.tokens.write };

  expect(await after({ files })).toMatchObject({
    [`storefront/production ${probe}`]: says("could_not_check", "is not set"),
  });
  expect(Object.keys(await after({ files, env }))).toEqual(["exit", "provider read secret", "provider write secret"]);
  expect(await after({ files, env: { ...env, FLAGWRIGHT_WRITE_TOKEN: "made-up-token" } })).toMatchObject({
    "storefront/production write credential": { result: "failed" },
  });
  expect(await server.peek("express_pay")).toEqual(before);
});

test("a LaunchDarkly that ignores the write's condition fails the dry run", async () => {
  await using server = await startLaunchDarkly({ answers: { test: "ignored" } });
  await server.createByHand("express_pay");
  const files = { [POLICY]: yaml((policy) => (policy.projects.storefront = projectOn(server))) };
  const env = { FLAGWRIGHT_READ_TOKEN: server.tokens.read, FLAGWRIGHT_WRITE_TOKEN: server.tokens.write };
  expect(await after({ files, env })).toMatchObject({
    "storefront/production conditional write": failed("wrong version"),
  });
});
