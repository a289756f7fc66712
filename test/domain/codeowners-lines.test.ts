import { expect, test } from "vitest";
import { MAX_CODEOWNERS_BYTES, ownersOf, parseCodeowners } from "../../src/domain/approval/codeowners.ts";

const parse = (text: string) => parseCodeowners("CODEOWNERS", text);

test.each([
  [String.raw`a\*`, ["a*"], ["ab", "a"]],
  [String.raw`a\?`, ["a?"], ["ab"]],
  [String.raw`\[a\]`, ["[a]"], ["a"]],
  [String.raw`a\\b`, [String.raw`a\b`], ["ab"]],
  [String.raw`a\#b`, ["a#b"], ["a"]],
  ["a!b#", ["a!b#"], ["a"]],
  ["?😀", ["a😀", "😀😀"], ["😀", "ab😀"]],
  ["a*b*c", ["abc", "aXbXbXc", "abcc"], ["ab", "acb", "abcd"]],
  ["*ab", ["ab", "aab", "abab"], ["b", "aba"]],
  ["a/**/b", ["a/b", "a/x/y/b", "a/x/b/c"], ["a/x", "x/a/b"]],
  ["a/**/", ["a/b/c"], ["a", "a/b"]],
  ["a/*/b", ["a/x/b", "a/x/b/c"], ["a/b", "a/x/y/b"]],
  ["a/b*", ["a/b", "a/bc/d"], ["a/c"]],
])("the pattern %s owns %j, and not %j", (pattern, owned, others) => {
  const codeowners = parse(`${pattern} @maria`);

  expect([...owned, ...others].filter((path) => ownersOf(codeowners, path).length > 0)).toEqual(owned);
});

test.each(["a/*** @b", "a[ @b", "a] @b", "a @", "a @@b", "a @b/", "a @b/c/d", "a b@", "a b@c@d", "a @b c"])(
  "the line %j is skipped as invalid",
  (line) => {
    expect(parse(line)).toEqual({ file: "CODEOWNERS", lines: [], skipped: [1] });
  },
);

test("lines keep their numbers with any line ending, and comments are neither rules nor faults", () => {
  const { lines, skipped } = parse("# a @b\r\n\r\na @my-org/web.team_2\rb @b #c @d\n#\n!d\nc");

  expect(skipped).toEqual([6]);
  expect(lines.map(({ owners }) => owners)).toEqual([["@my-org/web.team_2"], ["@b"], []]);
});

test("a line may cover a folder unless it is anchored in another", () => {
  const covering = ["*", "*.json", "docs/", "/changes/a/", "/chan*/a", "**/a"];
  const mayCover = (pattern: string) => parse(`${pattern} @maria`).lines[0]?.mayCover("changes");

  expect([...covering, "/docs/", "docs/changes", "/d*/"].filter(mayCover)).toEqual(covering);
});

test("without a CODEOWNERS file nobody owns anything, and the file may be as large as GitHub allows", () => {
  expect([ownersOf(undefined, "changes/a.json"), MAX_CODEOWNERS_BYTES]).toEqual([[], 3 * 2 ** 20]);
});
