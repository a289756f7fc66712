import { ulid } from "ulid";
import { personNamed } from "../domain/act.ts";
import { CannotTell } from "../domain/cannot-tell.ts";
import { isRollback, mayBeTemporary } from "../domain/change.ts";
import { finalOutcome, undoOf } from "../domain/decide/rollback.ts";
import type { Submission } from "../domain/decide/world.ts";
import {
  draftEnvelope,
  draftRollback,
  envelopeText,
  fingerprintOf,
  misfitOf,
  type Claims,
  type Wish,
} from "../domain/draft.ts";
import type { Envelope } from "../domain/envelope-schema.ts";
import { isRequestId, MAX_ENVELOPE_BYTES, readEnvelope } from "../domain/envelope.ts";
import { counted, place, wholeFile, type Finding, type Problem } from "../domain/finding.ts";
import { OPERATIONS } from "../domain/operations/index.ts";
import { isProblem } from "../domain/operations/operation.ts";
import { isEnvelopePath } from "../domain/paths.ts";
import { unknownPlace } from "../domain/policy/scope.ts";
import type { Target } from "../domain/served.ts";
import { canonicalPath, targetKey } from "../domain/target.ts";
import { deadlineMs } from "../domain/time.ts";
import type { CardData } from "../views/card/data.ts";
import { preview } from "./check-local.ts";
import { currentState } from "./get.ts";
import type { Ports } from "./ports/index.ts";
import type { NewCommit } from "./ports/repository.ts";
import type { Workspace } from "./ports/workspace.ts";
import { awaitsReading } from "./readings.ts";
import { submit, type Submitted } from "./submit.ts";
import { assertForge, lastPolicyOf, survey, type View } from "./survey.ts";

export interface Delivery {
  /** Who the check should take the proposer to be. Without it, whatever any proposer may ask passes. */
  proposer?: string;
  /** A pull request, committed as this author, or files in the work tree. */
  to: { pullRequest: NewCommit["author"] } | { workspace: Workspace };
  branch?: string;
}

export interface Proposed {
  /** Only `proposed` writes anything. `unknown` is "could not tell". */
  status: "proposed" | "already_proposed" | "no_change" | "repeat" | "stale" | "refused" | "unknown";
  files: { request_id: string; path: string }[];
  findings: Finding[];
  card?: CardData;
  submitted?: Submitted;
}

export type Drafted = { target: Target; envelope: Envelope };

export function newRequestId(ports: Ports, prefix: "ffchg" | "ffrb", given?: string): string {
  if (given !== undefined && !isRequestId(given))
    throw new CannotTell("An id is up to 80 ASCII letters, digits, _ and -.");
  return given ?? `${prefix}_${ulid(ports.clock())}`;
}

export async function propose(
  ports: Ports,
  wish: Wish,
  { id, claims, delivery }: { id?: string; claims: Claims; delivery: Delivery },
): Promise<Proposed> {
  const view = await survey(ports);
  const { snapshot, unread } = await currentState(ports, view, wish.target);
  const cited =
    wish.expected?.revision !== undefined || wish.operation === "create_flag" || wish.operation === "edit_segment";
  if (unread !== undefined && snapshot.revision === null && !cited) {
    throw new CannotTell(
      `The ledger has never seen ${targetKey(wish.target)}, and ${unread}. Set that, or have the flag adopted with flagwright import.`,
    );
  }
  const requestId = newRequestId(ports, "ffchg", id);
  await view.ledger.loadRequests(id === undefined ? [] : [id]);
  const first = id === undefined ? undefined : finalOutcome(view.ledger.state, id);
  if (first === undefined && unread === undefined) {
    const misfit = unknownPlace(await lastPolicyOf(ports, view), wish.target) ?? misfitOf(wish, snapshot);
    if (misfit) return refused(targetKey(wish.target), misfit);
  }
  if (first === undefined && claims.rollbackAt && deadlineMs(claims.rollbackAt) <= ports.clock())
    throw new CannotTell(`The rollback's time, ${claims.rollbackAt}, has passed. Use one in the future.`);
  // A call that is sent again must cite the state that it cited then, or it would not be the same request.
  const envelope = draftEnvelope(requestId, wish, first?.before ?? first?.observed ?? snapshot, claims);
  if (first === undefined && claims.rollbackAt && !mayBeTemporary(OPERATIONS[wish.operation], envelope.expected))
    throw new CannotTell(
      "Only a change to what an existing flag or segment serves can be temporary. Leave out the rollback's time.",
    );
  return deliver(ports, view, [{ target: wish.target, envelope }], delivery);
}

