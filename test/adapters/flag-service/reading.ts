import { expect, test } from "vitest";
import { CannotTell } from "../../../src/domain/cannot-tell.ts";
import { drive, freshName, providerFor, rule } from "./driver.ts";

/** How every outside provider must read. `open` gives a test server to dispose of. */
export function readingTests(open) {
  test("an edit there and back moves the revision; a tag or another environment does not", async () => {
    await using server = await open();
    const { read, seed } = drive(server);
    const name = await seed();
    const first = await read(name);

    await server.editByHand(name, { tag: "payments" });
    await server.editByHand(name, { enabled: true, percentage: 3, environment: "staging" });
    expect((await read(name)).revision).toBe(first.revision);
    await server.editByHand(name, { enabled: false });
    await server.editByHand(name, { enabled: true });

    const last = await read(name);
    expect(last.served).toEqual(first.served);
    expect(last.revision).not.toBe(first.revision);
  });

  test("reading many flags gives what reading each gives, with the read token only", async () => {
    await using server = await open();
    const { change, provider, read, seed } = drive(server);
    const [parent, child, archived] = [
      await seed({ tag: "payments" }),
      await seed({ percentage: 0 }),
      await seed({ archived: true }),
    ];
    const segment = freshName("segment");
    await seed();
    await server.editSegmentByHand(segment, ["pro"]);
    await change(child, {
      prerequisites: [parent],
      rules: [rule("paying", 100, { op: "in_segment", segment })],
    });
    server.requests.splice(0);

    const flags = await provider.readFlags((name) => [parent, child, archived].includes(name));

    expect(new Set(flags.keys())).toEqual(new Set([parent, child]));
    for (const [name, reading] of flags) {
      const { revision, served, dependents, siblings } = await read(name);
      expect(reading).toMatchObject({ revision, served, dependents, siblings });
    }
    expect(flags.get(parent).suggested).toMatchObject({ kind: "release", tags: ["payments"] });
    expect(server.writes()).toEqual([]);
    const alone = await provider.readFlags((name) => name === child);
    expect(alone.get(child).revision).toBe(flags.get(child).revision);
  });

  test.for([
    ["project", { project: "absent" }],
    ["environment", { environments: { production: "absent" } }],
  ])("a wrong %s is not taken for a missing flag", async ([, wrong]) => {
    await using server = await open();
    const { seed, target } = drive(server);
    const provider = providerFor({ ...server.settings(), remote: { ...server.remote, ...wrong } }, server.type);

    for (const subject of [await seed(), "absent", { name: "absent", type: "segment" }]) {
      await expect(provider.read(target(subject))).rejects.toThrow(/absent.*in the policy/);
    }
    await expect(provider.readFlags(() => true)).rejects.toThrow(CannotTell);
  });

  test("the probe passes, and changes nothing", async () => {
    await using server = await open();
    const { provider, read, seed } = drive(server);
    const name = await seed();
    const { revision } = await read(name);

    expect((await provider.probe()).map(({ result }) => result)).toEqual(["ok", "ok", "ok"]);
    expect((await read(name)).revision).toBe(revision);
  });

  test("the probe names a token that is wrong, and one that is not set", async () => {
    await using server = await open();
    const credentials = {
      read: { token: "user:not-a-real-token", variable: "READ_TOKEN" },
      write: { variable: "WRITE_TOKEN" },
    };

    const probes = await providerFor({ ...server.settings(), credentials }, server.type).probe();

    expect(probes).toContainEqual({
      name: "read credential",
      result: "failed",
      detail: expect.stringContaining("READ_TOKEN"),
    });
    expect(probes).toContainEqual({
      name: "write credential",
      result: "could_not_check",
      detail: "WRITE_TOKEN is not set.",
    });
  });
}
