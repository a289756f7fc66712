import { parseJson } from "../config.ts";
import { demand } from "../demand.ts";
import type { PublishedFile } from "../published.ts";
import { isRecord } from "../record.ts";
import * as is from "./shape.ts";

const names = is.listOf(is.text);
const version = is.fields({ epoch: is.amount, seq: is.amount });

const OPERANDS: [RegExp, is.Shape][] = [
  [/^(not_)?in$/, is.fields({ attribute: is.text, values: is.listOf(is.anyJson) })],
  [/^(starts|ends)_with$/, is.fields({ attribute: is.text, values: names })],
  [/^[lg]te?$/, is.fields({ attribute: is.text, value: is.number })],
  [/^(version_(eq|[lg]te?)|before|after)$/, is.fields({ attribute: is.text, value: is.text })],
  [/^(not_)?in_segment$/, is.fields({ segment: is.text })],
];
const unknownOperator = is.fields({ op: is.expecting("a known operator", () => false) });

const conditions = is.listOf((value) => {
  const op = isRecord(value) && typeof value.op === "string" ? value.op : "";
  return (OPERANDS.find(([operators]) => operators.test(op))?.[1] ?? unknownOperator)(value);
});

const flag = is.fields({
  enabled: is.truth,
  exclude: conditions,
  prerequisites: names,
  allowlist: conditions,
  rules: is.listOf(is.fields({ id: is.text, when: conditions, percentage: is.percentage })),
  percentage: is.percentage,
  variant: is.anyJson,
  fallback: is.anyJson,
});

const retreat = is.fields({
  live_conversations: is.oneOf("let_finish", "safe_point", "immediate"),
  version,
  request_id: is.text,
  reason: is.text,
});

const control = is.fields({
  revision: is.text,
  binding: is.oneOf("frozen", "dynamic", "kill_switch"),
  killed: is.optional(is.oneOf(true)),
  tools: is.optional(names),
  guards: is.optional(names),
  retreats: is.optional(is.listOf(retreat)),
  prerequisites: is.optional(names),
  closed: is.optional(is.oneOf(true)),
});

const publishedFile = is.fields({
  config: is.fields({
    format: is.oneOf(1),
    ledger: is.text,
    project: is.text,
    environment: is.text,
    version,
    published_at: is.text,
    flags: is.recordOf(flag),
    segments: is.recordOf(is.fields({ match: is.oneOf("all", "any"), conditions })),
    controls: is.recordOf(control),
  }),
  signature: is.fields({ key_id: is.text, value: is.text }),
});

/** Throws a TypeError that names the first field that does not fit. */
export function parsePublishedFile(text: string): PublishedFile {
  const file = parseJson(text);
  demand(file !== undefined, "The published file is not JSON.");
  is.assertShape<PublishedFile>(publishedFile, file, "file");
  return file;
}
