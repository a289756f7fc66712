import { expect, test } from "vitest";
import { checkPullRequest } from "../../../src/pipeline/check-pull-request.ts";
import { cardMarkdown } from "../../../src/views/card/card.ts";
import { envelope, rollOut, turn } from "../../support/envelopes.ts";
import { KILL, relabel } from "../../support/memory/decisions.ts";
import { receipt } from "../../support/memory/provider.ts";
import { startMemoryWorld, type MemoryWorld } from "../../support/memory/world.ts";

const start = (more = {}) =>
  startMemoryWorld({
    flags: { prompt: {}, dark: { enabled: false }, kill: { ...KILL, tools: ["refund"], guards: ["prompt"], ...more } },
  });
const cardFor = async (world: MemoryWorld, change: object) =>
  cardMarkdown((await checkPullRequest(world.ports(), { number: world.open(change), comment: false })).card);

test("a retreat of a kill switch kills", async () => {
  const world = await start();
  await world.land(
    envelope("retreat_variant", "kill", { percentage: 100, revision: "1" }, { live_conversations: "immediate" }),
  );

  expect(world.ledgerFile("published/storefront/production/flags.json").config.controls.kill.killed).toBe(true);
});

test("an outside flag is published as closed from a retreat, also an unverified one, until it reopens", async () => {
  const [FAR, TOP] = ["outside/production/far", "outside/production/top"];
  const world = await startMemoryWorld({ flags: { [FAR]: {}, [TOP]: { prerequisites: ["far"] } } });
  const controls = () => world.ledgerFile("published/outside/production/flags.json").config.controls;
  const retreat = () =>
    envelope(
      "retreat_variant",
      FAR,
      { percentage: 5, revision: world.get(FAR).revision },
      { live_conversations: "immediate" },
    );

  await world.land(retreat());
  expect(controls()).toMatchObject({ far: { closed: true }, top: { prerequisites: ["far"] } });
  await world.land(rollOut(FAR, 0, 5, world.get(FAR).revision));
  expect(controls().far).not.toHaveProperty("closed");
  world.provider.write = async () => receipt("unknown");
  expect([(await world.land(retreat())).status, controls().far.closed]).toEqual(["unverified", true]);
});

test("the card does not promise that conversations finish in a dynamic flag's variant", async () => {
  const world = await startMemoryWorld({ flags: { limit: { binding: "dynamic" } } });
  const retreat = envelope(
    "retreat_variant",
    "limit",
    { percentage: 5, revision: "1" },
    { live_conversations: "let_finish" },
  );

  expect(await cardFor(world, retreat)).toContain("at their next turn, since the flag is not frozen");
});

test("the command on a stale card has no quote or backslash of the proposer's, at which some shell would stop", async () => {
  const text = "x'; one; \\'; two ’; three";
  const change = envelope(
    "set_flag_value",
    "prompt",
    { variant: true, revision: "9" },
    { variant: text },
    { reason: text },
  );
  const command = /flagwright propose .*/.exec(await cardFor(await start(), change))![0];

  expect(command).not.toMatch(/\\['\\]|’/);
  expect(JSON.parse(/--request '(.*?)'/.exec(command)![1]!)).toEqual({ variant: text });
});

test("the card says that a lower percentage kills nothing", async () => {
  expect(await cardFor(await start(), rollOut("kill", 100, 50))).toContain("**Nothing is killed:**");
});

test("the card says that a frozen flag stays lost to live conversations when its kill is lifted", async () => {
  expect(await cardFor(await start({ enabled: false }), turn("kill", true))).toContain(
    "they get `refund` back; only new conversations get `prompt` back.",
  );
});

test("metadata that kills, or that ends a flag's expiry, is no low risk", async () => {
  const world = await start();
  const permanent = relabel(
    "prompt",
    { kind: "release", expires_at: "2027-03-01" },
    { kind: "operational", expires_at: null },
  );

  expect(await cardFor(world, relabel("dark", { binding: null }, { binding: "kill_switch" }))).toContain(
    "**medium**: it puts a kill in force",
  );
  expect(await cardFor(world, permanent)).toContain("**medium**: it makes the flag permanent");
});

test("the card says when a segment goes from all of its conditions to any", async () => {
  const world = await start();
  const conditions = ["plan", "tier"].map((attribute) => ({ attribute, op: "in", values: ["pro"] }));
  await world.land(envelope("edit_segment", "pro", { revision: null }, { conditions }));
  const loosen = envelope("edit_segment", "pro", { conditions, revision: "1" }, { match: "any", conditions });

  expect(await cardFor(world, loosen)).toContain("will match on ANY one of its conditions");
});
