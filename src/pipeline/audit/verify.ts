import { CannotTell } from "../../domain/cannot-tell.ts";
import { counted, TOP, type Finding } from "../../domain/finding.ts";
import { ChainVerifier, RESTORE_FIX } from "../../domain/ledger/chain.ts";
import { AUDIT_FOLDER, HEAD_PATH } from "../../domain/ledger/layout.ts";
import type { Head } from "../../domain/ledger/state.ts";
import { isEnvelopePath } from "../../domain/paths.ts";
import { LEDGER_BRANCH } from "../../runtime/published.ts";
import { witnessIn } from "../../views/result-comment.ts";
import { orError } from "../concurrently.ts";
import { readTexts } from "../files.ts";
import { openLedger, type Ledger } from "../ledger/ledger.ts";
import type { Ports } from "../ports/index.ts";
import type { Repository } from "../ports/repository.ts";
import { keysAt } from "../survey.ts";
import { segmentsOf } from "./segments.ts";
import { auditTips } from "./tips.ts";

export interface VerifyReport {
  ok: boolean;
  entries: number;
  head: string;
  checks: {
    name: "signature" | "chain" | "completeness" | "tail";
    result: "ok" | "failed" | "not_checked";
    detail: string;
  }[];
  findings: Finding[];
}

const SUBMISSION = '"submission":{"blob":"';
const MAX_WITNESSES = 100;

/** Needs no secret. It says what it could not check. */
export async function verifyLedger(ports: Ports, { head }: { head?: string }): Promise<VerifyReport> {
  const { repository } = ports;
  const tips = await auditTips(ports);
  const keys = await keysAt(repository, tips.main);
  if (tips.ledger === null)
    throw new CannotTell(`There is no branch ${LEDGER_BRANCH}. If it was deleted, see flagwright recover --help.`);
  const ledger = await orError(() => openLedger(repository, tips.ledger, keys));
  const [unrecorded, witnesses] = await Promise.all([
    ledger instanceof Error ? ledger : orError(() => mergedEnvelopes(repository, ledger.state.head)),
    tips.fetched ? orError(() => witnessesOn(ports)) : new Error("The result comments are out of reach offline."),
  ]);
  const merged = unrecorded instanceof Error ? 0 : unrecorded.size;
  const unseen = new Map(
    witnesses instanceof Error
      ? []
      : witnesses.map(({ seq, hash }) => [hash, `A result comment quotes entry ${seq} with the hash ${hash}`]),
  );
  for (const hash of ledger instanceof Error ? [] : (ledger.state.head.lost ?? [])) unseen.delete(hash);
  if (head !== undefined) unseen.set(head.toLowerCase(), `--head is ${head}`);
  const quoted = unseen.size;

  const chain = new ChainVerifier((_, hash, line) => {
    unseen.delete(hash);
    const at = line.lastIndexOf(SUBMISSION) + SUBMISSION.length;
    if (!(unrecorded instanceof Error) && line.includes('"merged":true', at))
      unrecorded.delete(line.slice(at, line.indexOf('"', at)));
  });
  for await (const { path, bytes } of segmentsOf(repository, tips.ledger)) chain.segment(path, bytes);

  const finding = (code: string, file: string, message: string, fix: string): Finding => ({
    code,
    file,
    message,
    fix,
    ...TOP,
  });
  const signature =
    ledger instanceof Error
      ? [finding("unsigned", HEAD_PATH, ledger.message, "Trust none of it.")]
      : await unsignedChanges(repository, ledger, chain.broken);
  const cut = !(ledger instanceof Error) && signature.length === 0 && chain.hash !== ledger.at.seal.hash;
  const broken = chain.broken
    ? [chain.broken]
    : cut
      ? [finding("chain-broken", HEAD_PATH, "The chain does not end where its signature says.", RESTORE_FIX)]
      : [];
  const sound = signature.length + broken.length === 0;
  const missing = [...(unrecorded instanceof Error || !sound ? [] : unrecorded.values())].map((path) =>
    finding(
      "unrecorded",
      path,
      "This envelope was merged, and has no entry.",
      "Find out how the ledger's cursor got past it.",
    ),
  );
  const lost = [...(sound ? unseen.values() : [])].map((what) =>
    finding(
      "tail-cut",
      HEAD_PATH,
      `${what}, which is not in the chain: the ledger was rewound or replaced.`,
      "See flagwright recover --help.",
    ),
  );
  const check = (
    name: VerifyReport["checks"][number]["name"],
    failures: Finding[],
    detail: string,
    skipped?: string | false,
  ): VerifyReport["checks"][number] =>
    skipped
      ? { name, result: "not_checked", detail: skipped }
      : { name, result: failures.length > 0 ? "failed" : "ok", detail: failures[0]?.message ?? detail };
  const unsound = !sound && "The ledger itself does not verify.";
  const findings = [...broken, ...signature, ...missing, ...lost];
  return {
    ok: findings.length === 0,
    entries: chain.seq,
    head: chain.hash,
    findings,
    checks: [
      check("signature", signature, `The tip, ${tips.ledger.slice(0, 12)}, is signed by a key of this ledger.`),
      check(
        "chain",
        broken,
        `${counted(chain.seq, "entry", "entries")}, each matching its hash and following the one before.`,
      ),
      check(
        "completeness",
        missing,
        `${counted(merged, "merged envelope")}, each with an entry. Those that are pruned or still pending are not counted.`,
        unsound || (unrecorded instanceof Error && unrecorded.message),
      ),
      check(
        "tail",
        lost,
        `The chain holds ${counted(quoted, "hash", "hashes")} from outside it.`,
        unsound ||
          (quoted === 0 &&
            `${witnesses instanceof Error ? witnesses.message : "No result comment quotes it."} Give a hash that you noted earlier, with --head.`),
      ),
    ],
  };
}

