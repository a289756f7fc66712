import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse, stringify } from "yaml";
import { create, filesOf, rollOut } from "../support/envelopes.ts";
import { POLICY } from "../support/world.ts";
import { CLI, execute } from "./race.ts";

const AGENT = "agent@example.com";
const OWNER = "maria@example.com";

export type Repository = Awaited<ReturnType<typeof flagsRepository>>;

export const nameOf = (index: number) => `flag_${index}`;
export const inAMonth = () => new Date(Date.now() + 30 * 86_400_000).toISOString().slice(0, 10);
export const allowLargePullRequests = (policy: any) =>
  Object.assign(policy.rules[0], { max_changes_per_pull_request: 20_000, max_percentage_step: 25 });

/**
 * A made-up repository on plain git, filled through the real pipeline: every flag is created, then changed until it has
 * `revisions`. The envelopes stay in changes/. A later run with the same `home` finds it there.
 */
export async function flagsRepository(home: string, { flags, revisions }: { flags: number; revisions: number }) {
  const dir = join(home, `${flags}-flags-${revisions}-revisions`);
  const env = { PATH: process.env.PATH, HOME: home, GIT_CONFIG_NOSYSTEM: "1" };
  const git = async (...args: string[]) => (await execute(["git", ...args], { dir, env })).trim();
  const flagwright = (...args: string[]) => execute([process.execPath, CLI, ...args], { dir, env });
  const percentageAt = (revision: number) => 5 + ((revision - 1) % 2);
  const changesAt = (revision: number, count: number) =>
    Array.from({ length: count }, (_, index) => {
      const more = { request_id: `ffchg_${revision + 1}_${index}` };
      return revision === 0
        ? create(nameOf(index), { expires_at: inAMonth() }, more)
        : rollOut(nameOf(index), percentageAt(revision), percentageAt(revision + 1), String(revision), more);
    });

  /** The agent's commit and the owner's merge, without the work tree. */
  async function merge(envelopes: object[]) {
    const by = (email: string) =>
      `committer Someone <${email}> ${Math.floor(Date.now() / 1000)} +0000\ndata 6\nChange\n`;
    const files = Object.entries(filesOf(envelopes))
      .sort(([one], [other]) => (one < other ? -1 : 1))
      .map(([path, text]) => `M 100644 inline ${path}\ndata ${Buffer.byteLength(text!)}\n${text}\n`)
      .join("");
    const from = `from ${await git("rev-parse", "main")}\n`;
    const input = `commit refs/heads/main\nmark :1\n${by(AGENT)}${from}${files}\ncommit refs/heads/main\n${by(OWNER)}${from}merge :1\n${files}\n`;
    await execute(["git", "fast-import", "--quiet"], { dir, env, input });
  }

  if (!existsSync(join(dir, ".git/refs/tags/ledger"))) {
    console.error(`Making ${dir}`);
    rmSync(dir, { recursive: true, force: true });
    mkdirSync(dir, { recursive: true });
    writeFileSync(join(home, ".gitconfig"), `[user]\nname = Maria\nemail = ${OWNER}\n[gc]\nauto = 0\n`);
    await git("init", "--quiet", "--initial-branch", "main");
    await flagwright("init", "--local", "--project", "storefront", "--agent", AGENT, "--owner", OWNER);
    const policy = parse(readFileSync(join(dir, POLICY), "utf8"));
    allowLargePullRequests(policy);
    writeFileSync(join(dir, POLICY), stringify(policy));
    await git("add", "--all");
    await git("commit", "--quiet", "--message", "Set up");
    for (let revision = 0; revision < revisions; revision++) {
      await merge(changesAt(revision, flags));
      await flagwright("apply");
    }
    if (flags * revisions <= 100_000) await git("reset", "--quiet", "--hard");
    await git("tag", "made", "main");
    await git("tag", "ledger", "flagwright/ledger");
  }

  const rewind = async () => {
    await git("update-ref", "refs/heads/main", "refs/tags/made");
    await git("update-ref", "refs/heads/flagwright/ledger", "refs/tags/ledger");
  };
  await rewind();
  return {
    dir,
    env,
    flags,
    git,
    flagwright,
    merge,
    rewind,
    nextChanges: (count: number) => changesAt(revisions, count),
  };
}

/** Writes envelopes outside the repository, under short names so that ten thousand fit on a command line. */
export function looseFiles(dir: string, envelopes: object[]): string[] {
  mkdirSync(dir, { recursive: true });
  return envelopes.map((envelope, index) => {
    writeFileSync(join(dir, `${index}.json`), JSON.stringify(envelope, undefined, 2));
    return join(dir, `${index}.json`);
  });
}
