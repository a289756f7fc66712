import * as fc from "fast-check";
import { expect, test } from "vitest";
import { ownersOf, parseCodeowners } from "../../src/domain/approval/codeowners.ts";

const owners = (text: string, path: string) => ownersOf(parseCodeowners("CODEOWNERS", text), path);

test.each([
  ["*", ["a.json", "changes/p/e/a.json"], []],
  ["/*", ["a.json"], ["changes/a.json"]],
  ["*.json", ["a.json", "changes/p/a.json"], ["a.JSON", "a.json5"]],
  ["/changes/", ["changes/a.json", "changes/p/e/a.json"], ["x/changes/a.json", "changes", "Changes/a.json"]],
  ["/changes", ["changes", "changes/p/a.json"], ["changes2/a.json"]],
  ["changes/*", ["changes/a.json"], ["changes/p/a.json", "x/changes/a.json"]],
  ["changes/*/", ["changes/p/a.json", "changes/p/e/a.json"], ["changes/a.json"]],
  ["production/", ["production/a", "changes/p/production/f/a.json"], ["changes/production", "preproduction/a"]],
  ["p/production", ["p/production/a"], ["changes/p/production/a"]],
  ["**/production", ["production/a", "changes/p/production/f/a.json"], ["changes/production2/a"]],
  ["/changes/**/pay_*/", ["changes/pay_a/x", "changes/p/e/pay_b/x"], ["changes/p/e/repay_b/x"]],
  ["changes/**", ["changes/a", "changes/p/a"], ["changes"]],
  ["/changes/p/e/flag_?/", ["changes/p/e/flag_1/a"], ["changes/p/e/flag_12/a"]],
  ["my\\ flags/", ["my flags/a"], ["my/a"]],
  ["a.b", ["a.b"], ["axb"]],
])("%s", (pattern, matched, others) => {
  expect([...matched, ...others].filter((path) => owners(`${pattern} @maria`, path).length > 0)).toEqual(matched);
});

test("the last match wins, and a line with no owner clears ownership", () => {
  const text = "* @all\n/changes/ @maria @acme/payments tom@example.com # why\n/changes/free/\n";

  expect(owners(text, "changes/a")).toEqual(["@maria", "@acme/payments", "tom@example.com"]);
  expect([owners(text, "changes/free/a"), owners(text, "b")]).toEqual([[], ["@all"]]);
});

test("lines that GitHub finds invalid are skipped, and named", () => {
  const text = "* @all\n!/changes/ @a\n/change[s]/ @b\n\\#x @c\n/changes/ maria\n/changes/ @d, @e\n";

  expect([owners(text, "changes/a"), parseCodeowners("CODEOWNERS", text).skipped]).toEqual([["@all"], [2, 3, 4, 5, 6]]);
});

test("CRLF, a byte order mark, tabs and blank lines change nothing", () => {
  expect(owners("\ufeff/changes/\t@maria  \r\n\r\n  # note\r\n", "changes/a")).toEqual(["@maria"]);
});

test("any text parses, and no pattern is slow", async () => {
  const text = fc.string({ unit: fc.constantFrom(...Array.from("ab/*?\\#![ @\n\r.")), maxLength: 60 });
  await fc.assert(
    fc.property(text, (given) => owners(given, "a/b/a.b").every((owner) => owner.includes("@"))),
    { seed: 1, numRuns: 3000 },
  );

  expect(owners(`${"*a".repeat(40)}b @x\n${"**/a/".repeat(40)}b @x`, `${"a/".repeat(100)}${"a".repeat(100)}`)).toEqual(
    [],
  );
});
