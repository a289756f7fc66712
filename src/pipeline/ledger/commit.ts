import { randomUUID } from "node:crypto";
import { CannotTell } from "../../domain/cannot-tell.ts";
import { canonicalJson } from "../../domain/canonical-json.ts";
import type { Entry } from "../../domain/ledger/entry.ts";
import type { Signer } from "../../domain/ledger/keys.ts";
import { flagdPath, HEAD_PATH, segmentPath } from "../../domain/ledger/layout.ts";
import { BUILTIN } from "../../domain/ledger/observe.ts";
import { emptyPublished, publishedText, republished } from "../../domain/ledger/publish.ts";
import { sealTrailer } from "../../domain/ledger/seal.ts";
import { parseSigned, type LedgerState } from "../../domain/ledger/state.ts";
import { KEYS_PATH } from "../../domain/paths.ts";
import { all, environmentsOf, type Policy } from "../../domain/policy/policy.ts";
import { placeKey, type Place } from "../../domain/target.ts";
import { isoTime } from "../../domain/time.ts";
import { keyAt, publishedPath, type PublishedFile } from "../../runtime/published.ts";
import { flagdFile } from "../../views/flagd.ts";
import type { Ports } from "../ports/index.ts";
import type { Ledger } from "./ledger.ts";

const AUTHOR = { name: "Flagwright", email: "ledger@flagwright.invalid" };

export interface Publication extends Place {
  provider: string;
}

export function everywhere(policy: Policy): Publication[] {
  return environmentsOf(policy).map((each) => ({ ...each, provider: each.provider.type }));
}

type Writer = Pick<Ports, "repository" | "signer" | "clock">;

/**
 * Writes `draft` as a signed commit on top of the last signed tree, so anything foreign is left behind. It is not
 * pushed. `also` names environments to publish even though none of their flags changed.
 */
export async function writeLedgerCommit(
  ports: Writer,
  ledger: Ledger,
  draft: LedgerState,
  { also = [], parents = all(ledger.at.tip) }: { also?: Publication[]; parents?: string[] } = {},
): Promise<string> {
  const { head, entries } = draft;
  const signer = await ports.signer();
  if (keyAt(ledger.at.keys.keys, signer.id, head.seq)?.public_key !== signer.publicKey) {
    throw new CannotTell(
      `${KEYS_PATH} on the default branch does not let the key ${signer.id} sign entry ${head.seq}.`,
    );
  }
  const files = new Map([
    [HEAD_PATH, `${JSON.stringify(head, undefined, 2)}\n`],
    ...[...draft.changed].map(([path, content]): [string, string] => [
      path,
      `${JSON.stringify(content, undefined, 1)}\n`,
    ]),
    ...(await appendedSegments(ledger, entries)),
    ...(await publishedFiles(ledger, draft, { also, signer, at: isoTime(ports.clock()) })),
  ]);
  const tree = await ports.repository.writeTree(ledger.at.commit, files);
  const seal = {
    ledger: head.ledger,
    epoch: head.epoch,
    serial: ledger.at.seal.serial + 1,
    seq: head.seq,
    hash: head.hash,
  };
  // Two runs that decide the same thing must still make different commits, or both would take the push for their own.
  const message = `${subjectOf(entries)}\n\nFlagwright-Run: ${randomUUID()}\n${sealTrailer(seal, { tree, parents }, signer)}\n`;
  return ports.repository.writeCommit({ tree, parents, message, author: AUTHOR });
}

function subjectOf(entries: Entry[]): string {
  const [first] = entries;
  if (first === undefined) return "Move the cursors";
  if (entries.length > 1) return `Entries ${first.seq} to ${entries.at(-1)?.seq}`;
  const about = "request_id" in first && first.request_id !== null ? ` ${first.request_id}` : "";
  return `Entry ${first.seq}: ${first.type === "outcome" ? first.status : first.type}${about}`;
}

async function appendedSegments(ledger: Ledger, entries: Entry[]): Promise<[string, string][]> {
  const segments = [...Map.groupBy(entries, ({ seq }) => segmentPath(seq))];
  const earlier = await ledger.texts(segments.map(([path]) => path));
  return segments.map(([path, own], index) => [path, `${earlier[index] ?? ""}${own.map(canonicalJson).join("\n")}\n`]);
}

async function publishedFiles(
  ledger: Ledger,
  draft: LedgerState,
  { also, signer, at }: { also: Publication[]; signer: Signer; at: string },
): Promise<[string, string][]> {
  const records = draft.changedRecords();
  const byPlace = Map.groupBy(records, ({ target }) => placeKey(target));
  const publications = [...also, ...records.map(({ target, provider }) => ({ ...target, provider }))];
  const places = [...new Map(publications.map((each) => [placeKey(each), each])).values()];
  const previous = await ledger.texts(places.map(({ project, environment }) => publishedPath(project, environment)));
  return places.flatMap((place, index) => {
    const text = previous[index];
    const old = text === undefined ? emptyPublished(place, draft.head, at) : parseSigned<PublishedFile>(text).config;
    const config = republished(old, byPlace.get(placeKey(place)) ?? [], draft.head, at);
    const files: [string, string][] = [
      [publishedPath(place.project, place.environment), publishedText(config, signer)],
    ];
    if (place.provider === BUILTIN) files.push([flagdPath(place), `${JSON.stringify(flagdFile(config))}\n`]);
    return files;
  });
}
