import { describe, expect, test } from "vitest";
import type { Act } from "../../src/domain/act.ts";
import { approvalOf, type Evidence, type Need } from "../../src/domain/approval/approval.ts";
import { resolveOwners, type Directory } from "../../src/domain/approval/directory.ts";
import type { PolicyFile } from "../../src/domain/policy/schema.ts";

const DAY = 86_400_000;
const NOW = Date.UTC(2027, 0, 10);
const ago = (ms: number) => new Date(NOW - ms).toISOString();
const POLICY: PolicyFile = { forge: "github", projects: {} };
const DIRECTORY: Directory = {
  teams: new Map<string, string[] | Error>([
    ["acme/web", ["Maria", "tom"]],
    ["acme/hidden", new Error("The team is hidden.")],
  ]),
  eligible: new Map<string, boolean | Error>([
    ["guest", false],
    ["vague", new Error("Access is hidden.")],
  ]),
};

const review = (id: string, ageMs = 0): Act => ({ kind: "review", by: { id, bot: false }, at: ago(ageMs) });
const late = (id: string) => review(id, DAY + 1);
const from = (owners: string, count = 1, atLeast = count): Need => ({ from: owners.split(" "), count, atLeast });
const judged = (needs: Need[], acts: Act[], more: Partial<Evidence> = {}, policy = POLICY) =>
  approvalOf(
    needs,
    { acts, author: { id: "Pat", bot: false }, merged: true, lastPushAt: ago(3 * DAY), ...more },
    { policy, directory: DIRECTORY, now: NOW },
  );

test("a change that needs nobody is waived", () => {
  expect(judged([], [review("guest")])).toEqual({ state: "waived", standings: [], notes: [] });
});

test.each<[string, string, string, Need[], Act[]]>([
  ["a review that is exactly a day old", "approved", "approved", [from("@maria")], [review("MARIA", DAY)]],
  ["a review that is older", "missing", "lapsed", [from("@maria")], [late("maria")]],
  ["one of two needs met", "missing", "missing", [from("@maria"), from("@tom")], [review("maria")]],
  ["one of two needs met late", "missing", "missing", [from("@maria"), from("@tom")], [late("maria")]],
  ["one of two needs that nobody can meet", "impossible", "impossible", [from("@maria"), from("@guest")], []],
  ["one person who is listed twice", "missing", "missing", [from("@maria @acme/web", 2)], [review("maria")]],
  ["only the proposer as an owner", "impossible", "impossible", [from("@pat", 2, 1)], [review("pat")]],
  ["only a bot as an owner", "impossible", "impossible", [from("@helper[bot]")], []],
  ["all the owners who are able", "approved", "approved", [from("@maria @pat @guest", 2, 1)], [review("maria")]],
  ["two of three owners", "approved", "approved", [from("@acme/web @ana", 2, 1)], [review("tom"), review("ana")]],
  ["a second owner by email", "impossible", "impossible", [from("@maria t@example.com", 2, 1)], [review("maria")]],
  ["an owner beside a hidden team", "approved", "approved", [from("@maria @acme/hidden")], [review("maria")]],
  ["a hidden team that may add owners", "unknown", "unknown", [from("@maria @acme/hidden", 2, 1)], [review("maria")]],
  ["a hidden team, and no review", "unknown", "missing", [from("@acme/hidden")], []],
  ["a hidden team in a met need", "missing", "missing", [from("@ana @acme/hidden"), from("@tom")], [review("ana")]],
  ["the same, met late", "unknown", "missing", [from("@ana @acme/hidden"), from("@tom")], [late("ana")]],
  ["a late review, and a hidden team", "unknown", "lapsed", [from("@ana"), from("@acme/hidden")], [late("ana")]],
  ["a reviewer whose access is hidden", "unknown", "unknown", [from("@vague")], [review("vague")]],
  ["a bystander whose access is hidden", "unknown", "missing", [from("@vague")], [review("sam")]],
])("with %s, approval is %s before the merge and %s after it", (_, before, after, needs, acts) => {
  expect([false, true].map((merged) => judged(needs, acts, { merged }).state)).toEqual([before, after]);
});