/** The paths of the envelopes that the ledger's cursors have passed, by blob. */
async function mergedEnvelopes(repository: Repository, { began, cursors }: Head): Promise<Map<string, string>> {
  const [changes = []] = cursors.floor === null ? [] : await repository.diffs([{ base: began, head: cursors.floor }]);
  return new Map(
    changes
      .filter(({ path, change }) => change !== "deleted" && isEnvelopePath(path))
      .map(({ blob, path }) => [blob, path]),
  );
}

async function witnessesOn(ports: Ports): Promise<{ seq: number; hash: string }[]> {
  const { pullRequests } = await ports.forge();
  if (pullRequests === undefined) throw new CannotTell("Plain git has no result comments.");
  return (await pullRequests.recentComments(MAX_WITNESSES)).flatMap((comment) => witnessIn(comment) ?? []);
}

/** Names each file, and its first line, that differs from the last signed tree. */
async function unsignedChanges(
  repository: Repository,
  { at }: Ledger,
  broken: Finding | undefined,
): Promise<Finding[]> {
  const [tip] = at.foreign;
  if (tip === undefined || at.commit === null) return [];
  const [changes = []] = await repository.diffs([{ base: at.commit, head: tip.id }]);
  const paths = changes
    .map(({ path }) => path)
    .filter((path) => path !== broken?.file)
    .slice(0, 50);
  const [signed, found] = await Promise.all([
    readTexts(repository, at.commit, paths),
    readTexts(repository, tip.id, paths),
  ]);
  const by = `commit ${tip.id.slice(0, 12)}, by ${tip.committer}, which no key of the ledger signed`;
  const findings = paths.map((file, index): Finding => {
    const [was = [], is = []] = [signed[index], found[index]].map((text) => text?.split("\n"));
    const line = (was.length > is.length ? was : is).findIndex((_, each) => was[each] !== is[each]) + 1;
    const what =
      found[index] === undefined
        ? "was deleted"
        : file.startsWith(AUDIT_FOLDER)
          ? "has entries added or removed from this line"
          : "was changed";
    return {
      code: "unsigned-change",
      message: `The file ${what}, in ${by}.`,
      fix: RESTORE_FIX,
      file,
      line: Math.max(line, 1),
      column: 1,
    };
  });
  return findings.length > 0
    ? findings
    : [{ code: "unsigned-change", message: `The tip is ${by}.`, fix: RESTORE_FIX, file: HEAD_PATH, ...TOP }];
}
