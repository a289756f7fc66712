import { readFile, stat, symlink } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { sha256 } from "../../src/domain/canonical-json.ts";
import { runCli } from "../../src/entries/cli/cli.ts";
import { startAdoption, type Adoption } from "../support/adoption.ts";
import { PACKAGE_ROOT, startMachine } from "../support/machine.ts";
import { POLICY } from "../support/world.ts";

const WORKFLOW = ".github/workflows/flagwright.yml";
const BUNDLE = ".github/actions/flagwright/main.mjs";

/** `init` on a terminal. Gives what was shown, with each question and its answer. */
async function onTerminal(team: Adoption, answers: string[]) {
  let screen = "";
  const show = (text: string) => void (screen += text);
  const ask = async (question: string) => (show(`? ${question}\n`), answers.shift() ?? "");
  const terminal = { cwd: team.dir, env: team.env, clock: team.github.now, colour: false, packageRoot: PACKAGE_ROOT };
  expect(await runCli(["init"], { ...terminal, out: show, err: show, ask })).toBe(0);
  return screen;
}

test("on a terminal it asks four things, offers a lone owner allow_self, and shows settings before making them", async () => {
  await using team = await startAdoption();
  const screen = await onTerminal(team, ["", "@shop-agent[bot], Copilot", "y", "n"]);

  expect(screen.match(/^\? .*/gm)).toEqual([
    expect.stringContaining("[@maria]"),
    expect.stringContaining("agents"),
    expect.stringContaining("could then merge for itself"),
    "? Make them now? [y/N]",
  ]);
  expect(screen).toMatch(/Make a deploy key[^]*Make them now[^]*Nothing was changed on GitHub/);
  expect(team.writes()).toEqual([]);
  expect(parse(await team.read(POLICY))).toMatchObject({
    approval: { allow_self: true },
    proposers: { agent: { identities: ["shop-agent[bot]", "Copilot"] } },
  });
  expect(await team.read(".github/CODEOWNERS")).toContain("/changes/ @maria\n/policies/ @maria\n/.github/ @maria\n");

  expect((await onTerminal(team, ["yes"])).match(/^\? /gm)).toHaveLength(1);
  expect(Object.keys(team.settings.environments)).toEqual(["flagwright-read", "flagwright-write"]);
});

test("a team is not offered allow_self, and its members go into the policy", async () => {
  await using team = await startAdoption({ teams: { "acme/payments": ["maria", "tom"] } });
  expect(await onTerminal(team, ["acme/payments"])).not.toContain("only owner");
  expect(parse(await team.read(POLICY))).toMatchObject({
    approval: { allow_self: false },
    teams: { "acme/payments": ["maria", "tom"] },
  });
});

test("an upgrade replaces what nobody edited, keeps what someone did, and never goes backwards", async () => {
  await using team = await startAdoption();
  await team.init();
  const keys = await team.read("policies/ledger-keys.json");
  // What an older version would have left: other texts, and their digests.
  const installed = JSON.parse(await team.read("policies/installed.json"));
  for (const path of [WORKFLOW, BUNDLE, "changes/AGENTS.md"]) installed.sha256[path] = sha256("# old\n");
  const policy = `\uFEFF${await team.read(POLICY)}# ours\n`.replaceAll("\n", "\r\n");
  await team.write({
    "policies/installed.json": JSON.stringify({ ...installed, version: "0.0.9" }),
    [BUNDLE]: "# old\n",
    "changes/AGENTS.md": "# old\r\n",
    [WORKFLOW]: "# old\n# ours\n",
    [POLICY]: policy,
  });

  const upgraded = await team.json("init");
  expect(upgraded).toMatchObject({ ledger: "kept", written: ["changes/AGENTS.md", BUNDLE, "policies/installed.json"] });
  expect(upgraded.behind).toMatchObject([{ path: WORKFLOW }]);
  expect(await readFile(upgraded.behind[0].newer, "utf8")).toContain("command: apply");
  expect(await team.read(BUNDLE)).toBe(await readFile(join(PACKAGE_ROOT, "dist/action/main.mjs"), "utf8"));
  expect(await Promise.all([WORKFLOW, POLICY, "policies/ledger-keys.json"].map(team.read))).toEqual([
    "# old\n# ours\n",
    policy,
    keys,
  ]);
  expect(await team.json("init")).toMatchObject({ written: [], behind: [] });

  await team.write({ "policies/installed.json": JSON.stringify({ ...installed, version: "0.10.0" }) });
  expect(await team.json("init")).toMatchObject({ exit: 2, error: expect.stringContaining("Upgrade it first") });
});

