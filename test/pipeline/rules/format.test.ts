import { expect, test } from "vitest";
import { create, envelope, rollOut, segment, turn } from "../../support/envelopes.ts";
import { FAR } from "../../support/memory/decisions.ts";
import { LEDGER } from "../../support/memory/git.ts";
import { startMemoryWorld } from "../../support/memory/world.ts";

const KILL = { kind: "operational", binding: "kill_switch", tools: ["refund"], percentage: 100 };

// Ledgers that exist must stay readable, so a change to this snapshot is a change of format.
test("the ledger's files and commits, after one of each kind of entry", async () => {
  const world = await startMemoryWorld();
  const { git, forge, provider } = world;
  let made = 0;
  const id = (more = {}) => ({ request_id: `r${++made}`, ...more });
  const results: unknown[] = [];
  const land = async (given: any) => void results.push(...(await world.landAll(given)));

  await land(segment("staff", [{ attribute: "plan", op: "in", values: ["pro"] }], id()));
  await land(create("pay", { flow: true, allowlist: [{ op: "in_segment", segment: "staff" }] }, id()));
  await land(create("kill", { ...KILL, guards: ["pay"], enabled: false }, id()));
  const raise = rollOut(
    "pay",
    5,
    25,
    "1",
    id({ correlation_id: "INC-1", rollback: { percentage: 5, expires_at: "2027-01-09T18:00:00Z" } }),
  );
  await land(raise);
  await land({ "changes/again.json": JSON.stringify(raise), "changes/broken.json": "{" });
  await land(
    envelope("retreat_variant", "pay", { percentage: 25, revision: "2" }, { live_conversations: "immediate" }, id()),
  );
  await land(
    envelope(
      "set_flag_metadata",
      "pay",
      { expires_at: "2027-03-01", revision: null },
      { expires_at: "2027-04-01" },
      id(),
    ),
  );
  await land(create(FAR, KILL, id()));
  provider.set(FAR, { flag: { ...provider.peek(FAR).served.flag!, percentage: 50 } });
  provider.write = async () => ({
    execution: "unknown",
    provider_request_id: null,
    replies: [{ status: 503, body: "Down" }],
  });
  forge.close(world.open(create("unwanted", {}, id())), "maria");
  git.branches.set(LEDGER, git.commitFiles([git.tip(LEDGER)], { "stray.txt": "" }, "sam"));
  await land(turn(FAR, false, "102", id()));

  const tip = git.tip(LEDGER);
  const files = [...git.filesAt(tip).keys()]
    .sort()
    .map(
      (path) =>
        `== ${path}\n${path.startsWith("audit/") ? git.text(tip, path)!.trim() : JSON.stringify(world.ledgerFile(path))}`,
    );
  const subjects = git.firstParents(tip).map(({ committer, message }) => `${committer}: ${message.split("\n")[0]}`);
  const text = [
    ...files,
    "== commits",
    ...subjects,
    "== results",
    ...results.map((each) => JSON.stringify(each)),
    "",
  ].join("\n");
  await expect(text.replace(/"signature":\{.*?\}/g, '"signature":{}')).toMatchFileSnapshot("__snapshots__/ledger.txt");
});
