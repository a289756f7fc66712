import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { freshName } from "../../adapters/flag-service/driver.ts";
import { codesOf, POLICY } from "../../support/world.ts";
import { json, PRO, startProviderWorld, type Open, type ProviderWorld } from "./world.ts";

const RULE = { id: "pro", when: [PRO], percentage: 100 };
const byHand = (edit) => (server, name) => server.editByHand(name, edit);

/** Everything that was ever on the ledger branch. */
const ledgerHistory = (world: ProviderWorld) => world.origin("log", "--patch", "flagwright/ledger");

/** The arguments of the `propose` command on a card, as a shell splits them. */
function commandOn(card: string): string[] {
  const [, words] = /^flagwright (propose .*)$/m.exec(card)!;
  return execFileSync("sh", ["-c", `printf '%s\\n' ${words}`], { encoding: "utf8" })
    .trimEnd()
    .split("\n");
}

/** Who holds which credential, and where one may appear. */
export function credentialTests(open: Open) {
  test("a revoked, refused, unapproved or closed request makes no call with the write credential", async () => {
    await using world = await startProviderWorld(open, {
      forge: "github",
      policy: (policy) => (policy.rules[0].max_percentage_step = 25),
    });
    const name = await world.seed();
    const raise = (percentage) => world.citing("set_rollout_percentage", name, { percentage: 10 }, { percentage });
    const revoked = await raise(20);
    await world.merge(await world.open(revoked));
    await world.editPolicy((policy) => (policy.revoked.requests = [revoked.request_id]));
    await world.merge(await world.open(await raise(90)));
    await world.merge(await world.open(await raise(21)), { by: "tom" });
    await world.push(await raise(22));
    world.github.close(await world.open(await raise(23)), { by: "maria" });

    const { results } = await world.apply();

    expect(results.map(({ status }) => status)).toEqual(["rejected", "rejected", "rejected", "rejected", "denied"]);
    expect(world.server.writes()).toEqual([]);
  });

  test("each environment can have its own credentials, and a change waits for a missing one", async () => {
    await using world = await startProviderWorld(open);
    const { read, write } = world.server.tokens;
    const name = await world.seed();
    await world.merged(name, "--percentage", "25");
    await world.merged(`staging/${name}`, "--percentage", "25");
    const env = {
      FLAGWRIGHT_READ_TOKEN: "made-up-wrong",
      FLAGWRIGHT_READ_TOKEN__STOREFRONT: read,
      FLAGWRIGHT_WRITE_TOKEN: "",
    };

    const first = await world.apply({ ...env, FLAGWRIGHT_WRITE_TOKEN__STOREFRONT__STAGING: write });
    expect(first).toMatchObject({ exit: 2, results: [{ status: "applied" }, { status: "pending" }] });
    expect(first.results[1].findings[0].message).toContain("Set FLAGWRIGHT_WRITE_TOKEN");
    expect(await world.history(name)).toEqual([]);

    const second = await world.apply({ ...env, FLAGWRIGHT_WRITE_TOKEN__STOREFRONT__PRODUCTION: write });
    expect(second).toMatchObject({ exit: 0, results: [{ status: "applied" }] });
    for (const { method, token } of world.server.requests) expect(token).toBe(method === "GET" ? "read" : "write");
  });

  test("the write credential never stands in for the read one, or for another service's", async () => {
    await using world = await startProviderWorld(open);
    const name = await world.seed();
    await world.merged(name, "--off");
    world.server.requests.splice(0);
    const causeOf = ({ results: [{ status, findings }] }) => `${status}: ${findings[0].message}`;

    expect(causeOf(await world.apply({ FLAGWRIGHT_READ_TOKEN: "" }))).toMatch(/^pending: .* FLAGWRIGHT_READ_TOKEN\./);
    const provider = { type: "launchdarkly", url: `${world.server.url}/other` };
    await world.editPolicy((policy) => (policy.projects.other = { provider, environments: { production: {} } }));
    expect(causeOf(await world.apply())).toMatch(/^pending: .* FLAGWRIGHT_READ_TOKEN__STOREFRONT\./);
    expect(world.server.requests).toEqual([]);
  });

  test("a pull request cannot give the provider another address", async () => {
    await using world = await startProviderWorld(open);
    const { url, requests } = world.server;
    const name = await world.seed();
    const moved = (await world.git("show", `main:${POLICY}`)).replace(url, `${url}/elsewhere`);
    const off = await world.citing("set_boolean_flag", name, { value: true }, { value: false });
    const alone = await world.open(off);
    const together = await world.open([off, { [POLICY]: moved }]);

    expect(codesOf(await world.check(together))).toEqual(["touches-guarded"]);
    await world.write({ [POLICY]: moved });
    expect(await world.check(alone)).toMatchObject({ ok: true });
    expect(json(requests)).not.toContain("elsewhere");
  });

  test("a token that the provider echoes is neither stored nor shown", async () => {
    await using world = await startProviderWorld(open, { forge: "github" });
    const { server } = world;
    const name = await world.seed();
    server.faults.echoToken = true;
    const outputs = [await world.change(name, "--percentage", "20")];
    const waiting = await world.propose(name, "--percentage", "25");
    server.faults.beforeNextWrite = () => (server.faults.answer = { status: 400 });
    outputs.push(await world.change(name, "--off"), await world.check(waiting), await world.drift());

    const everything = [json(outputs), json(world.github.comments()), await ledgerHistory(world)];
    for (const text of everything) {
      expect(text).toMatch(/Sent with \\*\[redacted/);
      for (const token of Object.values(server.tokens)) expect(text).not.toContain(token);
    }
  });

  test("a credential in a flag's own content is masked, stays in the provider, and does not stop a switch-off", async () => {
    await using world = await startProviderWorld(open);
    const [name, secret] = [freshName(), `ghp_${"madeUp".repeat(6)}`];
    await world.server.createByHand(name, { percentage: 10, oddRule: secret });
    await world.adopt(`storefront/production/${name}`);

    const off = await world.propose(name, "--off");
    const outputs = [await world.card(off.branch), await world.accept(off), await world.get(name), await world.drift()];

    expect(outputs[1]).toMatchObject({ status: "applied" });
    expect(await world.rollBack(outputs[1])).toMatchObject({ status: "applied" });
    expect(outputs[0]).toContain("[redacted]");
    outputs.push(await world.propose(name, "--exclude", json([PRO])));
    expect(outputs.at(-1).findings).toMatchObject([{ message: expect.stringContaining("holds a credential") }]);
    expect(json(outputs) + (await ledgerHistory(world))).not.toContain(secret);
    expect(json(world.server.writes())).not.toContain("redacted");
  });

  test.for([
    ["a rollout", byHand({ percentage: 40 }), ["--percentage", "30"], { percentage: 30 }],
    ["a switch that the ledger takes for off", byHand({ enabled: true }), ["--off"], { value: false }],
    ["a rule's removal", byHand({ percentage: 5 }), ["--remove-rule", "pro"], { rules: [] }],
    [
      "a rule that is gone",
      (server, name) => server.removeRuleByHand(name),
      ["--rule", json({ ...RULE, percentage: 50 })],
      { rules: [{ percentage: 50 }] },
    ],
  ] as const)(
    "after an outside edit, an agent with no credential gets through with the card's command: %s",
    async ([, edit, words, observed]) => {
      await using world = await startProviderWorld(open);
      const name = await world.seed({ enabled: false });
      await world.change(name, "--rule", json(RULE));
      await edit(world.server, name);
      Object.assign(world.job, { env: { FLAGWRIGHT_READ_TOKEN: world.env.FLAGWRIGHT_READ_TOKEN } });
      delete world.env.FLAGWRIGHT_READ_TOKEN;
      world.server.requests.splice(0);

      const first = await world.propose(name, ...words);
      expect([first.status, world.server.requests]).toEqual(["proposed", []]);
      expect(codesOf(await world.check(first))).toEqual(["stale"]);

      const second = await world.json(commandOn(await world.card(first.branch)));
      expect(second).toMatchObject({ exit: 0, status: "proposed" });
      expect(await world.check(second)).toMatchObject({ ok: true });
      await world.merge(second);
      expect((await world.apply()).results[0]).toMatchObject({ status: "applied", observed });
    },
  );
}