test("the lines of a CODEOWNERS that is there keep the last word, and their line endings", async () => {
  const theirs = "/src/ @tom\r\n/.github/workflows/ @tom\r\n";
  await using team = await startAdoption({ files: { "docs/CODEOWNERS": theirs } });
  await team.init("--owner", "maria");

  expect((await team.read("docs/CODEOWNERS")).split("\r\n").slice(1).join("\r\n")).toBe(
    `/changes/ @maria\r\n/policies/ @maria\r\n/.github/ @maria\r\n/docs/CODEOWNERS @maria\r\n\r\n${theirs}`,
  );
});

test("what it cannot use is named, and nothing is written", async () => {
  await using team = await startAdoption();
  const refuses = async (words: string[], message: string) => {
    expect(await team.init(...words)).toMatchObject({ exit: 2, error: expect.stringContaining(message) });
    expect(await team.git("for-each-ref")).toBe("");
  };
  await refuses(["--owner", "maria@example.com"], "cannot be an owner here");
  await refuses(["--owner", "agent[bot]"], "cannot be an owner here");
  await refuses(["--provider", "unleash"], "--url");
  await refuses(["--provider", "unleash", "--url", "http://unleash.invalid"], "https://");
  await refuses(["--project", "my shop"], "A project's name");
  expect(await team.git("status", "--porcelain")).toBe("");

  await team.write({ CODEOWNERS: "/changes/\n" });
  await refuses([], "leaves /changes/ unowned");
  await team.write({ CODEOWNERS: Buffer.from("\uFEFF* @maria\n", "utf16le") });
  await refuses([], "not UTF-8");
  await team.write({ CODEOWNERS: null, "OWNERS.txt": "* @tom\n" });
  await symlink("OWNERS.txt", join(team.dir, "CODEOWNERS"));
  await refuses([], "is a link");
  expect(await team.read("OWNERS.txt")).toBe("* @tom\n");
});

test("with --local the key is private to its user, and doctor misses it when it is gone", async () => {
  await using machine = await startMachine();
  await machine.git("init", "--quiet");
  await machine.json("init --local");
  await machine.git("add", "--all");
  await machine.git("commit", "--quiet", "--message", "Set up");

  expect((await stat(join(machine.dir, ".git/flagwright/ledger-key"))).mode & 0o077).toBe(0);
  await machine.write({ ".git/flagwright/ledger-key": null });
  const { exit, checks } = await machine.json("doctor");
  expect(exit).toBe(1);
  expect(checks.filter(({ result }) => result !== "ok")).toMatchObject([{ name: "ledger key", result: "failed" }]);
});

test("each job of the workflow is given only its own secrets, also with several services", async () => {
  await using team = await startAdoption();
  const project = (type: string) => ({ provider: { type, url: team.github.url }, environments: { production: {} } });
  const projects = { shop: project("unleash"), "back-office": project("launchdarkly") };
  await team.write({ [POLICY]: JSON.stringify({ forge: "github", projects }) });
  await team.json("init");

  const { jobs, permissions } = parse(await team.read(WORKFLOW));
  const secretsOf = (job: string) => new Set(JSON.stringify(jobs[job]).match(/(?<=secrets\.FLAGWRIGHT_)\w+/g));
  const reading = ["TEAMS_TOKEN", "READ_TOKEN__SHOP", "READ_TOKEN__BACK_OFFICE"];
  const signing = [...reading, "LEDGER_KEY", "LEDGER_DEPLOY_KEY"];
  expect(secretsOf("check")).toEqual(new Set(reading));
  expect(secretsOf("upkeep")).toEqual(new Set(signing));
  expect(secretsOf("apply")).toEqual(new Set([...signing, "WRITE_TOKEN__SHOP", "WRITE_TOKEN__BACK_OFFICE"]));
  expect([permissions, jobs.check.permissions]).toEqual([{}, { contents: "read", "pull-requests": "write" }]);
});

test("a refused init --local leaves the clone one of GitHub's", async () => {
  await using team = await startAdoption();
  expect(await team.json("init --local --owner @maria")).toMatchObject({ exit: 2 });

  expect(await team.git("config", "--list")).not.toContain("flagwright.");
  expect(await team.json("init --steps --owner @maria")).toMatchObject({ exit: 0, forge: "github" });
});

test("the default branch is GitHub's, and a clone that takes another for it sets nothing up", async () => {
  await using team = await startAdoption({ defaultBranch: "trunk", files: { "README.md": "Flags\n" } });
  await team.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/old");
  const refused = await team.json("init --yes");

  expect(refused).toMatchObject({ exit: 2, error: expect.stringContaining("takes old for the default branch") });
  expect([team.writes(), await team.git("status", "--porcelain")]).toEqual([[], ""]);
  await team.git("remote", "set-head", "origin", "--auto");
  expect(await team.json("init --yes")).toMatchObject({ exit: 0 });
  expect(parse(await team.read(WORKFLOW)).on.push.branches).toEqual(["trunk"]);
});
