import { inspect } from "node:util";
import { expect, test } from "vitest";
import { CannotTell } from "../../../src/domain/cannot-tell.ts";
import { startWorld } from "./world.ts";

test.concurrent.for([502, "hang_up", "cut_short", "rate_limit", "secondary_rate_limit"] as const)(
  "a read is tried again after %s",
  async (answer, { expect }) => {
    await using world = await startWorld();
    await world.propose();
    world.faults.failures.push({ answer, times: 1, waitSeconds: answer === "rate_limit" ? 0 : 1 });

    expect(await world.forge().pullRequests.listOpen(5)).toHaveLength(1);
    expect(world.requests).toHaveLength(2);
  },
);

test.concurrent.for([
  [503, "GitHub answered 503", 3],
  ["cut_short", "cut short", 3],
  ["rate_limit", "when the rate limit has reset", 1],
  ["secondary_rate_limit", "when the rate limit has reset", 1],
  [403, "the token needs `pull-requests: read`", 1],
] as const)("a read that keeps failing with %s is not an empty list", async ([answer, cause, tries], { expect }) => {
  await using world = await startWorld();
  world.faults.failures.push({ answer });

  const error = await world
    .forge()
    .pullRequests.listOpen(5)
    .catch((thrown) => thrown);
  expect(error).toBeInstanceOf(CannotTell);
  expect(error.message).toContain(cause);
  expect(world.requests).toHaveLength(tries);
});

test.for([502, "hang_up"] as const)("a write whose reply is lost to %s is not sent again", async (answer) => {
  await using world = await startWorld();
  const number = await world.propose();
  world.faults.failures.push({ on: /^POST/, answer, afterEffect: true, times: 1 });
  const { pullRequests } = world.forge();

  await expect(pullRequests.comment(number, "one")).rejects.toThrow(CannotTell);
  await pullRequests.comment(number, "two");
  expect(world.comments().map(({ body }) => body)).toEqual(["one", "two"]);
});

test("a comment that is too long fails with GitHub's reason", async () => {
  await using world = await startWorld();
  world.faults.maxBodyLength = 3;

  await expect(world.forge().pullRequests.comment(await world.propose(), "four")).rejects.toThrow("Body is too long");
});

test("an error never holds the token, even if the server repeats it", async () => {
  await using world = await startWorld();
  world.faults.failures.push({ answer: 401, message: `Bad credentials: ${world.token()}` });

  const error = await world
    .forge()
    .pullRequests.get(1)
    .catch((thrown) => thrown);
  expect(error.message).toContain("wrong or has expired");
  expect(inspect(error, { depth: null })).not.toContain(world.token());
});

test("a malformed repository name is refused before any request", async () => {
  await using world = await startWorld();

  expect(() => world.forge({ repository: "flags" })).toThrow("owner/name");
  expect(() => world.forge({ repository: "example.com/flags" })).toThrow("owner/name");
});
