import { create, rollOut, turn } from "./envelopes.ts";
import { startWorld, type WorldOptions } from "./world.ts";

/** Text that would do harm in a page, a spreadsheet, a terminal or a job's log. */
export const HOSTILE =
  '=cmd|"x",;@SUM(1) <img src=x onerror="document.title=1"></style><script>document.title=1</script>\u001b[2J\u202e\n::error::x ##[error]';

/**
 * A made-up week, from 4 January 2027: the agent raises express_pay and it is rolled back, three of its requests go
 * stale, one is merged by the wrong person, and tom switches search off.
 */
export async function startHistory(options: WorldOptions = {}) {
  const flags = { express_pay: { description: HOSTILE }, search: { percentage: 100, expires_at: "2027-01-09" } };
  const world = await startWorld({ owners: ["maria", "tom"], flags, ...options });
  const raise = rollOut("express_pay", 5, 25, "1", {
    correlation_id: "INC-7",
    reason: HOSTILE,
    agent: { session: "run-7" },
  });
  const off = turn("search", false);
  await world.land(create("staging/express_pay", { percentage: 100 }));
  world.advance("1d");
  await world.land(raise);
  world.advance("1d");
  for (const to of [30, 40, 50]) await world.merge(await world.open(rollOut("express_pay", 5, to)));
  await world.merge(await world.open(rollOut("express_pay", 25, 60, "2")), { by: "sam" });
  await world.apply();
  world.advance("1d");
  const rollback = await world.accept(await world.json(`rollback ${raise.request_id} --pr`), { by: "tom" });
  await world.land(off, { proposer: "tom" });
  world.advance("4d");
  return { world, raise, rollback, off };
}
