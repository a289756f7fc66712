import type { Assignment, Outcome } from "../../../src/runtime/index.ts";

/** A made-up closed conversation of two days, on one side of an even split of the flag `flow`. */
export function outcome(on: boolean, fields: Partial<Outcome> = {}, assignment: Partial<Assignment> = {}): Outcome {
  return {
    format: 1,
    conversationId: "c",
    configVersion: { epoch: 1, seq: 1 },
    decidedAt: "2027-03-01T00:00:00Z",
    closedAt: "2027-03-03T00:00:00Z",
    resolvedWithoutHuman: true,
    turns: 1,
    totalCostUsd: 0,
    toolErrors: 0,
    cameBack: null,
    toolKilled: false,
    flags: {
      flow: {
        value: on ? "new" : "stable",
        on,
        reason: on ? "in_slice" : "out_of_slice",
        rule: null,
        percentage: 50,
        revision: "1",
        converted: null,
        ...assignment,
      },
    },
    ...fields,
  };
}

export function times<T>(count: number, make: (index: number) => T): T[] {
  return Array.from({ length: count }, (_, index) => make(index));
}
