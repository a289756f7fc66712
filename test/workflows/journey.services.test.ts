import { join } from "node:path";
import { assert, expect, test } from "vitest";
import { act, pullRequestEvent } from "../support/act.ts";
import { commandsIn, installCli, startAdoption, type Adoption } from "../support/adoption.ts";
import { create, filesOf, pathOf, rollOut, turn } from "../support/envelopes.ts";
import { startSsh } from "../support/github/ssh.ts";
import { startLaunchDarkly } from "../support/launchdarkly/server.ts";
import { connectMcp } from "../support/mcp.ts";
import { isolated } from "../support/tools.ts";
import { AGENT } from "../support/world.ts";

const FLAG = "storefront/production/express_pay";
const HOUR_MS = 3_600_000;
const open = ({ github }: Adoption, envelope: object) =>
  github.openPullRequest({ by: AGENT, files: filesOf(envelope) });
const bodies = ({ github }: Adoption, number: number) => github.comments(number).map(({ body }) => body);

/** On a failure, the message is the whole log. */
function expectJobs({ jobs, log }: Awaited<ReturnType<typeof act>>, wanted: object) {
  assert.deepEqual(jobs, wanted, log);
}

isolated(import.meta.url, () => {
  test("from an empty repository to applied: init, doctor, an MCP client, the workflows under act, a merge", async () => {
    await using team = await startAdoption();
    const { github } = team;
    await installCli(team);
    const printed = commandsIn(await team.shell(`flagwright init --yes --project storefront --agent '${AGENT}'`));
    for (const line of printed.slice(0, printed.indexOf("flagwright doctor"))) await team.shell(line);
    await team.shell("mv .git/flagwright/ledger-key* ..");
    expect(await team.faults()).toEqual({ exit: 0 });
    await using ssh = await startSsh(github, team.home);

    const cwd = join(team.home, "agent");
    await team.git("clone", "--quiet", github.remote(AGENT), cwd);
    await using mcp = await connectMcp({
      cwd,
      env: { ...team.env, GITHUB_TOKEN: github.token(AGENT) },
      nowMs: github.now(),
    });
    const { requested } = create("express_pay");
    const paperwork = {
      reason: "Start\n::error::made up ##[error]too",
      impact: "5% of buyers",
      rollback_when: "Errors",
    };
    const { request_id, pull_request } = await mcp.call("propose_create_flag", { flag: FLAG, requested, ...paperwork });
    const { number } = pull_request;

    const checked = await pullRequestEvent(team, "opened", number);
    expectJobs(checked, { check: "success" });
    expect(checked.annotations).toEqual([]);
    expect(bodies(team, number)).toEqual([expect.stringContaining("express_pay")]);
    expect(await mcp.call("get_request_status", { request_id })).toMatchObject({ status: "pending" });

    github.review(number, { by: "maria" });
    await github.merge(number, { by: "maria", method: "squash" });
    const runs = await Promise.all([act(team, "push"), pullRequestEvent(team, "closed", number)]);
    for (const run of runs) expectJobs(run, { apply: "success" });

    const result = await mcp.call("get_request_status", { request_id });
    expect(result).toMatchObject({
      status: "applied",
      authorization: { approver: "maria" },
      observed: { value: true },
    });
    expect(bodies(team, number)).toEqual([expect.any(String), expect.stringContaining("Applied and read back")]);
    expect(await github.git("rev-list", "--count", "flagwright/ledger")).toMatch(/^2\b/);
    expect(ssh.logins()).toBeGreaterThan(0);
    expect(await team.json("audit verify")).toMatchObject({ exit: 0 });
  });

  test("a refused pull request fails its check and is recorded, a merge queue is checked, a false host gets no push", async () => {
    await using team = await startAdoption();
    const { github, settings } = team;
    await team.adopt();
    await using _ssh = await startSsh(github, team.home);

    const refused = rollOut("no_such_flag", 5, 101);
    const checked = await pullRequestEvent(team, "opened", await open(team, refused));
    expectJobs(checked, { check: "failure", apply: "success" });
    expect(checked.annotations[0]).toContain(pathOf(refused));
    expect(await team.json(`status ${refused.request_id}`)).toMatchObject({ status: "rejected" });

    const number = await open(team, create("express_pay"));
    github.queue(number, { by: "maria" });
    const merge_group = await github.mergeGroup([number]);
    expectJobs(await act(team, "merge_group", { ref: merge_group.head_ref, payload: { merge_group } }), {
      check: "success",
    });
    await github.mergeQueue([number]);

    const { hostKeys } = settings;
    settings.hostKeys = [settings.deployKeys[0]!.key];
    const misled = await act(team, "push");
    expectJobs(misled, { apply: "failure" });
    expect(misled.log).toContain("Host key verification failed");

    settings.hostKeys = hostKeys;
    expectJobs(await act(team, "workflow_dispatch"), { apply: "success", upkeep: "success" });
    expect(await team.json(`get ${FLAG}`)).toMatchObject({ percentage: 5 });
  });

  test("the schedule, run twice, opens nothing twice, and closes its issue when all is clear", async () => {
    await using team = await startAdoption();
    const { github } = team;
    await team.adopt();
    await using _ssh = await startSsh(github, team.home);
    const temporary = turn("express_pay", false, "1", {
      rollback: { value: true, expires_at: "2027-01-04T18:00:00Z" },
    });
    for (const envelope of [create("express_pay"), temporary])
      await github.merge(await open(team, envelope), { by: "maria" });
    const scheduled = async () => expectJobs(await act(team, "schedule"), { apply: "success", upkeep: "success" });
    await scheduled();
    expect(await team.json(`get ${FLAG}`)).toMatchObject({ value: false });

    team.advance(7 * HOUR_MS);
    team.writes();
    await scheduled();
    const creations = () =>
      team
        .writes()
        .filter(({ method }) => method === "POST")
        .map(({ path }) => path.replace("/repos/acme/flags", ""));
    expect(creations()).toEqual(["/pulls", "/issues/3/comments", "/issues"]);
    const record = () =>
      Promise.all([
        github.git("for-each-ref", "refs/heads/flagwright/due"),
        github.git("rev-parse", "flagwright/ledger:audit"),
      ]);
    const before = await record();

    team.advance(6 * HOUR_MS);
    await scheduled();
    expect(creations()).toEqual([]);
    expect(await record()).toEqual(before);
    expect(await team.json(`get ${FLAG}`)).toMatchObject({ value: false });

    await github.merge(3, { by: "maria" });
    await scheduled();
    expect(await team.json(`get ${FLAG}`)).toMatchObject({ value: true });
    expect(github.issues()).toMatchObject([{ state: "closed" }]);
  });

  test("on a free private repository with an outside provider, only the apply job uses the write token", async () => {
    await using team = await startAdoption();
    await using server = await startLaunchDarkly({ environments: { production: "production", test: "test" } });
    await server.createByHand("express_pay");
    team.settings.freePlan = true;
    Object.assign(team.env, { FLAGWRIGHT_READ_TOKEN: server.tokens.read, FLAGWRIGHT_WRITE_TOKEN: server.tokens.write });
    await team.adopt("--provider", "launchdarkly", "--url", server.url, "--project", server.remote.project);
    const asAgent = { env: { GITHUB_TOKEN: team.github.token(AGENT) } };
    const { pull_request } = await team.json(
      `propose ${server.remote.project}/production/express_pay --off --reason Errors --pr`,
      asAgent,
    );
    const tokensUsed = () => new Set(server.requests.splice(0).map(({ token }) => token));
    tokensUsed();

    const checked = await pullRequestEvent(team, "opened", pull_request.number);
    expectJobs(checked, { check: "success" });
    expect(checked.annotations).toEqual([]);
    expect(tokensUsed()).toEqual(new Set(["read"]));

    await team.github.merge(pull_request.number, { by: "maria" });
    expectJobs(await act(team, "push"), { apply: "success" });
    expect(tokensUsed()).toEqual(new Set(["read", "write"]));
    expect(await server.peek("express_pay")).toMatchObject({ enabled: false });
  });
});
