import { expect, test } from "vitest";
import { withRevoked } from "../../src/domain/policy/revoke.ts";

const LONG = Array.from({ length: 12 }, (_, index) => `request-${index}`).join(", ");

test.each([
  ["its place at the top", "revoked:\nforge: git\n", 'revoked:\n  requests: ["r1"]\nforge: git\n'],
  [
    "a long list on one line",
    `forge: git\nrevoked: {requests: [${LONG}]}\n`,
    `forge: git\nrevoked: {requests: [${LONG}, "r1"]}\n`,
  ],
  ["CRLF on every line", "\r\nforge: git\r\n", '\r\nforge: git\r\n\r\nrevoked:\r\n  requests: ["r1"]\r\n'],
  [
    "the comments after it as they were typed",
    "revoked:\n  requests: [r0]\n\n\n\n      #Next   one\nforge: git\n",
    'revoked:\n  requests: [r0, "r1"]\n\n\n\n      #Next   one\nforge: git\n',
  ],
  [
    "a nested key of the same name apart",
    "proposers:\n   revoked: {}\n",
    'proposers:\n   revoked: {}\n\nrevoked:\n   requests: ["r1"]\n',
  ],
  [
    "JSON as JSON, with a final newline",
    '{"revoked": {"requests": ["r0"]}, "forge": "git"}',
    `${JSON.stringify({ revoked: { requests: ["r0", "r1"] }, forge: "git" }, undefined, 2)}\n`,
  ],
])("a revocation keeps %s", (_, before, after) => {
  expect(withRevoked(before, { proposers: [], sessions: [], requests: ["r1"] })).toBe(after);
});
