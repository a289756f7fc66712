import { expect } from "vitest";
import { createLaunchDarklyProvider } from "../../../src/adapters/launchdarkly/provider.ts";
import { createUnleashProvider } from "../../../src/adapters/unleash/provider.ts";
import { canonicalFlag } from "../../../src/domain/canonical-flag.ts";
import { sameJson } from "../../../src/domain/canonical-json.ts";
import { SERVED_FLAG } from "../../support/envelopes.ts";

let names = 0;
/** Tests that share a real service must not share flags. */
export const freshName = (stem = "flag") => `${stem}_${++names}`;

export const isIn = (attribute, ...values) => ({ attribute, op: "in", values });
export const rule = (id, percentage, ...when) => ({ id, when, percentage });
export const segmentNamed = (name) => ({ name, type: "segment" });

/** Off and 0% together stand for a retreat, the only operation that asks for both. */
const purposeOf = (edit) => (edit.enabled === false && edit.percentage === 0 ? "retreat" : edit.purpose);

export function providerFor(settings, type) {
  return (type === "unleash" ? createUnleashProvider : createLaunchDarklyProvider)(settings);
}

/** Uses an adapter as the pipeline does. A subject is a flag's name or `segmentNamed(…)`; an edit is fields of the flag or a function of `Served`. */
export function drive(server, environment = "production") {
  const provider = providerFor(server.settings(environment), server.type);
  const target = (subject) => ({
    project: "shop",
    environment,
    type: "flag",
    ...(subject.name ? subject : { name: subject }),
  });
  const read = (subject, options?) => provider.read(target(subject), options);

  async function plan(subject, edit) {
    const before = await read(subject, { prerequisites: edit.prerequisites });
    const { served } = before;
    const wanted =
      typeof edit === "function"
        ? edit(served)
        : { ...served, flag: canonicalFlag({ ...SERVED_FLAG, ...served.flag, ...edit }) };
    return {
      before,
      wanted,
      prepared: before.prepare({
        served: wanted,
        requestId: "ffchg_test",
        kind: "experiment",
        purpose: purposeOf(edit),
      }),
    };
  }

  async function attempt(subject, edit) {
    const { before, wanted, prepared } = await plan(subject, edit);
    if ("refused" in prepared) return { before, wanted, ...prepared };
    const receipt = await provider.write(prepared.calls);
    const readBack = await read(subject);
    const raced = await readBack.raced({ ...before.served, revision: before.revision }, prepared.calls);
    const applied = !raced && sameJson(readBack.served, prepared.after);
    return { before, wanted, ...prepared, receipt, readBack, raced, applied };
  }

  /** Asserts that the change is accepted and reads back as predicted. */
  async function change(subject, edit) {
    const result = await attempt(subject, edit);
    expect(result.refused).toBeUndefined();
    expect(result.receipt.message).toBeUndefined();
    expect(result.readBack.served).toEqual(result.after);
    expect(result.raced).toBeUndefined();
    return result;
  }

  /** Asserts that the change is refused with nothing written, and gives the reason and the fix. */
  async function refusal(subject, edit) {
    const writes = server.writes().length;
    const { refused, fix } = await attempt(subject, edit);
    expect(server.writes()).toHaveLength(writes);
    expect([refused, fix]).toEqual([expect.any(String), expect.any(String)]);
    return `${refused} ${fix}`;
  }

  async function rollBack(subject, { before: { served } }) {
    const { readBack } = await change(
      subject,
      Object.assign(() => served, { prerequisites: served.flag?.prerequisites, purpose: "rollback" }),
    );
    expect(readBack.served).toEqual(served);
  }

  /** Creates a flag by hand and gives its name. */
  async function seed(state?) {
    const name = freshName();
    await server.createByHand(name, state);
    return name;
  }

  return { provider, target, read, plan, attempt, change, refusal, rollBack, seed };
}
