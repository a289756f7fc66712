import { expect, test } from "vitest";
import { filesOf } from "../support/envelopes.ts";
import { AGENT, BY_HAND, OUTSIDE, PRODUCTION } from "./cast.ts";
import { Stage } from "./history.ts";

/** Switch-offs and other changes, on both providers, with a set and a closure among them. */
async function busyStage() {
  const stage = await Stage.open(1);
  const { forge, provider } = stage.world;
  const revisionOf = (key: string) => provider.peek(key).revision ?? "1";
  const off = (key: string) =>
    stage.people.agents.envelope("set_boolean_flag", key, { value: true, revision: revisionOf(key) }, { value: false });
  const raise = (key: string) =>
    stage.people.agents.envelope(
      "set_rollout_percentage",
      key,
      { percentage: 20, revision: revisionOf(key) },
      { percentage: 40 },
    );
  for (const each of [[raise(BY_HAND), raise(`${PRODUCTION}/beta`)], off(`${OUTSIDE}/pay`), off(`${PRODUCTION}/pay`)])
    forge.merge(forge.open(AGENT, filesOf(each)), "maria");
  forge.close(forge.open(AGENT, filesOf(off(`${PRODUCTION}/alpha`))), "maria");
  return stage;
}

test("a run may crash before or after any of its requests", async () => {
  const endings = new Set<string>();
  for (let [steps, ended] = [0, false]; !ended; steps++) {
    const stage = await busyStage();
    const job = await stage.start();
    for (let step = 0; step < steps && !job.ended; step++) await stage.step(job);
    ended = job.ended;
    stage.crash(job);
    await stage.close();

    const statusOf = (id: string) => stage.world.entries().findLast(({ request_id }) => request_id === id).status;
    endings.add(["r8", "r9", "r10", "r11", "r12"].map(statusOf).join(" "));
  }
  // Only a crash between an attempt and its write leaves a change undone, and then the flag is on hold.
  expect([...endings].sort()).toEqual([
    "applied applied applied applied denied",
    "applied applied unverified applied denied",
    "unverified applied applied applied denied",
  ]);
});
