import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { withRevoked } from "../../src/domain/policy/revoke.ts";

describe("the policy keeps its other lines and its comments", () => {
  const HEAD = "# Ours\nforge:   git  # odd spacing\n";
  const TAIL = "\n# After\nteams: {  }\n";
  const more = { proposers: ["a[bot]"], sessions: ["123", '"\n: #'], requests: [] };

  test.each([
    ["no section", "", "", []],
    ["an empty section", "revoked:\n", TAIL, []],
    ["a flow map", "revoked: { proposers: [old], sessions: [] } # kept\n", TAIL, ["old"]],
    ["block lists", "revoked:\n    # kept\n    proposers:\n        - old # kept\n    sessions:\n", TAIL, ["old"]],
    ["a list that ends the section", "revoked:\n  proposers:\n  - old\n", TAIL, ["old"]],
  ])("with %s", (_, section, tail, old) => {
    for (const newline of ["\n", "\r\n"]) {
      const text = withRevoked((HEAD + section + tail).replaceAll("\n", newline), more);

      expect(parse(text).revoked).toMatchObject({ proposers: [...old, "a[bot]"], sessions: more.sessions });
      expect(text.startsWith(HEAD.replaceAll("\n", newline)) && text.endsWith(tail.replaceAll("\n", newline))).toBe(
        true,
      );
      expect(text.match(/# (kept|After)/g)?.length).toBe((section + tail).match(/# (kept|After)/g)?.length);
    }
  });

  test("as JSON", () => {
    expect(JSON.parse(withRevoked('{\n\t"forge": "git"\n}', more))).toEqual({
      forge: "git",
      revoked: { proposers: more.proposers, sessions: more.sessions },
    });
  });
});

test.each([
  ["two spaces by default", "forge: git\n\n\n", 'forge: git\n\nrevoked:\n  requests: ["r1"]\n'],
  [
    "the file's own indent",
    "teams:\n   # none\n    a/b: []\n",
    'teams:\n   # none\n    a/b: []\n\nrevoked:\n    requests: ["r1"]\n',
  ],
  [
    "the next section's comment left where it is",
    "revoked:\n  sessions: [s]\n  requests:\n    - r0\n\n  # Next\nforge: git\n",
    'revoked:\n  sessions: [s]\n  requests:\n    - r0\n    - "r1"\n\n  # Next\nforge: git\n',
  ],
  ["JSON's tabs", '{\n\t"forge": "git"\n}', expect.stringContaining('\n\t"revoked": {\n\t\t"requests"')],
])("only the list that is given is written, with %s", (_, before, after) => {
  const text = withRevoked(before, { proposers: [], sessions: [], requests: ["r1"] });

  expect(text).toEqual(after);
});
