import { digestOf, sameJson } from "./canonical-json.ts";
import { canonicalPart } from "./canonical-part.ts";
import { holdsCredential } from "./credentials.ts";
import { conform } from "./document/conform.ts";
import { parseJson } from "./document/json.ts";
import { fromText, unreadable, type Parsed } from "./document/text.ts";
import type { AnyEnvelope, Envelope } from "./envelope-schema.ts";
import { place, type Finding, type Problem, type Source } from "./finding.ts";
import { isForward, OPERATION_NAMES, OPERATIONS } from "./operations/index.ts";
import type { Part } from "./part.ts";
import type { Target } from "./served.ts";
import { REQUEST_ID_PATTERN, sibling } from "./target.ts";

export const MAX_ENVELOPE_BYTES = 1024 * 1024;
const MAX_FINDINGS = 50;
const REQUEST_ID = new RegExp(REQUEST_ID_PATTERN);

/** A valid envelope. `expected` and `requested` are canonical; `envelope` is as it was written. */
export interface Request {
  id: string;
  envelope: Envelope;
  digest: string;
  target: Target;
  expected: Envelope["expected"];
  requested: Part;
  source: Source;
}

export type ReadEnvelope =
  | { ok: true; request: Request }
  /** `json` is there when the file is sound JSON that is safe to keep. */
  | { ok: false; findings: Finding[]; id?: string; json?: unknown; digest?: string };

/** What git holds at a path. A file past the size limit is not read. */
export type FileContent = Uint8Array | "too-large" | "not-a-file";

export function isRequestId(text: string): boolean {
  return REQUEST_ID.test(text);
}

/** Reads untrusted bytes. `secrets` are the credentials that this process holds. */
export function readEnvelope(file: string, content: FileContent, secrets: readonly string[] = []): ReadEnvelope {
  const parsed = parseFile(file, content, secrets);
  if (!parsed.ok) return { ok: false, findings: parsed.findings.slice(0, MAX_FINDINGS) };
  const json = parsed.value;
  const { operation, request_id: id }: Record<string, unknown> = typeof json === "object" ? { ...json } : {};
  const checked = conform<typeof AnyEnvelope>(OPERATION_NAMES.find((name) => name === operation) ?? "envelope", parsed);
  const request = checked.ok ? requestFrom(checked.value, checked.source) : checked.findings;
  if (!Array.isArray(request)) return { ok: true, request };
  const identity = typeof id === "string" && isRequestId(id) ? { id } : {};
  return { ok: false, findings: request.slice(0, MAX_FINDINGS), json, digest: digestOf(json), ...identity };
}

function parseFile(file: string, content: FileContent, secrets: readonly string[]): Parsed<unknown> {
  if (content === "not-a-file") {
    const message = "This is a symbolic link, a submodule or a folder.";
    return unreadable(file, { code: "not-a-file", message, fix: "Give the envelope's own file." });
  }
  if (content === "too-large" || content.length > MAX_ENVELOPE_BYTES) {
    const message = "The file is larger than 1 MiB.";
    return unreadable(file, { code: "too-large", message, fix: "Split a long list of ids into segments." });
  }
  if (!/^[\w ./+@()-]+\.json$/i.test(file)) {
    const message = "An envelope's path is plain ASCII and ends in .json.";
    return unreadable(file, { code: "invalid-file-name", message, fix: "Name it <request_id>.json." });
  }
  return fromText(file, content, (text) => {
    const parsed = parseJson(file, text);
    // Escapes can hide a credential from a search of the text, so the parsed strings are searched too.
    const unescaped =
      text.includes("\\") && JSON.stringify(parsed.ok ? parsed.value : parsed.findings).replace(/\\./g, " ");
    if (!holdsCredential(text, secrets) && !(unescaped && holdsCredential(unescaped, secrets))) return parsed;
    const line = text.split("\n").findIndex((each) => holdsCredential(each, secrets)) + 1;
    const fix = "Revoke that credential, since git keeps it, and propose again without it.";
    const problem = { code: "credential", message: "The envelope holds what looks like a credential.", fix };
    return unreadable(file, problem, { line: Math.max(line, 1), column: 1 });
  });
}

function requestFrom(envelope: Envelope, source: Source): Request | Finding[] {
  const address = envelope.flag ?? envelope.segment;
  if (address === undefined || (envelope.flag && envelope.segment)) {
    const message = "An envelope names one flag or one segment.";
    return place(source, [{ code: "missing-field", message, fix: 'Give either "flag" or "segment".' }]);
  }
  const expected = canonicalPart(envelope.expected);
  const written = canonicalPart(envelope.requested ?? {});
  const operation = isForward(envelope.operation) ? OPERATIONS[envelope.operation] : undefined;
  const requested = withoutDefaults(written, operation?.defaults?.(written));
  const problems: Problem[] = operation?.malformed?.({ expected, requested }) ?? [];
  if (problems.length > 0) return place(source, problems);
  const rollback = envelope.rollback && canonicalPart(envelope.rollback);
  const digest = digestOf({ ...envelope, $schema: undefined, expected, requested, rollback });
  const target: Target = sibling(address, envelope.flag ? "flag" : "segment", address.name);
  return { id: envelope.request_id, envelope, digest, target, expected, requested, source };
}

function withoutDefaults(part: Part, defaults: Record<string, unknown> | undefined): Part {
  if (defaults === undefined) return part;
  return Object.fromEntries(
    Object.entries(part).filter(([key, value]) => !(key in defaults && sameJson(value, defaults[key]))),
  );
}
