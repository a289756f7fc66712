import type { Claims } from "../domain/draft.ts";
import type { Change } from "../domain/change.ts";
import { targetKey } from "../domain/target.ts";
import { jsonOutput, shellWord } from "./escape.ts";

/** The same request, citing the live state, for a proposer who has looked at that state and still wants it. */
export function proposeAgain({ request, operation, live }: Change): string {
  const { envelope, target, expected, requested } = request;
  const seen = { ...operation.get(live, { expected, requested }), revision: live.revision };
  const claims: [string, Claims[keyof Claims]][] = [
    ["--reason", envelope.reason],
    ["--impact", envelope.impact],
    ["--correlation-id", envelope.correlation_id],
    ["--rollback-when", envelope.rollback?.condition],
    ["--rollback-at", operation.changes === "served" ? envelope.rollback?.expires_at : undefined],
    ["--session", envelope.agent?.session],
  ];
  const words = [
    ...["flagwright", "propose", targetKey(target), "--operation", envelope.operation],
    ...["--request", jsonOutput(requested), "--expect", jsonOutput(seen)],
    ...claims.flatMap(([option, text]) => (text === undefined ? [] : [option, text.replace(/\s+/g, " ")])),
    "--pr",
  ];
  return words.map(shellWord).join(" ");
}
