import type { Outcome } from "../conversation/outcome.ts";
import { CAUSES } from "../conversation/state.ts";
import { REASONS } from "../evaluate.ts";
import { isRecord } from "../record.ts";
import { Fingerprints } from "./fingerprints.ts";
import * as is from "./shape.ts";

const format = is.oneOf(1);
const reason = is.oneOf(...REASONS, "provider", "provider_error");
const cause = is.oneOf(...CAUSES);

// Written out, since `is.fields` would cost most of what parsing the line does.
function outcomeShape(value: unknown): string | undefined {
  if (!isRecord(value)) return is.record(value);
  return (
    is.at("format", format(value.format)) ??
    is.at("conversationId", is.text(value.conversationId)) ??
    is.at("decidedAt", is.time(value.decidedAt)) ??
    (value.closedAt === null ? undefined : is.at("closedAt", is.time(value.closedAt))) ??
    is.at("resolvedWithoutHuman", is.truth(value.resolvedWithoutHuman)) ??
    is.at("turns", is.amount(value.turns)) ??
    is.at("totalCostUsd", is.amount(value.totalCostUsd)) ??
    is.at("toolErrors", is.amount(value.toolErrors)) ??
    (value.cameBack === null ? undefined : is.at("cameBack", is.truth(value.cameBack))) ??
    is.at("toolKilled", is.truth(value.toolKilled)) ??
    is.at("flags", assignments(value.flags))
  );
}

const assignments = is.recordOf((value) => {
  if (!isRecord(value)) return is.record(value);
  return (
    is.at("value", is.anyJson(value.value)) ??
    is.at("on", is.truth(value.on)) ??
    is.at("reason", reason(value.reason)) ??
    (value.rule === null ? undefined : is.at("rule", is.text(value.rule))) ??
    (value.percentage === null ? undefined : is.at("percentage", is.percentage(value.percentage))) ??
    (value.revision === null ? undefined : is.at("revision", is.text(value.revision))) ??
    (value.converted === null ? undefined : is.at("converted", cause(value.converted)))
  );
});

/**
 * A checker for the parsed lines of one outcomes file. It throws a TypeError that names the first field that does not
 * fit, or says that the conversation came before: counted twice, it would make the evidence look stronger than it is.
 */
export function outcomeParser(): (value: unknown) => Outcome {
  const ids = new Fingerprints();
  return (value) => {
    is.assertShape<Outcome>(outcomeShape, value, "outcome");
    if (ids.add(value.conversationId)) return value;
    const id = JSON.stringify(value.conversationId.slice(0, 80));
    throw new TypeError(`outcome.conversationId ${id} came before. Keep one line for each conversation, its latest.`);
  };
}
