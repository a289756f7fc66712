import { liveSeen, type Change } from "../domain/change.ts";
import { dueOf } from "../domain/decide/record.ts";
import { targetKey } from "../domain/target.ts";
import { jsonOutput, shellWord, unicodeEscapes } from "./escape.ts";

/** Shells differ on how these and backslashes are escaped, so none may reach a command that an owner pastes. */
const QUOTES = /['‘-‛]/g;

/** The same request, citing the live state, for a proposer who has looked at that state and still wants it. */
export function proposeAgain(change: Change): string {
  const { envelope, target, requested } = change.request;
  const options = {
    operation: envelope.operation,
    request: jsonWord(requested),
    expect: jsonWord(liveSeen(change)),
    reason: oneLine(envelope.reason),
    impact: oneLine(envelope.impact),
    "correlation-id": oneLine(envelope.correlation_id),
    "rollback-when": oneLine(envelope.rollback?.condition),
    "rollback-at": dueOf(change),
    session: oneLine(envelope.agent?.session),
    task: oneLine(envelope.agent?.task),
  };
  const words = Object.entries(options).flatMap(([name, text]) => (text === undefined ? [] : [`--${name}`, text]));
  return ["flagwright", "propose", targetKey(target), ...words, "--pr"].map(shellWord).join(" ");
}

function oneLine(text: string | undefined): string | undefined {
  return text?.replace(/\s+/g, " ").replace(QUOTES, "ʼ").replaceAll("\\", "/");
}

function jsonWord(value: unknown): string {
  return jsonOutput(value).replaceAll("\\\\", "\\u005c").replace(QUOTES, unicodeEscapes);
}
