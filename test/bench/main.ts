// `npm run bench [-- PART…]`. FLAGWRIGHT_BENCH names a folder that keeps the peers and the repositories between runs.
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { action } from "./action.ts";
import { apply } from "./apply.ts";
import { audit, million } from "./audit.ts";
import { checkMany, checkOne } from "./check.ts";
import { commands } from "./commands.ts";
import { compare, resolve } from "./runtime.ts";
import { settingIn } from "./setting.ts";

const USUAL = { check: checkOne, many: checkMany, apply, action, audit, resolve, compare, commands };
const PARTS = new Map(Object.entries({ ...USUAL, million }));

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(USUAL);
if (!names.every((name) => PARTS.has(name))) throw new Error(`The parts are ${[...PARTS.keys()].join(", ")}.`);
const kept = process.env.FLAGWRIGHT_BENCH;
const home = kept ?? mkdtempSync(join(tmpdir(), "bench-"));
mkdirSync(home, { recursive: true });

console.log(`Node ${process.versions.node}, ${cpus().length} × ${cpus()[0]?.model}\n`);
console.log("| Work | Flagwright | Beside it | Target |\n| --- | --- | --- | --- |");
try {
  for (const name of names) {
    for (const { work, ours, beside = "", target, met } of await PARTS.get(name)!(settingIn(home))) {
      console.log(`| ${work} | ${ours} | ${beside} | ${target ? `${target}: ${met ? "met" : "**missed**"}` : ""} |`);
      if (met === false) process.exitCode = 1;
    }
  }
} finally {
  if (kept === undefined) rmSync(home, { recursive: true, force: true });
}
