import { CannotTell } from "../domain/cannot-tell.ts";
import { flagdPath } from "../domain/ledger/layout.ts";
import { placeKey, type Place } from "../domain/target.ts";
import { publishedPath } from "../runtime/published.ts";
import { commitAt } from "./audit/past.ts";
import { auditView } from "./audit/tips.ts";
import { readTexts } from "./files.ts";
import type { Ports } from "./ports/index.ts";
import { survey } from "./survey.ts";

/** The published file, now or as it stood once the ledger had `seq` entries. */
export async function exportFlags(
  ports: Ports,
  place: Place,
  { format, seq }: { format: "flagwright" | "flagd"; seq?: number },
): Promise<string> {
  const { ledger } = await (seq === undefined ? survey(ports) : auditView(ports));
  const path = format === "flagd" ? flagdPath(place) : publishedPath(place.project, place.environment);
  const commit = seq === undefined ? ledger.at.commit : await commitAt(ports, ledger, seq);
  const [text] = commit === null ? [] : await readTexts(ports.repository, commit, [path]);
  if (text !== undefined) return text;
  const why = format === "flagd" ? " Only the built-in provider has a flagd file." : "";
  throw new CannotTell(
    `Nothing is published for ${placeKey(place)}${seq === undefined ? "" : ` at entry ${seq}`}. Check the name against the policy.${why}`,
  );
}
