import { expect, test } from "vitest";
import { SERVED_FLAG } from "../../support/envelopes.ts";
import { drive, freshName, isIn, rule, segmentNamed } from "./driver.ts";

const brazil = rule("brazil", 50, isIn("country", "BR", "PT"));
const pro = rule("pro", 50, isIn("plan", "pro"), { attribute: "seats", op: "gte", value: 10.5 });
const archive = (served) => ({ ...served, archived: true });

const EDITS = {
  "switching off": { enabled: false },
  "a percentage": { percentage: 25 },
  "a rule's percentage": { rules: [{ ...brazil, percentage: 80 }, pro] },
  "a new rule": {
    rules: [rule("staff", 100, { attribute: "email", op: "ends_with", values: ["@acme.test"] }), brazil, pro],
  },
  "a rule for everyone": { rules: [brazil, pro, rule("all", 20)] },
  "removing a rule": { rules: [pro] },
  "replacing a rule": { rules: [rule("brazil", 50, { attribute: "app", op: "version_gt", value: "2.1.0" }), pro] },
  "a date": {
    rules: [rule("brazil", 50, { attribute: "currentTime", op: "after", value: "2027-03-01T00:00:00Z" }), pro],
  },
  "moving a rule": { rules: [pro, brazil] },
  "the allowlist": { allowlist: [isIn("key", "ana", "tom"), isIn("team", "qa")] },
  "the exclusions": { exclude: [isIn("key", "vip"), { attribute: "region", op: "starts_with", values: ["cn-"] }] },
  "a retreat": { percentage: 0, enabled: false },
};

/** What every outside provider must be able to do. `open` gives a test server to dispose of. */
export function operationTests(open) {
  test.for(Object.entries(EDITS))("%s is read back as requested, and can be rolled back", async ([, edit]) => {
    await using server = await open();
    const { change, rollBack } = drive(server);
    const name = freshName();
    await change(name, { rules: [brazil, pro] });

    const result = await change(name, edit);

    expect(result.readBack.served).toEqual(result.wanted);
    expect(result.readBack.revision).not.toBe(result.before.revision);
    await rollBack(name, result);
  });

  test("a new flag starts off and at 0% elsewhere, where it can then be configured", async () => {
    await using server = await open();
    const name = freshName();

    const created = await drive(server).change(name, {});

    expect(created.before).toMatchObject({ revision: null, served: {} });
    expect(created.after).toEqual({ flag: SERVED_FLAG });
    const buckets = server.type === "launchdarkly" ? ["splits by user"] : [];
    expect(created.effects).toEqual(["every environment", ...buckets].map((text) => expect.stringContaining(text)));
    expect(await server.peek(name)).toEqual({ enabled: true, percentage: 5 });
    expect(await server.peek(name, "staging")).toEqual({ enabled: false, percentage: 0 });
    await drive(server, "staging").change(name, { enabled: true, percentage: 40 });
    expect(await server.peek(name, "staging")).toEqual({ enabled: true, percentage: 40 });
    expect((await drive(server).read(name)).revision).toBe(created.readBack.revision);
  });

  test("a variant changes for the rules that follow it, and not for one with its own", async () => {
    await using server = await open();
    const { change, rollBack } = drive(server);
    const name = freshName();
    const rules = [{ ...brazil, variant: { model: "pt" } }, pro];
    const fallback = server.type === "unleash" ? false : { model: "old" };
    await change(name, { variant: { model: "small" }, fallback, rules, allowlist: [isIn("key", "ana")] });

    const result = await change(name, { variant: { model: "large" } });

    expect(result.readBack.served).toEqual(result.wanted);
    await rollBack(name, result);
  });

  test("a rule that the model cannot hold is shown in full and survives changes around it", async () => {
    await using server = await open();
    const { change, rollBack, seed } = drive(server);
    const name = await seed({ percentage: 10, oddRule: true });

    const added = await change(name, { rules: [brazil] });
    const off = await change(name, { enabled: false });

    expect(JSON.stringify(added.before.served.unmodelled.rules.odd)).toMatch(/email.*\+beta/);
    expect(off.after.unmodelled).toMatchObject({
      rules: added.before.served.unmodelled.rules,
      order: ["odd", "brazil"],
    });
    expect(off.calls).toHaveLength(1);
    await rollBack(name, added);
  });

  test("archiving names the environments where the flag is on, and can be rolled back", async () => {
    await using server = await open();
    const { change, refusal, rollBack, seed, target } = drive(server);
    const name = await seed({ percentage: 30 });
    await server.editByHand(name, { enabled: true, environment: "staging" });

    const archived = await change(name, archive);

    expect(archived.before.siblings).toEqual([{ ...target(name), environment: "staging" }]);
    expect(archived.effects.join()).toContain("also on in staging");
    expect(archived.after).toEqual(archived.wanted);
    expect(await refusal(name, { percentage: 50 })).toContain("archived");
    await rollBack(name, archived);
  });

  test("a flag is never deleted", async () => {
    await using server = await open();
    const { refusal, seed } = drive(server);
    expect(await refusal(await seed(), () => ({}))).toContain("archive it");
  });

  test("a prerequisite moves its dependent's revision and cannot be archived", async () => {
    await using server = await open();
    const { change, read, refusal, rollBack, seed, target } = drive(server);
    const [parent, child] = [await seed(), await seed()];
    expect(await refusal(child, { prerequisites: ["absent"] })).toContain("absent");

    const added = await change(child, { prerequisites: [parent] });
    await server.editByHand(parent, { enabled: false });
    await server.editByHand(parent, { enabled: true });

    expect(added.after).toEqual(added.wanted);
    expect((await read(child)).revision).not.toBe(added.readBack.revision);
    expect((await read(parent)).dependents).toContainEqual(target(child));
    expect(await refusal(parent, archive)).toContain(child);
    await rollBack(child, await change(child, archive));
    await rollBack(child, added);
  });

  test("a segment can be created, used, edited and rolled back, but never deleted", async () => {
    await using server = await open();
    const { change, read, refusal, rollBack, seed, target } = drive(server);
    const [name, segment] = [await seed({ percentage: 0 }), segmentNamed(freshName("segment"))];
    const holding =
      (...conditions) =>
      () => ({ segment: { match: "all", conditions } });
    const created = await change(segment, holding(isIn("plan", "pro")));
    const used = await change(name, { rules: [rule("paying", 100, { op: "in_segment", segment: segment.name })] });

    const edited = await change(segment, holding(isIn("country", "BR"), isIn("plan", "pro")));
    await rollBack(segment, edited);

    expect(edited.after).toEqual(edited.wanted);
    expect(edited.before.dependents).toEqual([target(name)]);
    expect((await read(segment)).revision).not.toBe(created.readBack.revision);
    expect((await read(name)).revision).not.toBe(used.readBack.revision);
    expect(await refusal(segment, () => ({}))).toContain("never deleted");
    await rollBack(name, used);
  });
}
