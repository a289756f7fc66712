import { execFile } from "node:child_process";
import { mkdtemp, rm } from "node:fs/promises";
import { devNull, tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { AGENT, person, startWorld } from "./world.ts";

async function cloneOf(remote: string, ...options: string[]) {
  const cwd = await mkdtemp(join(tmpdir(), "flagwright-clone-"));
  onTestFinished(() => rm(cwd, { recursive: true }));
  const env = {
    PATH: process.env.PATH,
    GIT_CONFIG_GLOBAL: devNull,
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_TERMINAL_PROMPT: "0",
  };
  const identity = ["-c", "user.name=Someone Else", "-c", "user.email=else@example.com"];
  const git = async (...args: string[]) =>
    (await promisify(execFile)("git", [...identity, ...args], { cwd, env })).stdout.trim();
  await git("clone", ...options, remote, ".");
  return git;
}

test("a blobless clone fetches a fork's pull request, and its files on demand", async () => {
  await using world = await startWorld();
  const number = await world.propose({ by: "visitor", fork: true, files: { 'a "b".json': "content" } });
  const git = await cloneOf(world.remote(), "--filter=blob:none", "--depth=1", "--bare");
  await git("fetch", "origin", `refs/pull/${number}/head`);

  expect(await git("rev-list", "--objects", "--missing=print", "FETCH_HEAD")).toContain("?");
  expect(await git("show", 'FETCH_HEAD:a "b".json')).toBe("content");
  expect(await world.git("for-each-ref", "--format=%(refname)")).toBe("refs/heads/main\nrefs/pull/1/head");
});

test("a push over HTTP lands in the name of its token, at the server's time", async () => {
  await using world = await startWorld();
  const git = await cloneOf(world.remote("tom"));
  await git("commit", "--allow-empty", "--message=Direct", "--date=2001-01-01T00:00:00Z");
  await git("push");

  const landing = await world.landingOf(await git("rev-parse", "HEAD"));
  expect(landing).toMatchObject({ via: "push", author: person("tom") });
  expect(new Date(world.activity.at(-1).at).toISOString()).toBe(world.time());
});

test("a push that makes the old tip a second parent owns its whole new line", async () => {
  await using world = await startWorld();
  const git = await cloneOf(world.remote(AGENT));
  await git("commit", "--allow-empty", "--message=Unreviewed");
  const unreviewed = await git("rev-parse", "HEAD");
  await world.merge(await world.propose(), { by: "maria" });
  await git("pull", "--no-rebase", "--no-edit");
  await git("push");

  expect(await world.landingOf(unreviewed)).toMatchObject({ via: "push", base: world.start, head: await world.tip() });
});

test("a push over HTTP moves the pull request's head", async () => {
  await using world = await startWorld();
  const number = await world.propose({ branch: "one" });
  const git = await cloneOf(world.remote(AGENT), "--branch=one");
  await git("commit", "--amend", "--message=Other");
  await git("push", "--force");

  expect(await world.git("rev-parse", `refs/pull/${number}/head`)).toBe(await git("rev-parse", "HEAD"));
  expect(world.activity.at(-1)).toMatchObject({ type: "force_push", by: AGENT });
});

test("git is refused without a token, without write access, by a rule, and after a lost race", async () => {
  await using world = await startWorld({ users: { reader: "read" } });
  await expect(cloneOf(world.gitUrl)).rejects.toThrow("could not read Username");
  const git = await cloneOf(world.remote());
  await git("commit", "--allow-empty", "--message=One");
  await expect(git("push", world.remote("reader"), "main")).rejects.toThrow("403");

  world.faults.refusedRefs = ["refs/heads/main"];
  await expect(git("push")).rejects.toThrow("GH013");
  await git("push", "origin", "main:other");
  expect(await world.tip()).toBe(world.start);

  world.faults.refusedRefs = [];
  world.faults.beforeNextPush = () => world.push({ by: "tom", files: world.change() });
  await expect(git("push")).rejects.toThrow("rejected");
  expect(world.activity.at(-1)).toMatchObject({ by: "tom", after: await world.tip() });
});

test("a merge group can be fetched before anything is merged", async () => {
  await using world = await startWorld();
  const group = await world.mergeGroup([await world.propose(), await world.propose()]);
  const git = await cloneOf(world.remote());
  await git("fetch", "origin", group.head_sha);

  expect(await git("diff", "--name-only", "main", group.head_sha)).toBe("changes/1.json\nchanges/2.json");
});