test("a standing has each person's last act, who else could approve, and who cannot be matched", () => {
  const need = from("@acme/web @guest @pat ana@example.com", 2);
  const acts = [review("maria", 2000), review("Maria", 1000)];

  expect(judged([need], acts).standings).toEqual([
    { from: need.from, needed: 2, given: [acts[1]], candidates: ["tom"], unmatchable: ["ana@example.com"] },
  ]);
});

test.each<[string, Need[], Act]>([
  ["approved", [from("@maria")], review("maria")],
  ["lapsed", [from("@maria")], late("maria")],
  ["lapsed", [from("@maria"), from("@acme/hidden")], late("maria")],
])("an approval that is %s shows who gave it, and blames nobody (%#)", (state, needs, act) => {
  const { standings, ...rest } = judged(needs, [review("guest"), act]);

  expect([rest, standings[0]?.given]).toEqual([{ state, notes: [] }, [act]]);
});

test("what could not be read is said once", () => {
  const needs = [from("@acme/hidden"), from("@acme/hidden @vague")];

  expect(judged(needs, [], { merged: false }).notes).toEqual(["The team is hidden.", "Access is hidden."]);
});

test("only the acts of those who count toward no need are explained", () => {
  const acts = [late("maria"), review("Maria"), review("tom"), review("sam")];

  expect(judged([from("@acme/web", 2), from("@ana")], acts).notes).toEqual([
    "The review by sam does not count: they are not an owner.",
  ]);
});

test.each<[string, Act, Partial<Evidence>]>([
  ["it came before the last push", review("maria", 1000), { lastPushAt: ago(1000) }],
  ["the time of the last push is not known", review("maria"), { lastPushAt: undefined }],
  ["a bot cannot approve", { ...review("maria"), by: { id: "maria", bot: true } }, {}],
  ["they have no write access", review("Guest"), {}],
  ["the proposer cannot approve their own change", review("PAT"), {}],
])("an owner's review does not count when %s", (flaw, act, more) => {
  expect(judged([from("@maria @guest @pat")], [act], more)).toMatchObject({
    state: "missing",
    notes: [`The review by ${act.by.id} does not count: ${flaw}.`],
  });
});

test("a direct merge counts without the time of the last push, and auto-merge and the queue do not", () => {
  const states = (["merge", "auto_merge", "merge_queue"] as const).map(
    (kind) => judged([from("@maria")], [{ ...review("maria"), kind }], { lastPushAt: undefined }).state,
  );

  expect(states).toEqual(["approved", "missing", "missing"]);
});

test("allow_self lets a proposer who is an owner approve, and no other", () => {
  const policy = { ...POLICY, approval: { allow_self: true } };

  expect(["@pat", "@maria"].map((owner) => judged([from(owner)], [review("pat")], {}, policy).state)).toEqual([
    "approved",
    "missing",
  ]);
});

describe("owners", () => {
  test("a team in the policy takes the place of the forge's, and of no other team", () => {
    const policy = { ...POLICY, teams: { "acme/ops": ["sam"], "acme/hidden": ["@Ana"] } };

    expect(resolveOwners(["@acme/hidden", "@Acme/Web"], policy, DIRECTORY)).toEqual({
      people: ["ana", "maria", "tom"],
      unmatchable: [],
      unknown: [],
    });
  });

  test("with plain git an email address is a person, and a team must be in the policy", () => {
    expect(resolveOwners(["Ana@example.com", "@acme/ops"], { ...POLICY, forge: "git" }, DIRECTORY)).toEqual({
      people: ["ana@example.com"],
      unmatchable: [],
      unknown: ["The members of acme/ops are not known. List them under teams in the policy."],
    });
  });
});
