import type { Clone } from "../adapters/git/clone.ts";
import { keyFileIn } from "../adapters/git/key-file.ts";
import { environmentsOf, type Policy } from "../domain/policy/policy.ts";
import { placeKey } from "../domain/target.ts";
import { DAY_MS, isoTime } from "../domain/time.ts";
import { LEDGER_BRANCH } from "../runtime/published.ts";
import { shellWord } from "../views/escape.ts";
import { code, rich, type Block } from "../views/page.ts";

interface Done {
  forge: "github" | "git";
  written: string[];
  ledger: "created" | "kept";
  clone: Clone;
  policy: Policy;
  owners: string[];
  now: number;
}

/** Followed to the letter, these lead from `init` to an applied change. */
export function nextSteps({ forge, written, ledger, clone, policy, owners, now }: Done): Block[] {
  if (written.length === 0) return [{ paragraph: ["Everything is in place and up to date."] }];
  const paths = written.map((path) => shellWord(`:/${path}`)).join(" ");
  const commit = [`git add -- ${paths}`, `git commit -m "${ledger === "created" ? "Set up" : "Update"} Flagwright"`];
  const wrote: Block[] = [{ paragraph: ["Wrote:"] }, { list: written.map((path) => [code(path)]) }];
  if (ledger === "kept") return [...wrote, { paragraph: ["Review and commit them:"] }, { fence: "sh", lines: commit }];

  const place = environmentsOf(policy).findLast(() => true);
  const owner = shellWord(owners[0] ?? "you");
  const first =
    place?.provider.type === "builtin"
      ? [
          `flagwright propose ${placeKey(place)}/first_flag --create --on --percentage 5 --pr \\`,
          `  --kind release --owner ${owner} --expires ${isoTime(now + 30 * DAY_MS).slice(0, 10)} --session first-run \\`,
          '  --reason "Try Flagwright" --impact "None: no code reads it yet" --rollback-when "Anything looks wrong"',
        ]
      : [`flagwright import ${place?.project} --owner ${owner} --pr`];
  const github: Block[] = [
    {
      paragraph: rich`The private key is in ${code(keyFileIn(clone.gitDir))}. Give it to the apply job only, and push both branches:`,
    },
    {
      fence: "sh",
      lines: [
        "gh api -X PUT 'repos/{owner}/{repo}/environments/flagwright-write'",
        `gh secret set FLAGWRIGHT_LEDGER_KEY --env flagwright-write < ${shellWord(keyFileIn(clone.gitDir))}`,
        `git push origin ${LEDGER_BRANCH} ${shellWord(`HEAD:${clone.defaultBranch}`)}`,
      ],
    },
  ];
  return [
    ...wrote,
    {
      paragraph: rich`Began the ledger, on the branch ${code(LEDGER_BRANCH)}. Commit the files on ${code(clone.defaultBranch)}:`,
    },
    { fence: "sh", lines: commit },
    ...(forge === "github" ? github : []),
    {
      paragraph: [
        forge === "git"
          ? `Then propose a first change. It is made as ${clone.agent}, and you approve it:`
          : "Then have an agent propose a first change:",
      ],
    },
    { fence: "sh", lines: first },
  ];
}
