import { CannotTell } from "../../domain/cannot-tell.ts";
import { counted, TOP, type Finding } from "../../domain/finding.ts";
import { ChainVerifier } from "../../domain/ledger/chain.ts";
import { HEAD_PATH } from "../../domain/ledger/layout.ts";
import { LEDGER_BRANCH } from "../../runtime/published.ts";
import type { Check, VerifyReport } from "../../views/audit-verify.ts";
import { orError } from "../concurrently.ts";
import { openLedger, type Ledger } from "../ledger/ledger.ts";
import { pacer } from "../pacer.ts";
import type { Ports } from "../ports/index.ts";
import { keysAt } from "../survey.ts";
import { Outcomes, type Completeness } from "./completeness.ts";
import { segmentsOf } from "./segments.ts";
import { auditTips } from "./tips.ts";
import { RESTORE_FIX, unsignedChanges } from "./unsigned.ts";
import { witnessesOn, type Witness } from "./witnesses.ts";

export type { VerifyReport };

type Judged = Check & { findings: Finding[] };
interface Evidence {
  main: string;
  tip: string;
  /** An error if no commit is signed. */
  ledger: Ledger | Error;
  witnesses: Witness[] | Error;
}

const RECOVER = "See flagwright recover --help.";
const UNSOUND = new Error("The ledger itself does not verify.");

/** Needs no secret. It says what it could not check. */
export async function verifyLedger(ports: Ports, { head }: { head?: string }): Promise<VerifyReport> {
  const { repository } = ports;
  const evidence = await evidenceFor(ports);
  const { main, tip, ledger } = evidence;
  const unseen = hashesToFind(evidence, head);
  const signed = ledger instanceof Error ? 0 : ledger.at.seal.seq;
  const [quoted, outcomes, pace] = [unseen.size, new Outcomes(signed), pacer(ports)];
  const chain = new ChainVerifier((hash, line) => {
    if (unseen.size > 0) unseen.delete(hash);
    outcomes.see(line);
  });
  for await (const { path, bytes } of segmentsOf(repository, tip)) {
    chain.segment(path, bytes);
    if (chain.broken) break;
    pace(`Verified ${chain.seq} of ${Math.max(signed, chain.seq)} entries.`);
  }

  const own = [await signatureCheck(ports, evidence), chainCheck(chain, evidence)];
  const sound = !(ledger instanceof Error) && own.every(({ result }) => result === "ok");
  const checks = [
    ...own,
    completenessCheck(sound ? await orError(() => outcomes.against(repository, main, ledger.state.head)) : UNSOUND),
    sound ? tailCheck([...unseen.values()], quoted, evidence) : notChecked("tail", UNSOUND.message),
  ];
  const findings = checks.flatMap((check) => check.findings);
  return {
    ok: findings.length === 0,
    entries: chain.seq,
    head: chain.hash,
    checks: checks.map(({ name, result, detail }) => ({ name, result, detail })),
    findings,
  };
}

async function evidenceFor(ports: Ports): Promise<Evidence> {
  const read = async () => {
    const { main, ledger: tip, fetched } = await auditTips(ports);
    const keys = await keysAt(ports.repository, main);
    if (tip === null) throw new CannotTell(`There is no branch ${LEDGER_BRANCH}. If it was deleted: ${RECOVER}`);
    return { main: main ?? "", tip, fetched, ledger: await orError(() => openLedger(ports.repository, tip, keys)) };
  };
  const first = await read();
  if (!first.fetched) return { ...first, witnesses: new Error("The result comments are out of reach offline.") };
  const witnesses = (await orError(() => witnessesOn(ports))) ?? new Error("Plain git has no result comments.");
  const lastSeq = first.ledger instanceof Error ? Infinity : first.ledger.at.seal.seq;
  // An apply job may have committed and commented since the branch was read.
  const overtaken = !(witnesses instanceof Error) && witnesses.some(({ seq }) => seq > lastSeq);
  return { ...(overtaken ? await read() : first), witnesses };
}

/** The hashes that are known from outside the ledger, each with where it is from. */
function hashesToFind({ ledger, witnesses }: Evidence, head: string | undefined): Map<string, string> {
  const hashes = new Map<string, string>();
  for (const { seq, hash } of witnesses instanceof Error ? [] : witnesses)
    hashes.set(hash, `A result comment quotes entry ${seq} with the hash ${hash}`);
  for (const hash of ledger instanceof Error ? [] : (ledger.state.head.lost ?? [])) hashes.delete(hash);
  if (head !== undefined) hashes.set(head.toLowerCase(), `--head is ${head}`);
  return hashes;
}

function atHead(code: string, message: string, fix: string): Finding {
  return { code, message, fix, file: HEAD_PATH, ...TOP };
}

function judged(name: Check["name"], findings: Finding[], detail: { ok: string; failed: string }): Judged {
  const result = findings.length > 0 ? "failed" : "ok";
  return { name, result, detail: detail[result], findings };
}

function notChecked(name: Check["name"], detail: string): Judged {
  return { name, result: "not_checked", detail, findings: [] };
}

async function signatureCheck({ repository }: Ports, { ledger, tip }: Evidence): Promise<Judged> {
  const findings =
    ledger instanceof Error
      ? [atHead("unsigned", ledger.message, "Trust none of it.")]
      : await unsignedChanges(repository, ledger);
  const said = (how: string) => `The tip, ${tip.slice(0, 12)}, ${how} by a key of this ledger.`;
  return judged("signature", findings, { ok: said("is signed"), failed: said("is not signed") });
}

function chainCheck({ broken, seq, hash }: ChainVerifier, { ledger }: Evidence): Judged {
  const signed = ledger instanceof Error ? undefined : ledger.at;
  const astray = signed?.foreign.length === 0 && hash !== signed.seal.hash;
  const message = `The chain ends at entry ${seq}, and not where its signature says.`;
  // Without unsigned commits on a signed one, apply has no earlier tree to put back.
  const fix = signed?.foreign.length ? RESTORE_FIX : `Whoever did this had the key, or replaced the branch. ${RECOVER}`;
  const finding = broken ? { ...broken, fix } : astray ? atHead("chain-broken", message, fix) : undefined;
  const ok = `${counted(seq, "entry", "entries")}, each matching its hash and following the one before.`;
  return judged("chain", finding ? [finding] : [], { ok, failed: finding?.message ?? "" });
}

function completenessCheck(found: Completeness | Error): Judged {
  if (found instanceof Error) return notChecked("completeness", found.message);
  const envelopes = `${counted(found.merged, "envelope")} on the default branch`;
  return judged("completeness", found.findings, {
    ok: `${envelopes}, none without its outcome.`,
    failed: `${envelopes}, ${found.missing} without an outcome.`,
  });
}

function tailCheck(lost: string[], quoted: number, { witnesses }: Evidence): Judged {
  const unread = witnesses instanceof Error ? witnesses.message : undefined;
  if (quoted === 0)
    return notChecked(
      "tail",
      `${unread ?? "No result comment quotes it."} Give a hash that you noted earlier, with --head.`,
    );
  const findings = lost.map((what) =>
    atHead("tail-cut", `${what}, which is not in the chain: the ledger was rewound or replaced.`, RECOVER),
  );
  const known = `${counted(quoted, "hash", "hashes")} known from outside it`;
  return judged("tail", findings, {
    ok: `The chain holds the ${known}.${unread ? ` ${unread}` : ""}`,
    failed: `The chain lacks ${lost.length} of the ${known}.`,
  });
}
