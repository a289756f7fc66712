import { mkdtemp } from "node:fs/promises";
import { devNull, tmpdir } from "node:os";
import { join } from "node:path";
import { Git } from "../adapters/git/git.ts";
import { CannotTell } from "../domain/cannot-tell.ts";
import { DAY_MS, isoTime } from "../domain/time.ts";
import { LEDGER_BRANCH } from "../runtime/published.ts";
import { shellWord } from "../views/escape.ts";
import { code, rich, type Block } from "../views/page.ts";
import { aliasLines } from "./on-path.ts";

export interface Stage {
  env: NodeJS.ProcessEnv;
  now: number;
  packageRoot: string;
  say(blocks: Block[]): void;
  /** The real command line. */
  flagwright(
    argv: string[],
    where: { cwd: string; env: NodeJS.ProcessEnv; quiet: boolean },
  ): Promise<{ exit: number; output: string }>;
}

const FLAG = "storefront/production/express_pay";
const OWNER = { name: "Maria", email: "maria@example.com" };
const paperwork = (impact: string) => ["--impact", impact, "--rollback-when", "Payment errors above 1%", "--pr"];

/** A made-up shop, and the real pipeline. It stops if a step does not end as it should. */
export async function demo(stage: Stage): Promise<{ repository: string; commands: string[] }> {
  const cwd = await mkdtemp(join(tmpdir(), "flagwright-demo-"));
  // Nothing of the user's own git or Flagwright settings reaches the scratch repository.
  const inherited = Object.entries(stage.env).filter(([name]) => !/^(GIT|FLAGWRIGHT)_/.test(name));
  const env = {
    ...Object.fromEntries(inherited),
    GIT_CONFIG_GLOBAL: process.platform === "win32" ? "NUL" : devNull,
    GIT_CONFIG_NOSYSTEM: "1",
    FLAGWRIGHT_SESSION: "run-8841",
  };
  const git = new Git(cwd, env);
  const commands: string[] = [];
  let steps = 0;

  const heading = (text: string) => stage.say([{ heading: [`${++steps}. ${text}`] }]);
  const show = (words: string[]) => {
    commands.push(words.map(shellWord).join(" "));
    stage.say([{ fence: "sh", lines: [`$ ${commands.at(-1)}`] }]);
  };
  const run = async (argv: string[], { exit = 0, quiet = false } = {}) => {
    if (!quiet) show(["flagwright", ...argv]);
    const ran = await stage.flagwright(argv, { cwd, env, quiet });
    if (ran.exit !== exit)
      throw new CannotTell(
        `flagwright ${argv[0]} ended with ${ran.exit} in ${cwd}, and should have ended with ${exit}.`,
      );
    return /flagwright\/change\/[\w-]+/.exec(ran.output)?.[0] ?? "";
  };
  const merge = (branch: string, { quiet = false } = {}) => {
    const args = ["merge", "--no-ff", "--no-edit", branch];
    if (!quiet) show(["git", ...args]);
    return git.run(args);
  };

  await git.run(["init", "--quiet", "--initial-branch=main"]);
  for (const [key, value] of Object.entries(OWNER)) await git.run(["config", `user.${key}`, value]);
  const quiet = { quiet: true };
  await run(["init", "--local", "--project", "storefront", "--agent", "release-agent@example.com"], quiet);
  await git.run(["add", "--all"]);
  await git.run(["commit", "--quiet", "--message", "Set up Flagwright"]);
  const born = [
    "--kind",
    "release",
    "--owner",
    OWNER.email,
    "--tags",
    "payments",
    "--expires",
    isoTime(stage.now + 60 * DAY_MS).slice(0, 10),
  ];
  await merge(
    await run(
      [
        "propose",
        FLAG,
        "--create",
        "--on",
        "--percentage",
        "5",
        ...born,
        "--reason",
        "Start the rollout",
        ...paperwork("5% of buyers"),
      ],
      quiet,
    ),
    quiet,
  );
  await run(["apply"], quiet);
  stage.say([
    { paragraph: rich`A made-up shop has ${code(FLAG)} at 5%. Maria owns it, and an agent may propose changes.` },
  ]);

  heading("The agent proposes a change, and Maria gets its card");
  const raise = await run([
    "propose",
    FLAG,
    "--percentage",
    "25",
    "--id",
    "ffchg_raise",
    "--reason",
    "No new errors in two days at 5%",
    ...paperwork("A quarter of buyers"),
  ]);
  const rival = await run(
    [
      "propose",
      FLAG,
      "--percentage",
      "50",
      "--id",
      "ffchg_rival",
      "--reason",
      "Conversion is up",
      ...paperwork("Half of buyers"),
    ],
    quiet,
  );
  heading("Her merge is the approval. The change is written, read back and recorded");
  await merge(raise);
  await run(["apply"]);
  heading("Another proposal, for 50%, was made while the flag was at 5%. It is merged too, and refused as stale");
  await merge(rival);
  await run(["apply"], { exit: 1 });
  heading("The first change is rolled back, which needs approval too");
  await merge(await run(["rollback", "ffchg_raise", "--id", "ffrb_raise", "--pr"]));
  await run(["apply"]);
  heading("Anyone can verify the ledger, with no secret");
  await run(["audit", "verify"]);
  stage.say([
    { paragraph: ["The repository is still there to explore:"] },
    {
      fence: "sh",
      lines: [
        ...aliasLines(stage.env, stage.packageRoot),
        `cd ${shellWord(cwd)}`,
        `git log --stat ${LEDGER_BRANCH}`,
        `flagwright get ${FLAG}`,
        "flagwright status ffchg_rival --json",
      ],
    },
  ]);
  return { repository: cwd, commands };
}
