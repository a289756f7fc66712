import { expect, test } from "vitest";
import { freshName } from "../../adapters/flag-service/driver.ts";
import { startProviderWorld, type Open } from "./world.ts";

/** Adopting a provider's flags. */
export function importTests(open: Open) {
  test("import maps type, tags and maintainer, changes nothing, outlives an outside edit, and only warns of a missing date", async () => {
    await using world = await startProviderWorld(open);
    const { server } = world;
    const stem = `${freshName("old")}_`;
    await server.createByHand(`${stem}a`, { percentage: 30, tag: "payments" });
    await server.createByHand(`${stem}b`);
    await server.createByHand(`${stem}gone`, { archived: true });
    const command = `import storefront/production/${stem}* --owner @acme/payments --pr`;

    const imported = await world.json(command);
    expect(imported).toMatchObject({ exit: 0, files: [{}, {}], skipped: [] });
    await server.editByHand(`${stem}a`, { percentage: 60 });
    expect(await world.check(imported)).toMatchObject({ ok: true });
    await world.merge(imported);

    const owner = server.type === "unleash" ? "@acme/payments" : "maria@example.com";
    const metadata = { kind: "release", tags: ["payments"], owner };
    expect(await world.apply()).toMatchObject({
      exit: 0,
      results: [{ status: "applied", observed: { percentage: 60, metadata } }, { status: "applied" }],
    });
    expect(server.writes()).toEqual([]);
    expect(await world.json(command)).toMatchObject({ exit: 0, status: "no_change" });
    expect(await world.drift()).toMatchObject({ exit: 0, found: [] });
    expect(await world.json("expiry")).toMatchObject({ exit: 0, dues: [{}, {}] });
  });

  test("import names each flag that it cannot adopt, and adopts the rest", async () => {
    await using world = await startProviderWorld(open);
    const stem = `${freshName("old")}_`;
    for (const name of ["A", "a", "b~c", "good"]) await world.server.createByHand(stem + name);
    await world.server.createByHand(`${stem}tagged`, { tag: `ghp_${"madeUp".repeat(6)}` });

    const { exit, files, skipped } = await world.json(`import storefront/production/${stem}* --owner maria --pr`);

    expect([exit, files.length]).toEqual([1, 3]);
    expect(skipped).toMatchObject([
      { flag: `storefront/production/${stem}a`, why: expect.stringContaining("by case") },
      { flag: `storefront/production/${stem}b~c`, why: expect.stringContaining("ASCII") },
    ]);
  });
}

/** `open` must give a server with nothing in it, and takes its environments. */
export function bulkImportTest(open: (options: object) => any) {
  test("800 flags in four environments are adopted in one pull request, and drift then finds one edit", async () => {
    const environments = { production: "p", staging: "s", qa: "q", dev: "d" };
    await using world = await startProviderWorld(() => open({ environments }), { forge: "github" });
    const { server } = world;
    for (let at = 0; at < 800; at++) await server.createByHand(`old_${at}`, { percentage: at % 100 });

    const imported = await world.json("import storefront --owner @acme/payments --pr");
    expect([imported.exit, imported.files.length]).toEqual([0, 3200]);
    expect(await world.check(imported)).toMatchObject({ exit: 0 });
    await world.merge(imported);
    const { exit, results } = await world.apply();

    expect([exit, results.filter(({ status }) => status === "applied").length]).toEqual([0, 3200]);
    expect(world.github.comments(imported.pull_request.number).at(-1)?.body).toContain("3200 applied");
    expect(server.writes()).toEqual([]);
    await server.editByHand("old_799", { percentage: 1, environment: "qa" });
    server.requests.splice(0);
    expect((await world.drift()).found).toMatchObject([{ target: { name: "old_799", environment: "qa" } }]);
    expect(server.requests.length).toBeLessThan(server.type === "unleash" ? 3400 : 80);
  });
}
