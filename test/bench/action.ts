import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { runAction } from "../support/action.ts";
import { create, turn } from "../support/envelopes.ts";
import { startWorld, type World } from "../support/world.ts";
import { duration, race, within, type Row } from "./race.ts";

const applyOn = (world: World) => runAction(world, { with: { command: "apply", "ledger-key": world.ledgerKey } });

/** Merges `pending` other pull requests and then a switch-off. The task times the Action until the flag is published. */
async function switchingOff(world: World, pending: number) {
  for (let index = 0; index < pending; index++) await world.merge(await world.open(create(`other_${index}`)));
  await world.merge(await world.open(turn("express_pay", false)));
  const before = await world.ledgerTip();
  return async () => {
    const { activity, faults } = world.github;
    const [pushes, start] = [activity.length, performance.now()];
    let ended = false;
    const running = applyOn(world).finally(() => (ended = true));
    while (activity.length === pushes && !ended) await sleep(2);
    const ms = performance.now() - start;
    // The rest of the run would pace two hundred result comments.
    faults.failures = [{ on: /^POST /, answer: 403 }];
    faults.refusedRefs = ["refs/heads/flagwright/ledger"];
    await running;
    Object.assign(faults, { failures: [], refusedRefs: [] });
    const first = await world.origin("show", `${activity[pushes]!.after}:published/storefront/production/flags.json`);
    assert.equal(JSON.parse(first).config.flags.express_pay.enabled, false);
    await world.origin("update-ref", "refs/heads/flagwright/ledger", before.trim());
    return ms;
  };
}

export async function action(): Promise<Row[]> {
  const start = () => startWorld({ forge: "github", flags: { express_pay: {} } });
  const worlds = [await start(), await start(), await start()] as const;
  try {
    const [quiet, busy, usual] = worlds;
    const [quietMs, busyMs] = await race(3, await switchingOff(quiet, 0), await switchingOff(busy, 200));
    const work = "The apply Action, from its start to a published switch-off, with 200 other changes pending";
    return [within(work, busyMs!, ["none pending", quietMs!], 2), ...(await requests(usual))];
  } finally {
    for (const world of worlds) await world[Symbol.asyncDispose]();
  }
}

async function requests(world: World): Promise<Row[]> {
  const counted = async (work: string, limit: number, run: () => ReturnType<typeof runAction>): Promise<Row> => {
    world.github.requests.splice(0);
    const start = performance.now();
    assert.equal((await run()).exit, 0);
    const { length } = world.github.requests;
    const ours = `${duration(performance.now() - start)}; GitHub requests: ${length}`;
    return { work, ours, target: `at most ${limit} requests`, met: length <= limit };
  };
  const number = await world.open(turn("express_pay", false));
  const event = { event: "pull_request_target", payload: { action: "opened", pull_request: { number } } };
  const check = await counted("The Action's `check`", 8, () =>
    runAction(world, { with: { command: "check" }, ...event }),
  );
  await world.merge(number);
  const apply = () => applyOn(world);
  return [
    check,
    await counted("The Action's `apply`", 10, apply),
    await counted("The same, with nothing to do", 3, apply),
  ];
}
