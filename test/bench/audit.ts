import assert from "node:assert/strict";
import { join } from "node:path";
import { PACKAGE_ROOT } from "../support/machine.ts";
import { applying } from "./apply.ts";
import { CLI, duration, execute, faster, race, timed, within, type Row } from "./race.ts";
import type { Setting } from "./setting.ts";

/** The plain way to verify a chain, on the same bytes out of git. It checks no signature and no completeness. */
const PLAIN_VERIFIER = `
  const { canonicalize } = require(${JSON.stringify(join(PACKAGE_ROOT, "node_modules/json-canonicalize"))});
  const { createHash } = require("crypto");
  const segments = child_process.execSync("git ls-tree --object-only flagwright/ledger:audit");
  const git = child_process.spawn("git", ["cat-file", "--batch="]);
  git.stdin.end(segments);
  let count = 0;
  readline.createInterface({ input: git.stdout }).on("line", (line) => {
    if (line === "") return;
    const { hash, ...entry } = JSON.parse(line);
    count += createHash("sha256").update(canonicalize(entry)).digest("hex") === hash;
  }).on("close", () => console.log(count));`;

export async function audit(setting: Setting): Promise<Row[]> {
  const long = await setting.long();
  const plain = async () => assert.equal(await execute([process.execPath, "-e", PLAIN_VERIFIER], long), "100001\n");
  const [oursMs, plainMs] = await race(3, () => long.flagwright("audit", "verify"), plain);
  return [faster("`audit verify`, 100,000 entries", oursMs!, ["parse, canonicalize and hash", plainMs!], 2)];
}

export async function million(setting: Setting): Promise<Row[]> {
  const repository = await setting.million();
  const peak = 'data:text/javascript,process.on("exit",()=>console.log(process.resourceUsage().maxRSS))';
  let output = "";
  const ms = await timed(async () => {
    output = await execute([process.execPath, "--import", peak, CLI, "audit", "verify"], repository);
  });
  const megabytes = (Number(output.trim().split("\n").at(-1)) * 1024) / 1e6;
  const ours = `${duration(ms)}, ${megabytes.toFixed(0)} MB`;
  const [longMs, wideMs] = await race(5, applying(repository, 1), applying(await setting.wide(), 1));
  return [
    { work: "`audit verify`, a million entries", ours, target: "under 150 MB", met: megabytes < 150 },
    within("`apply`, one envelope, 10,000 flags and a million entries", longMs!, ["no history", wideMs!]),
  ];
}
