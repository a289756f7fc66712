import * as fc from "fast-check";
import { expect, test } from "vitest";
import { drive, freshName, isIn } from "./driver.ts";

const condition = fc.constantFrom(
  isIn("key", "ana"),
  isIn("key", "ana", "tom"),
  isIn("plan", "pro"),
  isIn("plan", "free"),
  { attribute: "plan", op: "not_in", values: ["pro"] },
  { attribute: "key", op: "starts_with", values: ["t"] },
  { attribute: "seats", op: "gt", value: 5 },
);
const conditions = fc.array(condition, { maxLength: 2 });
const variant = fc.constantFrom("small", "large", "huge");

/** A switch-off, or a retreat. */
export const ANY_WAY_OUT = fc.constantFrom({ enabled: false }, { enabled: false, percentage: 0 });

export const CONTEXTS = ["ana", "tom", "eve"].flatMap((key) =>
  ["pro", "free", "team"].flatMap((plan) => [1, 9].map((seats) => ({ key, plan, seats }))),
);

/** Sequences of edits to one part of a flag each. */
export function editSequences(percentages) {
  const percentage = fc.constantFrom(...percentages);
  const rule = fc.record(
    { id: fc.constantFrom("a", "b", "c"), when: conditions, percentage, variant },
    { requiredKeys: ["id", "when", "percentage"] },
  );
  const rules = fc.uniqueArray(rule, { maxLength: 3, selector: ({ id }) => id });
  const parts = { enabled: fc.boolean(), percentage, variant, rules, allowlist: conditions, exclude: conditions };
  return fc.array(fc.oneof(...Object.entries(parts).map(([part, value]) => fc.record({ [part]: value }))), {
    minLength: 3,
    maxLength: 7,
  });
}

/** Creates a flag that serves text, and applies the edits that are not refused. Gives its name and the last result. */
export async function applyEdits(server, edits) {
  const { change, plan } = drive(server);
  const name = freshName();
  const results = [
    await change(name, { variant: "small", fallback: server.type === "unleash" ? false : "old", percentage: 0 }),
  ];
  for (const edit of edits) {
    const { prepared } = await plan(name, edit);
    // Unleash's alternatives cannot express every list of rules. Nothing else here may be refused.
    if (prepared.refused?.startsWith("Unleash tries every strategy")) continue;
    results.push(await change(name, edit));
  }
  return { name, results };
}

export function generatedTests(open, numRuns) {
  test("any sequence of edits reads back as predicted, and any earlier state can be restored", async () => {
    await using server = await open();
    const property = fc.property(editSequences([0, 30, 100]), fc.nat(), async (edits, pick) => {
      const { name, results } = await applyEdits(server, edits);
      const { readBack: before } = results[pick % results.length];

      await drive(server).rollBack(name, { before });
      expect((await server.peek(name)).enabled).toBe(before.served.flag.enabled);
    });
    await fc.assert(property, { seed: 1, numRuns });
  });
}
