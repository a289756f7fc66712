import { isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit, type ErrorCode } from "yaml";
import { messageOf } from "../cannot-tell.ts";
import type { Finding, Pointer, Position } from "../finding.ts";
import { unreadable, type Parsed } from "./text.ts";

/** Later ones mostly follow from the first. */
const MAX_SYNTAX_ERRORS = 5;
const USUAL_FIX = 'Write "key: value", line keys up, and put quotes around a value that starts with @, * or !.';
const FIXES: Partial<Record<ErrorCode, string>> = {
  TAB_AS_INDENT: "Indent with spaces.",
  DUPLICATE_KEY: "Keep one, and move the other's content under it.",
  MULTIPLE_DOCS: "Remove the --- between them.",
};

export function parseYaml(file: string, text: string): Parsed<unknown> {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true, stringKeys: true });
  const positionAt = (offset: number): Position => {
    const { line, col } = lineCounter.linePos(offset);
    return { line: Math.max(line, 1), column: Math.max(col, 1) };
  };
  const invalid = (message: string, fix: string, offset: number): Finding => ({
    code: "invalid-yaml",
    message,
    fix,
    file,
    ...positionAt(offset),
  });
  // The parser reads on past a lone CR, so a comment would swallow the rules after it.
  const loneCr = text.search(/\r(?!\n)/);
  if (loneCr >= 0) {
    const finding = invalid("A line ends in a carriage return alone.", "Save the file with LF or CRLF.", loneCr);
    return { ok: false, findings: [finding] };
  }
  const findings = [...document.errors, ...document.warnings]
    .slice(0, MAX_SYNTAX_ERRORS)
    .map(({ message, code, pos }) => invalid(`${message}.`, FIXES[code] ?? USUAL_FIX, pos[0]));
  visit(document, {
    Alias(_, alias) {
      if (alias.resolve(document) !== undefined) return;
      const fix = `Put it in quotes: "*${alias.source}".`;
      findings.push(invalid(`YAML reads *${alias.source} as an alias.`, fix, alias.range?.[0] ?? 0));
    },
  });
  if (findings.length > 0) return { ok: false, findings };
  try {
    const value: unknown = document.toJS();
    return { ok: true, value, source: { file, locate: (pointer) => positionAt(offsetOf(document.contents, pointer)) } };
  } catch (error) {
    return unreadable(file, { code: "invalid-yaml", message: messageOf(error), fix: "Use fewer aliases." });
  }
}

function offsetOf(node: unknown, [step, ...rest]: Pointer, nearest = 0): number {
  const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && key.value === step) : undefined;
  const item = isSeq(node) ? node.items[Number(step)] : undefined;
  const start = pair?.key ?? item;
  return isNode(start) ? offsetOf(pair?.value ?? item, rest, start.range?.[0] ?? nearest) : nearest;
}
