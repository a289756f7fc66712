import { CannotTell } from "../../domain/cannot-tell.ts";
import { activeKeys } from "../../domain/ledger/keys.ts";
import { compareSeals, verifiedSeal } from "../../domain/ledger/seal.ts";
import { KEYS_PATH } from "../../domain/paths.ts";
import type { LedgerKeys } from "../../runtime/published.ts";
import { witnessesOn, type Witness } from "../audit/witnesses.ts";
import { readTexts } from "../files.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { signedTip, type Signed } from "../ledger/signed-tip.ts";
import type { Ports } from "../ports/index.ts";
import type { Repository } from "../ports/repository.ts";

/** The last signed commit behind each of these tips, newest first. */
export async function copiesAt(repository: Repository, tips: readonly string[], keys: LedgerKeys): Promise<Signed[]> {
  const found = await Promise.all(tips.map(async (tip) => (await signedTip(repository, tip, activeKeys(keys))).signed));
  return found.filter((each) => each !== undefined).sort((one, other) => compareSeals(other.seal, one.seal));
}

/** A person who names a commit vouches for it, so a key that has since been retired may have signed it. */
export async function namedCopy(repository: Repository, name: string, keys: LedgerKeys): Promise<Signed> {
  const commit = await repository.commit(name);
  if (commit === undefined) throw new CannotTell(`There is no commit ${name} here. Fetch it from a clone that has it.`);
  const seal = verifiedSeal(commit, keys);
  if (seal === undefined) throw new CannotTell(`${name} is not a ledger commit that a key in ${KEYS_PATH} signed.`);
  return { commit, seal };
}

/** The entries that other copies or result comments vouch for, and that this ledger does not hold. */
export async function lostFrom(ports: Ports, ledger: Ledger, copies: Signed[]): Promise<Witness[]> {
  const { state } = ledger;
  const quoted = [
    ...((await witnessesOn(ports)) ?? []),
    ...copies.filter(({ seal }) => seal.epoch >= state.head.epoch).map(({ seal: { seq, hash } }) => ({ seq, hash })),
  ];
  const isThere = (seq: number) => seq >= 1 && seq <= state.head.seq;
  await ledger.loadEntries(quoted.map(({ seq }) => seq).filter(isThere));
  const lost = quoted.filter(({ seq, hash }) => !isThere(seq) || state.entry(seq).hash !== hash);
  return [...new Map(lost.map((each) => [each.hash, each])).values()].sort((one, other) => one.seq - other.seq);
}

/**
 * Applications refuse a version behind the one that they hold. An earlier recovery may be among what was lost, so the
 * epoch is the time; and whoever had the key may have published a later one, so it is past those at the tip too.
 */
export async function nextEpoch(
  { repository, clock }: Ports,
  { at: { seal } }: Ledger,
  tip: string | null,
): Promise<number> {
  const files = tip === null ? [] : await repository.list(tip, "published/");
  const paths = files.map(({ path }) => path).filter((path) => path.endsWith("/flags.json"));
  const texts = tip === null ? [] : await readTexts(repository, tip, paths);
  const published = texts.map((text) => Number(/.*"epoch":\s*(\d{1,15})\b/s.exec(text ?? "")?.[1] ?? 0));
  return Math.max(Math.floor(clock() / 1000), ...[seal.epoch, ...published].map((epoch) => epoch + 1));
}
