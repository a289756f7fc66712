import { expect, test } from "vitest";
import { checkBranch } from "../../../src/pipeline/check-local.ts";
import { create, filesOf, rollOut } from "../../support/envelopes.ts";
import { amendReadings, check, cutOff, ending, FAR } from "../../support/memory/decisions.ts";
import { AGENT, startMemoryWorld } from "../../support/memory/world.ts";

const revoke = (name: string) => (policy: any) => policy.revoked.proposers.push(name);
const narrow = ({ proposers }: any) => (proposers.agent.allow[0].flags = ["*/*/other"]);
const unchanged = () => {};

test("a code owner proposes as one, in any letter case, and only for what they own", async () => {
  const world = await startMemoryWorld({ codeowners: "* @maria\n/changes/storefront/staging/ @maria @tom\n" });

  expect(await check(world, create("staging/pay"), { by: "Tom" })).toMatchObject([
    { verdict: "write", proposer: { name: "owners", asOwner: true } },
  ]);
  expect((await check(world, create("pay"), { by: "Tom" })).map(ending)).toEqual(["rejected unknown-proposer"]);
});

test.each<[string, string, (policy: any) => unknown, string]>([
  ["a person who may be in it waits", "sam", unchanged, "pending could-not-tell"],
  ["a revoked person is refused", "sam", revoke("sam"), "rejected revoked"],
  ["a bot is in no team", "other[bot]", unchanged, "rejected unknown-proposer"],
  [
    "it does not matter if owners may not propose",
    "sam",
    ({ proposers }) => delete proposers.owners,
    "rejected unknown-proposer",
  ],
])("when the owning team cannot be read, %s", async (_, by, policy, ends) => {
  const world = await startMemoryWorld({ codeowners: "* @maria @acme/web\n", policy });
  world.forge.port.teamMembers = () => Promise.reject(new Error("The team is hidden."));
  world.merge(world.open(create("pay"), { by }));

  expect((await world.apply()).results.map(ending)).toEqual([ends]);
  expect(world.get("pay")).toBeUndefined();
});

test("a merge queue, which cannot read teams, lets pass what turns on one", async () => {
  const world = await startMemoryWorld({ codeowners: "* @acme/web\n" });

  for (const by of [AGENT, "sam"])
    expect((await check(world, create("pay"), { by, queued: true })).map(ending)).toEqual(["write"]);
});

test.each<[string, (policy: any) => unknown, string, string]>([
  ["an agent before an owner", unchanged, "write", "agent"],
  ["an owner where no agent may", narrow, "write", "owners"],
  ["one that another's revocation does not touch", revoke("owners"), "write", "agent"],
  ["one whose own revocation counts", revoke("agent"), "rejected revoked", "agent"],
  [
    "the first, to say why nobody may",
    (policy) => (narrow(policy), (policy.proposers.owners.allow = policy.proposers.agent.allow)),
    "rejected not-allowed",
    "agent",
  ],
])("a local check that is told no proposer takes %s", async (_, policy, ends, name) => {
  const world = await startMemoryWorld({ codeowners: "* @acme/web\n", policy });
  world.git.branches.set("mine", world.git.commitFiles([world.git.tip()], filesOf(create("pay"))));
  const { decisions } = (await checkBranch(world.ports(), { branch: "mine" })).card;

  expect(decisions.map((each) => [ending(each), each.proposer?.name])).toEqual([[ends, name]]);
});

test("a revoked proposer cannot act under another name that lists it", async () => {
  const world = await startMemoryWorld({
    policy: (policy) => {
      policy.proposers.second = { identities: [AGENT], allow: [{ flags: ["*/*/other"], operations: ["*"] }] };
      revoke("second")(policy);
    },
  });

  expect(ending(await world.land(create("pay")))).toBe("rejected revoked");
  expect(world.get("pay")).toBeUndefined();
});

test("a refusal names its proposer, and shows the change unless that would take asking a provider", async () => {
  const world = await startMemoryWorld({ policy: narrow });
  cutOff(world);
  const shown = async (name: string) =>
    (await check(world, create(name))).map((each) => [ending(each), each.proposer?.name, each.change !== undefined]);

  expect(await shown("pay")).toEqual([["rejected not-allowed", "agent", true]]);
  expect(await shown(FAR)).toEqual([["rejected not-allowed", "agent", false]]);
  expect(await shown("nowhere/pay")).toEqual([["rejected unknown-environment", "agent", false]]);
});

test("a change beside guarded files names five of them, also if it cannot be read or its id is used", async () => {
  const world = await startMemoryWorld();
  const { request_id } = await world.land(create("pay"));
  const guarded = Object.fromEntries(Array.from("abcdef", (name) => [`.github/${name}`, ""]));
  const decisions = await check(world, [guarded, create("other", {}, { request_id }), { "changes/z.json": "{" }]);

  expect(decisions.map(ending)).toEqual([
    "rejected touches-guarded request-id-used",
    "rejected invalid-json touches-guarded",
  ]);
  expect(decisions[0].findings[0].message).toMatch(/: \.github\/a, .*\.github\/e\.$/);
});

test.each([
  ["is missing", null, ""],
  ["covers other files", "/docs/ @maria\n", ""],
  ["has invalid lines", "![x] @maria\n".repeat(6), " GitHub skips line 1, 2, 3, 4, 5 of CODEOWNERS as invalid."],
])("a change with no owner says what to do if CODEOWNERS %s", async (_, CODEOWNERS, more) => {
  const world = await startMemoryWorld();
  world.forge.push("admin", { CODEOWNERS });

  expect(await check(world, create("pay"))).toMatchObject([
    { findings: [{ code: "no-owner", fix: `Give changes/ an owner in CODEOWNERS, in a change of its own.${more}` }] },
  ]);
});

test("a merge that lacks one of two kinds of approval names only the one that it lacks", async () => {
  const world = await startMemoryWorld({ policy: ({ rules }) => rules.push({ approvers: ["@tom"] }) });

  expect(await world.land(create("pay"))).toMatchObject({
    authorization: null,
    findings: [{ code: "not-approved", message: expect.stringMatching(/^It needs 1 approval from @tom, and has 0\./) }],
  });
  expect(world.get("pay")).toBeUndefined();
});

test("a fault that one envelope brings out leaves it pending, and holds up no other", async () => {
  const world = await startMemoryWorld({ flags: { pay: {} } });
  amendReadings(world, () => ({
    prepare: () => {
      throw new Error("It broke.");
    },
  }));
  world.merge(world.open(create(FAR)));

  expect(await world.landAll(rollOut("pay", 5, 25))).toMatchObject([
    { status: "applied" },
    { status: "pending", findings: [{ message: "Flagwright failed on this envelope: It broke." }] },
  ]);
  expect(world.provider.writes).toEqual([]);
});
