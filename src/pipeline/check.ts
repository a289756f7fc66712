import type { Directory } from "../domain/approval/directory.ts";
import { sameJson } from "../domain/canonical-json.ts";
import { decide } from "../domain/decide/decide.ts";
import { isRefusal, pending } from "../domain/decide/decision.ts";
import type { Proposal } from "../domain/decide/world.ts";
import type { FileContent } from "../domain/envelope.ts";
import { place, wholeFile, type Finding } from "../domain/finding.ts";
import { parseKeys } from "../domain/ledger/keys.ts";
import { KEYS_PATH, POLICY_PATH, POLICY_PATHS, SAMPLES_PATH } from "../domain/paths.ts";
import { loadPolicy } from "../domain/policy/load.ts";
import { loosenings } from "../domain/policy/loosenings.ts";
import { MAX_SAMPLES_BYTES, parseSamples } from "../domain/samples.ts";
import { isoTime } from "../domain/time.ts";
import type { CardData, PolicyChange } from "../views/card/data.ts";
import { orError } from "./concurrently.ts";
import { policyAt, readFirst, textOf } from "./files.ts";
import type { Ports } from "./ports/index.ts";
import type { FileChange } from "./ports/repository.ts";
import { assertForge, keysAt, lastPolicyOf, unloadable, type View } from "./survey.ts";
import { gatherWorld } from "./world.ts";

export interface CheckReport {
  /** `unknown` is "could not tell". */
  outcome: "passed" | "refused" | "unknown";
  findings: Finding[];
  card: CardData;
}

export function reportOn(card: CardData): CheckReport {
  const verdicts = card.decisions.map(({ verdict }) => verdict);
  const ofPolicy = card.policyChange?.findings ?? [];
  const outcome =
    verdicts.some(isRefusal) || ofPolicy.length > 0 ? "refused" : verdicts.includes("pending") ? "unknown" : "passed";
  return { outcome, findings: [...card.decisions.flatMap(({ findings }) => findings), ...ofPolicy], card };
}

/** Schema, policy and freshness, by the same decision that `apply` will make. It writes nothing. */
export async function checkProposal(
  ports: Ports,
  view: View,
  proposal: Proposal,
  directory?: Directory,
): Promise<CardData> {
  const policy = await lastPolicyOf(ports, view);
  if (!proposal.preview) assertForge(ports, policy);
  const [world, file] = await Promise.all([
    gatherWorld(ports, view, { policy, proposals: [proposal], directory }),
    readFirst(ports.repository, view.main, [SAMPLES_PATH], MAX_SAMPLES_BYTES),
  ]);
  const { decisions } = decide(world, [proposal], { record: "nothing" });
  const broken = view.policy.ok ? undefined : unloadable(view.policy.findings).message;
  const text = textOf(file?.content);
  return {
    decisions: decisions.map((each) =>
      broken === undefined || each.change?.switchOff || each.verdict === "pruned" ? each : pending(each, broken),
    ),
    world,
    readAt: isoTime(view.readAtMs),
    samples:
      file &&
      (text === undefined ? new Error(`${SAMPLES_PATH} is larger than 8 MiB, or is a link.`) : parseSamples(text)),
  };
}

type ReadProposed = (paths: readonly string[]) => Promise<{ path: string; content: FileContent } | undefined>;

/** Loads the policy and keys that a change proposes, and compares them with those at `main`. They judge nothing yet. */
export async function checkPolicyChange(
  { repository }: Ports,
  main: string,
  { changes, read }: { changes: Pick<FileChange, "path">[]; read: ReadProposed },
): Promise<PolicyChange | undefined> {
  const touches = (paths: string[]) => changes.some(({ path }) => paths.includes(path));
  if (!touches([...POLICY_PATHS, KEYS_PATH])) return undefined;
  const change: PolicyChange = { findings: [], loosenings: [] };
  if (touches(POLICY_PATHS)) {
    const [before, file] = await Promise.all([policyAt(repository, main), read(POLICY_PATHS)]);
    const after = loadPolicy(file?.path ?? POLICY_PATH, file?.content);
    if (after.ok) change.loosenings.push(...loosenings(before.ok ? before.value : undefined, after.value));
    else change.findings.push(...after.findings);
  }
  if (touches([KEYS_PATH])) {
    const [before, file] = await Promise.all([orError(() => keysAt(repository, main)), read([KEYS_PATH])]);
    const after = parseKeys(file?.content instanceof Uint8Array ? file.content : new Uint8Array());
    if (!after.ok) return { ...change, findings: [...change.findings, ...after.findings] };
    const old = before instanceof Error ? [] : before.keys;
    const kept = (key: (typeof old)[number]) =>
      after.value.keys.some((each) => sameJson({ ...each, until_seq: key.until_seq }, key));
    if (!(before instanceof Error) && (before.ledger !== after.value.ledger || !old.every(kept))) {
      const fix = "Keep the ledger's id and every key. To retire a key, give it an until_seq.";
      change.findings.push(
        ...place(wholeFile(KEYS_PATH), [{ code: "key-removed", message: "Keys are only ever added or retired.", fix }]),
      );
    }
    const reach = (keys: typeof old, id: string) =>
      keys.filter((key) => key.id === id).reduce((last, key) => Math.max(last, key.until_seq ?? Infinity), -1);
    const trusted = after.value.keys.filter(
      (key) =>
        reach([key], key.id) >
        reach(
          old.filter(({ public_key }) => public_key === key.public_key),
          key.id,
        ),
    );
    change.loosenings.push(
      ...trusted.map(
        ({ id, from_seq }) => `The key ${id} may sign the ledger and the published flags, from entry ${from_seq}.`,
      ),
    );
  }
  return change;
}
