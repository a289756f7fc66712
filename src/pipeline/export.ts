import { CannotTell } from "../domain/cannot-tell.ts";
import { flagdPath } from "../domain/ledger/layout.ts";
import { verifiedSeal } from "../domain/ledger/seal.ts";
import { placeKey, type Place } from "../domain/target.ts";
import { publishedPath } from "../runtime/published.ts";
import { readTexts } from "./files.ts";
import type { Ledger } from "./ledger/ledger.ts";
import type { Ports } from "./ports/index.ts";
import { survey } from "./survey.ts";

/** The published file, now or as it stood once the ledger had `seq` entries. */
export async function exportFlags(
  ports: Ports,
  place: Place,
  { format, seq }: { format: "flagwright" | "flagd"; seq?: number },
): Promise<string> {
  const { ledger } = await survey(ports);
  const path = format === "flagd" ? flagdPath(place) : publishedPath(place.project, place.environment);
  const commit = seq === undefined ? ledger.at.commit : await commitAt(ports, ledger, seq);
  const [text] = commit === null ? [] : await readTexts(ports.repository, commit, [path]);
  if (text !== undefined) return text;
  const why = format === "flagd" ? " Only the built-in provider has a flagd file." : "";
  throw new CannotTell(
    `Nothing is published for ${placeKey(place)}${seq === undefined ? "" : ` at entry ${seq}`}. Check the name against the policy.${why}`,
  );
}

async function commitAt({ repository }: Ports, { at }: Ledger, seq: number): Promise<string | null> {
  if (seq > at.seal.seq) throw new CannotTell(`The ledger has only ${at.seal.seq} entries.`);
  const line = (await repository.line(null, at.commit ?? "")) ?? [];
  let [low, high, found]: [number, number, string | null] = [0, line.length - 1, null];
  while (low <= high) {
    const middle = (low + high) >> 1;
    // Foreign commits have no seal, so the nearest signed one below stands in.
    let [index, seal] = [middle + 1, undefined as ReturnType<typeof verifiedSeal>];
    while (seal === undefined && --index >= low) {
      const commit = await repository.commit(line[index]?.id ?? "");
      seal = commit && verifiedSeal(commit, at.keys);
    }
    if (seal !== undefined && seal.seq > seq) high = index - 1;
    else [low, found] = [middle + 1, seal === undefined ? found : (line[index]?.id ?? null)];
  }
  return found;
}
