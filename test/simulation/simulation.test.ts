import { expect, test } from "vitest";
import { STATUSES } from "../../src/domain/ledger/entry.ts";
import { OPERATION_NAMES } from "../../src/domain/operations/index.ts";
import { loadSimulation } from "./bundle.mjs";
import { play } from "./history.ts";

const FINDINGS = "revoked not-approved approval-lapsed on-hold edited-since set-refused step-too-large untraced".split(
  " ",
);
const FAULTS = [
  "crashes",
  "arrives late",
  "push meets a refusal",
  "write meets a lost reply",
  "write meets 429",
  "read meets 503",
];

test("500 histories keep every invariant, and reach every status, operation and fault", async () => {
  const { simulate } = await loadSimulation();
  const { histories, failures, reached } = await simulate({ count: 500 });

  expect(failures.map(({ seed, message }) => `npm run simulate -- --seed ${seed}\n${message}`)).toEqual([]);
  expect(histories).toBe(500);
  const wanted = [...STATUSES, ...OPERATION_NAMES, ...FINDINGS, ...FAULTS, "repeat", "drift", "restore"];
  expect(wanted.filter((word) => !reached[word])).toEqual([]);
}, 600_000);

test("a seed replays exactly", async () => {
  const [one, other] = [await play(7), await play(7)];
  expect([other.story, other.world.lines()]).toEqual([one.story, one.world.lines()]);
  expect((await play(8)).story).not.toEqual(one.story);
});

test.each([
  {
    guard: "the revision check",
    file: "src/domain/decide/change-of.ts",
    text: "revision !== live.revision &&",
    without: "false &&",
    found: /should be (stale|needs_review)|overwrote what its proposer had not seen/,
  },
  {
    guard: "the attempt entry",
    file: "src/pipeline/ledger/writer.ts",
    text: "idle || (await this.#commit(view, draft))",
    without: 'idle || draft.entries.some(({ type }) => type === "attempt") || (await this.#commit(view, draft))',
    found: /written before its attempt was pushed/,
  },
  {
    guard: "the approval check",
    file: "src/domain/decide/judge.ts",
    text: "approval ? unapproved(",
    without: "false ? unapproved(",
    found: /should be rejected \(not-approved\)|findings differ[^]*not-approved/,
  },
])(
  "a copy of the source without $guard fails it",
  async ({ file, text, without, found }) => {
    let altered = 0;
    const { simulate } = await loadSimulation((source: string, path: string) =>
      path.endsWith(file) ? source.replaceAll(text, () => (altered++, without)) : source,
    );
    const { failures } = await simulate({ count: 100 });

    expect(altered).toBe(1);
    expect(failures[0]?.message).toMatch(found);
  },
  120_000,
);
