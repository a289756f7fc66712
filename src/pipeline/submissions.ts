import type { Person } from "../domain/act.ts";
import type { Proposal, Submission } from "../domain/decide/world.ts";
import { MAX_ENVELOPE_BYTES, readEnvelope, type ReadEnvelope, type Request } from "../domain/envelope.ts";
import { wholeFile, place } from "../domain/finding.ts";
import { isEnvelopePath, isGuardedPath } from "../domain/paths.ts";
import { ensure } from "../runtime/record.ts";
import type { Ports } from "./ports/index.ts";
import type { PullRequest } from "./ports/forge.ts";
import type { FileChange } from "./ports/repository.ts";

const MAX_ENVELOPES = 20_000;
const MAX_TOTAL_BYTES = 32 * MAX_ENVELOPE_BYTES;
/** Deleted envelopes are read only to name them on the card. */
const MAX_PRUNED = 200;

const alreadyRead = new WeakMap<Ports, Map<string, ReadEnvelope>>();

export function envelopeChanges(changes: readonly FileChange[]): FileChange[] {
  const files = changes.filter(({ path }) => isEnvelopePath(path));
  const deleted = files.filter(({ change }) => change === "deleted");
  return [...files.filter(({ change }) => change !== "deleted"), ...deleted.slice(0, MAX_PRUNED)];
}

export function guardedIn(changes: readonly FileChange[]): string[] {
  return changes.map(({ path }) => path).filter(isGuardedPath);
}

/** Reads the envelopes in a diff as data. Each file is parsed once a run. */
export async function submissionsIn(
  ports: Ports,
  changes: readonly FileChange[],
  authorOf: (path: string) => Person,
): Promise<Submission[]> {
  const files = envelopeChanges(changes);
  const keyOf = ({ blob, path, regular }: FileChange) => `${blob} ${regular} ${path}`;
  const cache = ensure(alreadyRead, ports, () => new Map<string, ReadEnvelope>());
  const fits = await withinLimits(ports, files);
  const unread = fits ? files.filter((file) => !cache.has(keyOf(file))) : [];
  const contents = await ports.repository.contents(unread, MAX_ENVELOPE_BYTES);
  for (const [index, file] of unread.entries()) {
    cache.set(keyOf(file), readEnvelope(file.path, contents[index] ?? "not-a-file", ports.secrets));
  }
  return files.map((file) => {
    const { path, blob, change } = file;
    return { path, blob, change, author: authorOf(path), read: (fits && cache.get(keyOf(file))) || tooMany(path) };
  });
}

async function withinLimits({ repository }: Ports, files: FileChange[]): Promise<boolean> {
  if (files.length * MAX_ENVELOPE_BYTES <= MAX_TOTAL_BYTES) return true;
  return files.length <= MAX_ENVELOPES && (await repository.totalBytes(files)) <= MAX_TOTAL_BYTES;
}

function tooMany(path: string): ReadEnvelope {
  const problem = {
    code: "too-many-envelopes",
    message: `One pull request may hold ${MAX_ENVELOPES} envelopes, of 32 MiB in all.`,
    fix: "Split it.",
  };
  return { ok: false, findings: place(wholeFile(path), [problem]) };
}

/** A pull request's net change. Its head must have been fetched. */
export async function netChangeOf({ repository }: Ports, head: string, main: string): Promise<FileChange[]> {
  const [changes = []] = await repository.diffs([{ base: await repository.forkPoint(head, main), head }]);
  return changes;
}

/** An open or closed pull request, before anything is known of its reviews. */
export async function proposalOf(
  ports: Ports,
  pullRequest: PullRequest,
  { changes, codeowners }: { changes: FileChange[]; codeowners: Proposal["codeowners"] },
): Promise<Proposal> {
  return {
    via: "pull_request",
    stage: pullRequest.state === "closed" ? "closed" : "open",
    pullRequest: pullRequest.number,
    commit: pullRequest.head,
    submissions: await submissionsIn(ports, changes, () => pullRequest.author),
    guarded: guardedIn(changes),
    codeowners,
    acts: [],
  };
}

export function requestsIn(submissions: readonly Submission[]): Request[] {
  return submissions.flatMap(({ read, change }) => (read.ok && change !== "deleted" ? [read.request] : []));
}
