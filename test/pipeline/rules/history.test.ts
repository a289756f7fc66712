import { beforeAll, describe, expect, test } from "vitest";
import { statusIn } from "../../../src/domain/ledger/search.ts";
import { logOf } from "../../../src/pipeline/audit/log.ts";
import { auditView } from "../../../src/pipeline/audit/tips.ts";
import { recordDrift } from "../../../src/pipeline/drift.ts";
import { gatherReport } from "../../../src/pipeline/report.ts";
import { create, envelope, keyOf, rollOut, turn } from "../../support/envelopes.ts";
import { FAR } from "../../support/memory/decisions.ts";
import { AGENT, startMemoryWorld, type MemoryWorld } from "../../support/memory/world.ts";

let world: MemoryWorld;

beforeAll(async () => {
  world = await startMemoryWorld({ codeowners: "* @maria @tom\n" });
  const land = (request_id: string, made: object, more = {}) => world.land({ ...made, request_id }, more);
  await land("born", create("pay"));
  await land("raise", rollOut("pay", 5, 25, "1", { correlation_id: " INC-7 ", agent: { session: "run-2" } }));
  await land("late", rollOut("pay", 5, 50, "1", { reason: "Mentions raise, INC-7, run-2 and tom" }));
  await world.land(await world.rollbackOf("raise", "undo"));
  await land("off", turn("pay", false, "3"), { proposer: "maria", by: "tom" });
  await land(
    "tag",
    envelope("set_flag_metadata", "pay", { tags: null, revision: null }, { tags: ["web"] }, { rollback: undefined }),
  );
  await world.land({ "changes/broken.json": "{" });
  await land("far", create(FAR));
  world.provider.set(FAR, { flag: { ...world.provider.peek(FAR).served.flag!, percentage: 60 } });
  world.provider.readFlags = async () => new Map([["far", await world.provider.read(world.entries().at(-1).target)]]);
  await recordDrift(world.ports(), { issue: false });
});

const entryOf = (id: string) => world.entries().find(({ request_id }) => request_id === id);
const timeOf = (id: string) => Date.parse(entryOf(id).at);

describe("the log", () => {
  async function found(filter: object, last?: number) {
    const ports = world.ports();
    const entries: any[] = [];
    for await (const batch of logOf(ports, (await auditView(ports)).ledger, filter, last)) entries.push(...batch);
    return entries.map((entry) => entry.request_id ?? statusIn(entry)).join(" ");
  }

  test.each([
    [{}, "genesis born raise late undo off tag rejected observation far far drift"],
    [{ flag: "pay" }, "born raise late undo off tag"],
    [{ flag: "outside/*/f*" }, "observation far far drift"],
    [{ request: "raise" }, "raise"],
    [{ request: "broken" }, "rejected"],
    [{ parent: "raise" }, "undo"],
    [{ family: "raise" }, "raise undo"],
    [{ incident: "inc-7" }, "raise undo"],
    [{ session: "run-2" }, "raise"],
    [{ proposer: "@Maria" }, "off"],
    [{ proposer: "owners" }, "off"],
    [{ approver: "TOM" }, "off"],
    [{ approver: "to" }, ""],
    [{ statuses: ["stale", "attempt", "drift"] }, "late far drift"],
    [{ flag: "pay", statuses: ["applied"], proposer: AGENT }, "born raise undo tag"],
  ])("with %j", async (filter, ids) => {
    expect(await found(filter)).toBe(ids);
  });

  test("a span takes its first moment and leaves out its last", async () => {
    expect(await found({ sinceMs: timeOf("raise"), untilMs: timeOf("undo") })).toBe("raise late");
  });

  test("the last few come oldest first", async () => {
    expect(await found({ flag: "pay" }, 2)).toBe("off tag");
  });
});

describe("the report", () => {
  const report = (sinceMs?: number) => gatherReport(world.ports(), { patterns: [], sinceMs });

  test("has a step for each change of what was served, and none for a refusal or for metadata", async () => {
    expect((await report()).rollouts).toMatchObject([
      {
        flag: FAR,
        steps: [
          { percentage: 5, cause: "change", request_id: "far" },
          { percentage: 60, cause: "outside", request_id: undefined },
        ],
      },
      {
        flag: keyOf("pay"),
        steps: [
          { on: true, percentage: 5, rules: [], request_id: "born", approver: "maria" },
          { on: true, percentage: 25, cause: "change" },
          { on: true, percentage: 5, cause: "rollback" },
          { on: false, percentage: 5, approver: "tom" },
        ],
      },
    ]);
  });

  test("counts by proposer, and names the causes by flag", async () => {
    const { proposers, friction } = await report();

    expect(proposers).toMatchObject([
      { proposer: AGENT, applied: 5, refused: 1, conflicts: 1 },
      { proposer: "maria", applied: 1, refused: 0, conflicts: 0 },
    ]);
    expect(friction).toMatchObject([
      { flag: keyOf("pay"), causes: [{ code: "stale", count: 1 }], last_at: entryOf("late").at },
      { flag: null, causes: [{ code: "invalid-json", count: 1 }] },
    ]);
  });

  test("from a time on, keeps only the step before it, and counts nothing earlier", async () => {
    const { rollouts, proposers } = await report(timeOf("undo"));

    expect(rollouts[1].steps.map(({ request_id }) => request_id)).toEqual(["raise", "undo", "off"]);
    expect(proposers[0]).toMatchObject({ applied: 3, conflicts: 0 });
  });
});
