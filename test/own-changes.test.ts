import { expect, test } from "vitest";
import { replayOwnChanges } from "./support/own-changes.ts";

test("this repository's own envelopes apply under its own policy, and its dated flag falls due", async () => {
  const replayed = await replayOwnChanges();
  await using world = replayed.world;

  expect(replayed.results.map(({ status }) => status)).toEqual(["applied", "applied", "applied"]);
  expect(await world.json("expiry --at 2027-06-01")).toMatchObject({ exit: 0 });
  expect(await world.json("expiry --at 2028-01-01")).toMatchObject({ exit: 1 });
});
