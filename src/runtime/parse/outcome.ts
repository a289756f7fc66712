import type { Outcome } from "../conversation/outcome.ts";
import { CAUSES } from "../conversation/state.ts";
import { REASONS } from "../evaluate.ts";
import { Fingerprints } from "./fingerprints.ts";
import * as is from "./shape.ts";

const outcomeShape = is.fields({
  format: is.oneOf(1),
  conversationId: is.text,
  decidedAt: is.time,
  closedAt: is.nullable(is.time),
  resolvedWithoutHuman: is.truth,
  turns: is.amount,
  totalCostUsd: is.amount,
  toolErrors: is.amount,
  cameBack: is.nullable(is.truth),
  toolKilled: is.truth,
  flags: is.recordOf(
    is.fields({
      value: is.anyJson,
      on: is.truth,
      reason: is.oneOf(...REASONS, "provider", "provider_error"),
      rule: is.nullable(is.text),
      percentage: is.nullable(is.percentage),
      revision: is.nullable(is.text),
      converted: is.nullable(is.oneOf(...CAUSES)),
    }),
  ),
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
