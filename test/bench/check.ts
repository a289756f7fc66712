import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { envelopeSchema } from "../../src/domain/envelope-schema.ts";
import { keyOf } from "../support/envelopes.ts";
import { PACKAGE_ROOT } from "../support/machine.ts";
import { featurevisorProject } from "./peers.ts";
import { execute, faster, race, within, type Row } from "./race.ts";
import { looseFiles } from "./repositories.ts";
import type { Setting } from "./setting.ts";

export async function checkOne(setting: Setting): Promise<Row[]> {
  const [{ featurevisor }, small, long] = [await setting.peers(), await setting.small(), await setting.long()];
  const tasks = [small, long].flatMap((each) => {
    const files = looseFiles(join(setting.home, `one-of-${each.flags}`), each.nextChanges(1));
    const dir = featurevisorProject(join(setting.home, `featurevisor-${each.flags}`), each.flags);
    return [
      () => each.flagwright("check", ...files),
      () => execute([process.execPath, featurevisor, "lint"], { dir, env: each.env }),
    ];
  });
  const [smallMs, smallPeerMs, longMs, longPeerMs, nodeMs] = await race(21, ...tasks, () =>
    execute([process.execPath, "-e", ""], small),
  );
  const large = "`check`, one envelope, 10,000 flags and 100,000 entries";
  return [
    faster("`check`, one envelope, 10 flags", smallMs!, ["Featurevisor's `lint`", smallPeerMs!], 2),
    within("the same", smallMs!, ["starting Node", nodeMs!]),
    faster(large, longMs!, ["Featurevisor's `lint`", longPeerMs!], 10),
    within("the same", longMs!, ["10 flags", smallMs!], 1.3),
  ];
}

export async function checkMany(setting: Setting): Promise<Row[]> {
  const [{ conftest }, wide] = [await setting.peers(), await setting.wide()];
  const rows = [];
  for (const count of [1000, 10_000]) {
    const envelopes = wide.nextChanges(count);
    const files = looseFiles(join(setting.home, `many-${count}`), envelopes);
    const data = join(setting.home, "conftest-data.json");
    const rules = join(PACKAGE_ROOT, "test/bench/rules.rego");
    const theirs = () => execute([conftest, "test", "--policy", rules, "--data", data, ...files], wide);
    const schema = envelopeSchema("set_rollout_percentage");
    writeFileSync(data, JSON.stringify({ schema, flags: {} }));
    await assert.rejects(theirs, "conftest's rules must be able to fail");
    const flags = Object.fromEntries(envelopes.map(({ flag, expected }) => [keyOf(flag.name), expected]));
    writeFileSync(data, JSON.stringify({ schema, flags }));
    const [oursMs, theirsMs] = await race(5, () => wide.flagwright("check", ...files), theirs);
    rows.push(faster(`\`check\`, ${count.toLocaleString("en")} envelopes`, oursMs!, ["conftest", theirsMs!], 2));
  }
  return rows;
}
