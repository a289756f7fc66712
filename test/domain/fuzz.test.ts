import { spawnSync } from "node:child_process";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { ownersOf, parseCodeowners } from "../../src/domain/approval/codeowners.ts";
import { loadPolicy } from "../../src/domain/policy/load.ts";
import { loosenings } from "../../src/domain/policy/loosenings.ts";
import { canonicalMoment, deadlineMs } from "../../src/domain/time.ts";
import { blocksOf } from "../docs/pages.ts";
import { startMachine } from "../support/machine.ts";

const SEEDED = { seed: 3, numRuns: 500 };

/** `text` with a few pieces put in, taken out or swapped for others. */
const damaged = (text: string, pieces: string[]) =>
  fc
    .array(fc.tuple(fc.nat(text.length), fc.nat(6), fc.constantFrom("", ...pieces)), { minLength: 1, maxLength: 3 })
    .map((edits) => edits.reduce((rest, [at, cut, piece]) => rest.slice(0, at) + piece + rest.slice(at + cut), text));

test("a damaged policy loads or gets findings, each on one of its lines and with a fix", async () => {
  const load = (text: string): any => loadPolicy("policies/flagwright.yml", new TextEncoder().encode(text));
  const [sound] = blocksOf("docs/policy.md", "yaml");
  const pieces = [
    ..."\n\t\r :-[]{}\"'*&!#|>?%~,\0é".split(""),
    "<<: ",
    "&a ",
    "*a",
    "!!set ",
    "__proto__: ",
    ".inf",
    '"\\ud800"',
  ];
  const before = load(sound!).value;
  await fc.assert(
    fc.property(damaged(sound!, pieces), (text) => {
      const { ok, value, findings = [] } = load(text);
      const misplaced = findings.filter(({ line, fix }: any) => line < 1 || line > text.split("\n").length || !fix);
      expect(ok ? loosenings(before, value) : findings[0]).toBeDefined();
      expect(misplaced).toEqual([]);
    }),
    SEEDED,
  );
});

test("a damaged date is refused, or becomes a real one that reads back the same", async () => {
  const spellings = ["2027-03-01", "1 March 2027", "Mar 1, 2027 18:00 UTC", "2027-12-31T23:59:59.5-03:30"];
  const pieces = [..."0123456789-+:/. TZ".split(""), "24", "60", "99"];
  await fc.assert(
    fc.property(fc.oneof(...spellings.map((text) => damaged(text, pieces))), (text) => {
      const moment = canonicalMoment(text);
      fc.pre(moment !== undefined);
      expect([canonicalMoment(moment), deadlineMs(moment)]).toEqual([moment, expect.toSatisfy(Number.isFinite)]);
    }),
    { ...SEEDED, numRuns: 2000 },
  );
});

test("CODEOWNERS patterns match as git's own ignore rules do", async () => {
  await using machine = await startMachine();
  await machine.git("init", "--quiet");
  const step = fc.constantFrom("a", "b", "ab", "*", "a*", "*b", "?", "**", "a?b", "A");
  const pattern = fc
    .tuple(fc.constantFrom("", "/"), fc.array(step, { minLength: 1, maxLength: 3 }), fc.constantFrom("", "/"))
    .map(([start, steps, end]) => `${start}${steps.join("/")}${end}`)
    // GitHub documents one difference: a last step of `*` leaves nested files alone.
    .filter((text) => !text.endsWith("/*"));
  const patterns = await fc.sample(pattern, { seed: 3, numRuns: 300 });
  const names = ["a", "b", "ab", "acb"];
  const below = (folders: string[]) => folders.flatMap((folder) => names.map((name) => `${folder}/${name}`));
  const paths = [...names, ...below(names), ...below(below(names))];
  await machine.write(Object.fromEntries(patterns.map((text, index) => [`${index}/.gitignore`, text])));
  const input = patterns.flatMap((_, index) => paths.map((path) => `${index}/${path}\n`)).join("");
  const options = { cwd: machine.dir, env: machine.env, input, encoding: "utf8" } as const;
  const git = spawnSync("git", ["-c", "core.ignoreCase=false", "check-ignore", "--stdin"], options);
  const ignored = new Set(git.stdout.split("\n"));

  const differences = patterns.flatMap((text, index) => {
    const codeowners = parseCodeowners("CODEOWNERS", `${text} @maria`);
    const path = paths.find((each) => ownersOf(codeowners, each).length > 0 !== ignored.has(`${index}/${each}`));
    return path === undefined ? [] : `${text} on ${path}`;
  });

  expect(ignored.size).toBeGreaterThan(1000);
  expect(differences).toEqual([]);
});
