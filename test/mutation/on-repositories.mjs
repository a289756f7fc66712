import { execFileSync } from "node:child_process";
import { cpSync, mkdtempDisposableSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { execute } from "../support/action.ts";

/** A survivor would cost the whole suite, so each folder meets only these, under test/. The figure errs low. */
const NEAREST = {
  "src/domain/envelope.ts": ["pipeline/check", "pipeline/operations"],
  "src/domain/approval": ["pipeline/approval", "pipeline/policy"],
  "src/domain/policy": ["pipeline/policy", "pipeline/expiry", "pipeline/revoke", "views/card"],
  "src/domain/decide": ["pipeline/operations", "pipeline/expiry", "pipeline/providers/outside"],
  "src/domain/ledger": ["pipeline/audit/reading", "pipeline/operations", "pipeline/providers/outside"],
  "src/pipeline/apply": ["pipeline/guarantees", "pipeline/providers/outside"],
  "src/pipeline/ledger": ["pipeline/guarantees", "pipeline/apply/cost", "pipeline/operations"],
};
export const SCOPE = Object.keys(NEAREST);

/** The tests that ran in a copy of the project, up to the first failure. */
async function testsRun(cwd, filters) {
  const report = join(cwd, "report.json");
  rmSync(report, { force: true });
  const vitest = ["node_modules/vitest/vitest.mjs", "run", "--project=core", "--bail=1", "--maxWorkers=1"];
  const args = [...vitest, "--no-cache", "--reporter=json", `--outputFile=${report}`, ...filters];
  await execute(process.execPath, args, { cwd, env: { ...process.env, FLAGWRIGHT_BUILT: "1" } });
  const { testResults } = JSON.parse(readFileSync(report, "utf8"));
  return testResults.flatMap(({ name, assertionResults }) => assertionResults.map((test) => ({ ...test, file: name })));
}

function mutated(source, { location: { start, end }, mutatorName, replacement }) {
  const lines = source.split("\n");
  const offset = ({ line, column }) => lines.slice(0, line).reduce((sum, text) => sum + text.length + 1, column);
  const text = mutatorName === "LogicalOperator" ? `(${replacement})` : replacement;
  return source.slice(0, offset(start)) + text + source.slice(offset(end));
}

/** Killed means that a test fails with the mutant and passes without it. */
async function isKilled(copy, mutant) {
  const [file, source] = [join(copy, mutant.fileName), readFileSync(mutant.fileName, "utf8")];
  const nearest = NEAREST[SCOPE.find((path) => mutant.fileName.startsWith(path))];
  if (nearest === undefined) return false;
  writeFileSync(file, mutated(source, mutant));
  const files = nearest.map((name) => `test/${name}.test.ts`);
  const failed = (await testsRun(copy, files)).find(({ status }) => status === "failed");
  writeFileSync(file, source);
  if (failed === undefined) return false;
  const again = await testsRun(copy, [failed.file, "-t", RegExp.escape(failed.title)]);
  const passes = again.some(({ fullName, status }) => fullName === failed.fullName && status === "passed");
  if (passes) console.log(`${mutant.fileName}:${mutant.location.start.line + 1} is killed by: ${failed.title}`);
  return passes;
}

/** The mutants that no test on real repositories kills. Each core works on its own copy of the project. */
export async function survivorsOnRepositories(mutants) {
  const tracked = execFileSync("git", ["ls-files"], { encoding: "utf8" }).trim().split("\n");
  const [queue, killed] = [mutants.values(), new Set()];
  async function work() {
    using copy = mkdtempDisposableSync(join(tmpdir(), "flagwright-mutant-"));
    for (const path of [...tracked, "dist"]) cpSync(path, join(copy.path, path), { recursive: true });
    symlinkSync(resolve("node_modules"), join(copy.path, "node_modules"));
    for (const mutant of queue) if (await isKilled(copy.path, mutant)) killed.add(mutant);
  }
  await Promise.all(Array.from({ length: availableParallelism() }, work));
  return mutants.filter((mutant) => !killed.has(mutant));
}
