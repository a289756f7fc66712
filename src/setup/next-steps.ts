import { keyFileIn } from "../adapters/git/key-file.ts";
import { listed } from "../domain/finding.ts";
import { environmentsOf, type Policy } from "../domain/policy/policy.ts";
import { placeKey } from "../domain/target.ts";
import { DAY_MS, isoTime } from "../domain/time.ts";
import type { Tips } from "../pipeline/ports/repository.ts";
import { LEDGER_BRANCH } from "../runtime/published.ts";
import { shellWord } from "../views/escape.ts";
import { code, rich, type Block, type Rich } from "../views/page.ts";
import { problemBlocks } from "./checks/blocks.ts";
import { commandsOf, type Check } from "./checks/check.ts";
import { FREE_PLAN } from "./checks/safeguards.ts";
import type { Interview } from "./choices.ts";
import type { Installation } from "./installed.ts";
import { aliasLines } from "./on-path.ts";
import type { Owners } from "./owners.ts";
import type { Secured } from "./secure.ts";

interface Done extends Interview {
  policy: Policy;
  owners: Owners;
  settings: Secured | undefined;
  tips: Tips;
  uncommitted: string[];
  /** Flagwright is not on the default branch yet. */
  first: boolean;
  hasSpare: boolean;
  packageRoot: string;
}

function step(text: string | Rich, lines: string[]): Block[] {
  return lines.length === 0 ? [] : [{ paragraph: [text].flat() }, { fence: "sh", lines }];
}

export function filesBlocks({ written, behind }: Installation, { approvers }: Owners): Block[] {
  const wrote: Block[] = [{ paragraph: ["Wrote:"] }, { list: written.map((path) => [code(path)]) }];
  return [
    ...(written.length > 0 ? wrote : [{ paragraph: ["No file needed writing."] }]),
    ...step(
      "These were edited, so they are left as they are. See what the new version has, and take it over by hand:",
      behind.map(({ path, newer }) => `git diff --no-index ${shellWord(path)} ${shellWord(newer)}`),
    ),
    { paragraph: [`Changes are approved by ${listed(approvers, "or")}.`] },
  ];
}

/** Followed to the letter, these lead from `init` to an applied change. */
export function nextSteps(done: Done): Block[] {
  const { ports, settings, uncommitted, first, policy } = done;
  const paths = uncommitted.map((path) => shellWord(`:/${path}`)).join(" ");
  const commit = step(
    first ? rich`Commit the files on ${code(ports.clone.defaultBranch)}:` : "Review and commit them:",
    paths === "" ? [] : [`git add --force -- ${paths}`, `git commit -m "${first ? "Set up" : "Update"} Flagwright"`],
  );
  const invitation =
    policy.forge === "git"
      ? `Then propose a first change. It is made as ${ports.clone.agent}, and you approve it:`
      : "Then have an agent propose a first change:";
  return [
    ...step(
      "flagwright is not on your PATH. For the commands below:",
      first ? aliasLines(ports.env, done.packageRoot) : [],
    ),
    ...(settings ? gitHubSteps(done, settings, commit) : commit),
    ...step(invitation, first ? firstChange(done) : []),
  ];
}

function gitHubSteps(done: Done, { mode, made, left }: Secured, commit: Block[]): Block[] {
  const { ports, github, options, tips, first, hasSpare } = done;
  const { defaultBranch, gitDir } = ports.clone;
  if (mode === "steps" && !first && !options.steps) {
    const unchecked = rich`GitHub's settings were not checked, for want of an admin's token. ${code("flagwright init --steps")} prints them.`;
    return [...commit, { paragraph: unchecked }];
  }
  const late = left.filter(({ remedy }) => first && remedy?.needsWorkflow);
  const now = left.filter((check) => !late.includes(check));
  const pushes = [
    ...(tips.ledger === null ? [`git push origin ${LEDGER_BRANCH}`] : []),
    ...(first ? [`git push origin ${shellWord(defaultBranch)}`] : []),
  ];
  const unknownPlan = `If GitHub asks you to upgrade, store the secrets without --env and skip the rest. ${FREE_PLAN}`;
  const settings: Block[] =
    mode === "steps"
      ? [
          {
            paragraph: [
              "With an admin's token (gh auth login), flagwright init makes GitHub's settings. By hand, they are:",
            ],
          },
          ...byHand(now),
          ...now.filter(({ remedy }) => remedy === undefined).flatMap(problemBlocks),
          ...(github?.access instanceof Error ? [{ paragraph: [unknownPlan] }] : []),
        ]
      : [
          ...(made.length > 0 ? [{ paragraph: [`Made and read back: ${listed(made, "and")}.`] }] : []),
          ...(mode === "made" && made.length + left.length === 0
            ? [{ paragraph: ["GitHub's settings are in place."] }]
            : []),
          ...step(
            "Nothing was changed on GitHub. To make those settings:",
            mode === "shown" ? ["flagwright init --yes"] : [],
          ),
          ...now.flatMap(problemBlocks),
        ];
  return [
    ...settings,
    ...step(
      "Make a spare ledger key, so that applications outlive the loss of the first:",
      first && !hasSpare ? ["flagwright recover --add-key"] : [],
    ),
    ...commit,
    // The first branch that an empty repository gets becomes its default one.
    ...step(
      "Push. If the default branch takes only pull requests, open one for that commit:",
      tips.main === null ? pushes.toReversed() : pushes,
    ),
    ...step(
      `Once it is on ${defaultBranch}, protect that branch:`,
      late.flatMap(({ remedy }) => (mode === "steps" ? commandsOf(remedy) : "flagwright init --yes")),
    ),
    ...step("Check everything:", first ? ["flagwright doctor"] : []),
    ...(first
      ? [
          {
            paragraph: rich`Move the private keys, ${code(`${keyFileIn(gitDir)}*`)}, to a password manager: an agent in this clone could read them.`,
          },
        ]
      : []),
  ];
}

function byHand(checks: Check[]): Block[] {
  return checks.flatMap(({ remedy }) => step(`${remedy?.summary}:`, commandsOf(remedy)));
}

function firstChange({ policy, owners, ports }: Done): string[] {
  const place = environmentsOf(policy).at(-1);
  const owner = shellWord(owners.approvers[0] ?? "you");
  if (place === undefined) return [];
  if (place.provider.type !== "builtin") return [`flagwright import ${place.project} --owner ${owner} --pr`];
  return [
    `flagwright propose ${placeKey(place)}/first_flag --create --on --percentage 5 --pr \\`,
    `  --kind release --owner ${owner} --expires ${isoTime(ports.clock() + 30 * DAY_MS).slice(0, 10)} --session first-run \\`,
    '  --reason "Try Flagwright" --impact "None: no code reads it yet" --rollback-when "Anything looks wrong"',
  ];
}
