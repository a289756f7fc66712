import type { Change } from "../domain/change.ts";
import { targetKey } from "../domain/target.ts";
import { jsonOutput, shellWord } from "./escape.ts";

/** The same request, citing the live state, for a proposer who has looked at that state and still wants it. */
export function proposeAgain({ request, operation, live }: Change): string {
  const { envelope, target, expected, requested } = request;
  const seen = { ...operation.get(live, { expected, requested }), revision: live.revision };
  const options = {
    operation: envelope.operation,
    request: jsonOutput(requested),
    expect: jsonOutput(seen),
    reason: oneLine(envelope.reason),
    impact: oneLine(envelope.impact),
    "correlation-id": oneLine(envelope.correlation_id),
    "rollback-when": oneLine(envelope.rollback?.condition),
    "rollback-at": operation.changes === "served" ? envelope.rollback?.expires_at : undefined,
    session: oneLine(envelope.agent?.session),
  };
  const words = Object.entries(options).flatMap(([name, text]) => (text === undefined ? [] : [`--${name}`, text]));
  return ["flagwright", "propose", targetKey(target), ...words, "--pr"].map(shellWord).join(" ");
}

function oneLine(text: string | undefined): string | undefined {
  return text?.replace(/\s+/g, " ");
}