export async function proposeRollback(
  ports: Ports,
  parentId: string,
  { id, claims, delivery }: { id?: string; claims: Claims; delivery: Delivery },
): Promise<Proposed> {
  const view = await survey(ports);
  await view.ledger.loadRequests([parentId]);
  const undo = undoOf(view.ledger.state, parentId);
  if (isProblem(undo)) return refused(parentId, undo);
  const correlationId = claims.correlationId ?? finalOutcome(view.ledger.state, parentId)?.correlation_id;
  const envelope = draftRollback(newRequestId(ports, "ffrb", id), parentId, undo, { ...claims, correlationId });
  return deliver(ports, view, [{ target: undo.target, envelope }], delivery);
}

function refused(subject: string, problem: Problem): Proposed {
  return { status: "refused", files: [], findings: place(wholeFile(subject), [problem]) };
}

/** Checks drafts as the pull request would be checked, and sends them only if they pass and change something. */
export async function deliver(
  ports: Ports,
  view: View,
  drafts: [Drafted, ...Drafted[]],
  { proposer, to, branch }: Delivery,
): Promise<Proposed> {
  const files = drafts.map(({ target, envelope }) => ({
    request_id: envelope.request_id,
    path: canonicalPath(target, envelope.request_id),
  }));
  const texts = new Map(drafts.map(({ envelope }, index) => [files[index]?.path ?? "", envelopeText(envelope)]));
  const submissions = [...texts].map(([path, text]): Submission => {
    return {
      path,
      blob: "",
      change: "added",
      author: personNamed(proposer),
      read: readEnvelope(path, new TextEncoder().encode(text), ports.secrets),
    };
  });
  const { outcome, findings, card } = await preview(ports, view, submissions);
  const known = { files, findings, card };
  // What else is found follows from a state that the proposer did not see, so a new decision comes first.
  if (outcome === "refused" && card.decisions.every(({ change }) => change?.stale && !isRollback(change.request)))
    return { ...known, status: "stale" };
  if (outcome !== "passed" && !awaitsReading(outcome, card)) return { ...known, status: outcome };
  // What the ledger last saw of an outside flag may be behind, so only a reading can say that nothing would change.
  const unread = [...(card.world?.live.values() ?? [])].some(
    (live) => !(live instanceof Error) && live.unread !== undefined,
  );
  if (card.decisions.every(({ verdict }) => verdict === "repeat")) return { ...known, status: "repeat" };
  if (card.decisions.every(({ verdict }) => verdict === "no_change") && !unread)
    return { ...known, status: "no_change" };
  const fingerprint = fingerprintOf(drafts.map((draft) => draft.envelope));
  if ("workspace" in to) {
    const twin = await twinIn(to.workspace, view, fingerprint);
    if (twin !== undefined) return { status: "already_proposed", files: [twin], findings: [] };
    for (const [path, text] of texts) await to.workspace.write(path, text);
    return { ...known, status: "proposed" };
  }

  const [{ target, envelope }] = drafts;
  const title =
    drafts.length === 1
      ? `${envelope.operation} on ${targetKey(target)}`
      : `${envelope.operation} on ${counted(drafts.length, "flag")}`;
  assertForge(ports, await lastPolicyOf(ports, view));
  const submitted = await submit(ports, view, {
    branch: branch ?? `flagwright/change/${target.name.replaceAll(".", "-")}-${fingerprint}`,
    title,
    body: "The approval card below shows what this changes. A code owner's merge approves it.",
    files: texts,
    author: to.pullRequest,
    fingerprint,
  });
  if (submitted.earlier === undefined) return { ...known, status: "proposed", submitted };
  return { status: "already_proposed", files: submitted.earlier, findings: [], submitted };
}

/** An envelope for the same change that an earlier call left in the work tree. */
async function twinIn(
  workspace: Workspace,
  view: View,
  fingerprint: string,
): Promise<Proposed["files"][0] | undefined> {
  for (const { path, change } of await workspace.changes(view.main)) {
    const content = change === "added" && isEnvelopePath(path) && (await workspace.read(path, MAX_ENVELOPE_BYTES));
    const read = content ? readEnvelope(path, content) : undefined;
    if (read?.ok && fingerprintOf([read.request.envelope]) === fingerprint)
      return { request_id: read.request.id, path };
  }
  return undefined;
}
