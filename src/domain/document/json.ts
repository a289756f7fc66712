import { parse, type MemberNode, type Node, type ValueNode } from "@humanwhocodes/momoa";
import { hasLoneSurrogate } from "../canonical-json.ts";
import { messageOf } from "../cannot-tell.ts";
import { quoted, TOP, type Finding, type Pointer, type Position } from "../finding.ts";
import { unreadable, type Parsed } from "./text.ts";

const MAX_JSON_DEPTH = 32;
const TOO_DEEP = {
  code: "too-deep",
  message: `The JSON is nested more than ${MAX_JSON_DEPTH} levels deep.`,
  fix: "Flatten the value.",
};

/** Parses JSON, and refuses whatever a reviewer and a program could read differently. */
export function parseJson(file: string, text: string): Parsed<unknown> {
  const read = quickly(text) ?? carefully(file, text);
  if (!read.ok) return read;
  // Parsed on demand: few files have findings, and thousands of trees are large.
  let tree: ValueNode | undefined;
  return { ...read, source: { file, locate: (pointer) => locate((tree ??= parse(text).body), pointer) } };
}

type Sound = { ok: true; value: unknown };

/** Without these in its text, a file has no forbidden key, lone surrogate or unsafe number. */
const SUSPECT = /\\u|\p{Surrogate}|__proto__|\d{16}|\d[eE][+-]?\d+\s*([,\]}]|$)/u;
const KEY_END = /"\s*:/g;

/** JSON.parse, for the usual file in which `carefully` can be shown to find nothing. */
function quickly(text: string): Sound | undefined {
  if (SUSPECT.test(text)) return undefined;
  try {
    const value: unknown = JSON.parse(text);
    // A key that appeared twice is there only once.
    return (text.match(KEY_END)?.length ?? 0) === keysIn(value, 1) ? { ok: true, value } : undefined;
  } catch {
    return undefined;
  }
}

/** NaN if it is nested as deep as the limit. */
function keysIn(value: unknown, depth: number): number {
  if (typeof value !== "object" || value === null) return 0;
  if (depth >= MAX_JSON_DEPTH) return NaN;
  const children: unknown[] = Object.values(value);
  let count = Array.isArray(value) ? 0 : children.length;
  for (const child of children) count += keysIn(child, depth + 1);
  return count;
}

function carefully(file: string, text: string): Sound | Parsed<never> {
  let root: ValueNode;
  try {
    root = parse(text).body;
  } catch (error) {
    if (error instanceof RangeError) return unreadable(file, TOO_DEEP);
    const message = `The file is not valid JSON: ${messageOf(error)
      .replace(/\s*\(\d+:\d+\)$/, "")
      .slice(0, 120)}`;
    const fix = "Use straight double quotes, with no comments and no comma after the last item.";
    return unreadable(file, { code: "invalid-json", message, fix }, isPosition(error) ? error : TOP);
  }
  const findings: Finding[] = [];
  const value = valueOf(root, 0, (node, problem) => findings.push({ ...problem, file, ...startOf(node) }));
  return findings.length > 0 ? { ok: false, findings } : { ok: true, value };
}

type Report = (node: Node, problem: Pick<Finding, "code" | "message" | "fix">) => void;

function valueOf(node: ValueNode, depth: number, report: Report): unknown {
  if (depth > MAX_JSON_DEPTH) return report(node, TOO_DEEP);
  switch (node.type) {
    case "Object":
      return objectOf(node.members, depth, report);
    case "Array":
      return node.elements.map((element) => valueOf(element.value, depth + 1, report));
    case "String":
      if (hasLoneSurrogate(node.value)) {
        const message = "The string has half of a surrogate pair, which is no character.";
        report(node, { code: "invalid-unicode", message, fix: "Write the whole character, or remove it." });
      }
      return node.value;
    case "Number":
      if (Math.abs(node.value) > Number.MAX_SAFE_INTEGER) {
        const message = "The number is too large to be read exactly.";
        report(node, { code: "unsafe-number", message, fix: "Write it as a string, in quotes." });
      }
      return node.value;
    case "Boolean":
      return node.value;
    default:
      return null;
  }
}

function objectOf(members: MemberNode[], depth: number, report: Report): Record<string, unknown> {
  const object: Record<string, unknown> = {};
  for (const member of members) {
    const key = keyOf(member);
    if (key === "__proto__" || hasLoneSurrogate(key)) {
      report(member, { code: "forbidden-key", message: `${quoted(key)} cannot be a key.`, fix: "Rename it." });
    } else if (Object.hasOwn(object, key)) {
      report(member, { code: "duplicate-key", message: `The key ${quoted(key)} appears twice.`, fix: "Keep one." });
    } else {
      object[key] = valueOf(member.value, depth + 1, report);
    }
  }
  return object;
}

function keyOf({ name }: MemberNode): string {
  return name.type === "String" ? name.value : name.name;
}

function locate(node: ValueNode, [step, ...rest]: Pointer, nearest: Node = node): Position {
  const child =
    node.type === "Object"
      ? node.members.find((member) => keyOf(member) === step)
      : node.type === "Array"
        ? node.elements[Number(step)]
        : undefined;
  return child === undefined ? startOf(nearest) : locate(child.value, rest, child);
}

function startOf(node: Node): Position {
  return { line: node.loc.start.line, column: node.loc.start.column };
}

function isPosition(error: unknown): error is Position {
  return error instanceof Error && "line" in error && "column" in error;
}
