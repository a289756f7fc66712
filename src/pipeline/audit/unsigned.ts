import type { Finding } from "../../domain/finding.ts";
import { HEAD_PATH } from "../../domain/ledger/layout.ts";
import { readTexts } from "../files.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { Repository } from "../ports/repository.ts";

export const RESTORE_FIX = "Run flagwright apply, which restores the last signed tree, and find out who pushed this.";
const MAX_NAMED = 50;

/** Names each file, and its first line, that differs from the last signed tree. */
export async function unsignedChanges(repository: Repository, { at }: Ledger): Promise<Finding[]> {
  const [tip] = at.foreign;
  if (tip === undefined || at.commit === null) return [];
  const [all = []] = await repository.diffs([{ base: at.commit, head: tip.id }]);
  const changes = all.slice(0, MAX_NAMED);
  const paths = changes.map(({ path }) => path);
  const [signed, found] = await Promise.all([
    readTexts(repository, at.commit, paths),
    readTexts(repository, tip.id, paths),
  ]);
  const by = `commit ${tip.id.slice(0, 12)}, by ${tip.committer}, which no key of the ledger signed`;
  const finding = (file: string, line: number, message: string): Finding => {
    return { code: "unsigned-change", message, fix: RESTORE_FIX, file, line, column: 1 };
  };
  if (changes.length === 0) return [finding(HEAD_PATH, 1, `The tip is ${by}. It changes no file.`)];
  return changes.map(({ path, change }, index) => {
    if (change !== "modified") return finding(path, 1, `The file was ${change}, in ${by}.`);
    const [was = [], is = []] = [signed[index], found[index]].map((text) => text?.split("\n"));
    const first = Math.max(
      (was.length > is.length ? was : is).findIndex((_, each) => was[each] !== is[each]),
      0,
    );
    const what = !was[first] && is[first] ? "added" : was[first] && !is[first] ? "removed" : "changed";
    return finding(path, first + 1, `This line was ${what}, in ${by}.`);
  });
}
