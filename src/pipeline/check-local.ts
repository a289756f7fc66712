import { personNamed } from "../domain/act.ts";
import { CannotTell } from "../domain/cannot-tell.ts";
import type { Proposal, Submission } from "../domain/decide/world.ts";
import { MAX_ENVELOPE_BYTES, readEnvelope } from "../domain/envelope.ts";
import { isEnvelopePath, KEYS_PATH, POLICY_PATHS } from "../domain/paths.ts";
import { isoTime } from "../domain/time.ts";
import { checkPolicyChange, checkProposal, reportOn, type CheckReport } from "./check.ts";
import { codeownersAt, readFirst } from "./files.ts";
import type { Ports } from "./ports/index.ts";
import type { FileChange } from "./ports/repository.ts";
import type { Workspace } from "./ports/workspace.ts";
import { guardedIn, netChangeOf, submissionsIn } from "./submissions.ts";
import { survey, type View } from "./survey.ts";

/** Judges submissions that are in no pull request yet. */
export async function preview(
  ports: Ports,
  view: View,
  submissions: Submission[],
  guarded: string[] = [],
): Promise<CheckReport> {
  const codeowners = await codeownersAt(ports.repository, view.main);
  const proposal: Proposal = {
    via: "pull_request",
    stage: "open",
    commit: "",
    submissions,
    guarded,
    codeowners,
    acts: [],
    preview: true,
  };
  return reportOn(await checkProposal(ports, view, proposal));
}

/** Checks the named files or, with none, what the work tree adds to the default branch. */
export async function checkWorkspace(
  ports: Ports,
  workspace: Workspace,
  { files, proposer }: { files: string[]; proposer?: string },
): Promise<CheckReport> {
  const view = await survey(ports);
  const named = files.map((path): FileChange => ({ path, blob: "", regular: true, change: "added" }));
  const changes = files.length > 0 ? named : await workspace.changes(view.main);
  const isEnvelope = (path: string) =>
    files.length > 0 ? ![...POLICY_PATHS, KEYS_PATH].includes(path) : isEnvelopePath(path);
  const author = personNamed(proposer);
  const submissions = await submissionsIn(
    ports,
    changes.filter(({ change }) => change === "deleted"),
    () => author,
  );
  for (const { path, blob, change } of changes.filter((each) => each.change !== "deleted" && isEnvelope(each.path))) {
    const content = await workspace.read(path, MAX_ENVELOPE_BYTES);
    if (content === undefined) throw new CannotTell(`There is no file ${path}.`);
    submissions.push({ path, blob, change, author, read: readEnvelope(path, content, ports.secrets) });
  }
  const read = async (paths: readonly string[]) => {
    const contents = await Promise.all(paths.map((path) => workspace.read(path, MAX_ENVELOPE_BYTES)));
    return paths.flatMap((path, index) => (contents[index] ? [{ path, content: contents[index] }] : []))[0];
  };
  const policyChange = await checkPolicyChange(ports, view.main, { changes, read });
  return reportWith(ports, view, { submissions, guarded: files.length > 0 ? [] : guardedIn(changes), policyChange });
}

/** Checks a branch without checking it out, as its owner does before a merge with plain git. */
export async function checkBranch(
  ports: Ports,
  { branch, proposer }: { branch: string; proposer?: string },
): Promise<CheckReport> {
  const { repository } = ports;
  const view = await survey(ports);
  const head = await repository.branchTip(branch);
  const commit = head === null ? undefined : await repository.commit(head);
  if (commit === undefined) throw new CannotTell(`There is no branch ${branch}.`);
  const changes = await netChangeOf(ports, commit.id, view.main);
  const authors =
    ports.forgeName === "git"
      ? await repository.authorsBehind({ ...commit, parents: [view.main, commit.id] }, "changes")
      : undefined;
  const submissions = await submissionsIn(ports, changes, (path) => personNamed(authors?.get(path) ?? proposer));
  const policyChange = await checkPolicyChange(ports, view.main, {
    changes,
    read: (paths) => readFirst(repository, commit.id, paths, MAX_ENVELOPE_BYTES),
  });
  return reportWith(ports, view, { submissions, guarded: guardedIn(changes), policyChange, head: commit.id });
}

type Found = Pick<Proposal, "submissions" | "guarded"> & Pick<CheckReport["card"], "policyChange" | "head">;

async function reportWith(ports: Ports, view: View, { submissions, guarded, ...rest }: Found): Promise<CheckReport> {
  const card =
    submissions.length === 0
      ? { decisions: [], readAt: isoTime(view.readAtMs) }
      : (await preview(ports, view, submissions, guarded)).card;
  return reportOn({ ...card, ...rest });
}
