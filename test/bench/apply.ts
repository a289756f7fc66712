import assert from "node:assert/strict";
import { join } from "node:path";
import { race, timed, within, type Row } from "./race.ts";
import { looseFiles, type Repository } from "./repositories.ts";
import type { Setting } from "./setting.ts";

/** Times one `apply` of `count` merged envelopes, which must be one commit, and takes it back. */
export const applying = (repository: Repository, count: number) => async () => {
  await repository.merge(repository.nextChanges(count));
  const ms = await timed(() => repository.flagwright("apply"));
  assert.equal(await repository.git("rev-list", "--count", "refs/tags/ledger..flagwright/ledger"), "1");
  await repository.rewind();
  return ms;
};

export async function apply(setting: Setting): Promise<Row[]> {
  const [small, wide, long] = [await setting.small(), await setting.wide(), await setting.long()];
  const files = looseFiles(join(setting.home, "many-1000"), wide.nextChanges(1000));
  const [smallMs, wideMs, longMs, manyMs, checkMs] = await race(
    7,
    applying(small, 1),
    applying(wide, 1),
    applying(long, 1),
    applying(wide, 1000),
    () => wide.flagwright("check", ...files),
  );
  return [
    within("`apply`, one envelope, 10,000 flags and 100,000 entries", longMs!, ["no history", wideMs!], 1.5),
    within("the same", longMs!, ["10 flags", smallMs!]),
    within("`apply`, 1,000 envelopes on 10,000 flags, in one push", manyMs!, ["their `check`", checkMs!], 3),
  ];
}
