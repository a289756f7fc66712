import { describe, expect, test } from "vitest";
import { compareVariants } from "../../src/runtime/index.ts";
import { outcome, times } from "../runtime/support/outcomes.ts";
import { START, startMachine } from "../support/machine.ts";

/** Made up: the variant resolves nine in ten, the fallback one in two. Large enough to span several reads. */
const OUTCOMES = times(2000, (index) =>
  outcome(index % 2 === 0, {
    conversationId: `会話-é-${index}`,
    resolvedWithoutHuman: index % 2 === 0 ? index % 20 !== 0 : index % 4 === 1,
    turns: 1 + (index % 7),
    totalCostUsd: (index % 5) / 100,
  }),
);
const LINES = OUTCOMES.map((each) => JSON.stringify(each));
const [FIRST = "", SECOND = ""] = LINES;

async function compare(content: string | Uint8Array, ...words: string[]) {
  await using machine = await startMachine();
  await machine.write({ "outcomes.jsonl": content });
  const argv = ["compare", "outcomes.jsonl", ...words];
  return { ...(await machine.json(argv)), text: (await machine.run(argv)).stdout };
}

test("gives the runtime's report, and says who won with the interval", async () => {
  const result = await compare(`${LINES.join("\n")}\n`);

  expect(result).toMatchObject({ exit: 0, ok: true, stderr: "", ...compareVariants(OUTCOMES) });
  expect(result.text).toContain("flow: revision 1, 50%");
  expect(result.text).toContain('The variant "new" wins (metric: resolved without a person).');
  expect(result.text).toMatch(/Resolved without a person +90\.0% +50\.0% +\+40\.0 points +\+34\.\d to \+45\.\d/);
  expect(result.text).toMatch(/fallback "stable" +1000 +0 +0 +0 +0/);
});

test("takes its options, and several files", async () => {
  await using machine = await startMachine();
  await machine.write({ a: LINES.slice(0, 700).join("\n"), b: LINES.slice(700).join("\n") });

  expect(
    await machine.json("compare a b --flag shop/live/flow --metric turns --alpha 0.01 --lifetime 3d"),
  ).toMatchObject(compareVariants(OUTCOMES, { flag: "flow", metric: "turns", alpha: 0.01, lifetimeHours: 72 }));
  expect((await machine.run("compare a --lifetime 3d")).stdout).toMatch(/too_early[^]*No winner/);
  expect(await machine.json("compare a a")).toMatchObject({ exit: 1, ok: false });
  expect(await machine.json("compare c")).toMatchObject({ exit: 2, error: expect.stringContaining("c could not be") });
});

test.each([
  ["CRLF and a byte order mark", `\ufeff${LINES.join("\r\n")}\r\n`],
  ["a database's times", LINES.join("\n").replaceAll("T00:00:00Z", " 02:00:00+02")],
  ["offsets without a colon", LINES.join("\n").replaceAll("T00:00:00Z", "T05:30:00.000+0530")],
  ["blank lines and padding", `\n \n${LINES.join(" \n\n\t")}\n `],
  ["the byte order marks of joined files", LINES.map((line) => `\ufeff${line}\n`).join("")],
])("a file with %s reads the same", async (_, text) => {
  expect(await compare(text)).toMatchObject(compareVariants(OUTCOMES));
});

describe("refuses, with the place and the fix,", () => {
  test.each([
    ["a line that was cut", `${LINES.join("\n")}\n\n${FIRST.slice(0, 50)}`, "invalid-json", 2002, /whole JSON/],
    ["a wrong type", `${FIRST}\r\n${SECOND.replace('"turns":2', '"turns":"2"')}`, "invalid-outcome", 2, /turns/],
    ["a time without a zone", FIRST.replace("00:00Z", "00:00"), "invalid-outcome", 1, /decidedAt/],
    ["a conversation twice", [...LINES, SECOND].join("\n"), "repeated-conversation", 2001, /会話-é-1/],
    ["a list", JSON.stringify(OUTCOMES, undefined, 2), "not-json-lines", 1, /list/],
    ["an indented object", JSON.stringify(OUTCOMES[0], undefined, 2), "not-json-lines", 1, /spread/],
    ["UTF-16", Buffer.from(`\ufeff${FIRST}\n`, "utf16le"), "not-utf8", 1, /UTF-8/],
    ["an endless line", `${FIRST}\n${"x".repeat(5 * 2 ** 20)}`, "too-large", 2, /4 MiB/],
    ["an empty file", "\n", "no-outcomes", 1, /no outcome/],
  ])("%s", async (_, content, code, line, message) => {
    const result = await compare(content);

    expect(result).toMatchObject({ exit: 1, ok: false });
    expect(result.flags).toBeUndefined();
    expect(result.findings).toMatchObject([
      { file: "outcomes.jsonl", code, line, message: expect.stringMatching(message) },
    ]);
    expect(result.text).toContain(`outcomes.jsonl:${line}:`);
    expect(result.text).toContain(result.findings[0].fix);
  });

  test("a flag that no outcome has", async () => {
    expect((await compare(FIRST, "--flag", "Flow")).findings).toMatchObject([{ fix: 'Write it as "flow".' }]);
  });

  test("the first twenty bad lines", async () => {
    expect((await compare("oops\n".repeat(500))).findings.map(({ line }: any) => line)).toEqual(
      times(20, (n) => n + 1),
    );
  });
});

test("a flag's name and values stay text on the terminal", async () => {
  const { flow } = outcome(true, {}, { value: "\u001b[2J" }).flags;
  const { text } = await compare(JSON.stringify(outcome(true, { flags: { "\u001b[31m\n::error::x": flow! } })));

  expect(text).not.toContain("\u001b");
  expect(text).not.toMatch(/^::/m);
});

test("long work shows its progress on stderr", async () => {
  let now = START;
  await using machine = await startMachine({ clock: () => (now += 3000) });
  await machine.write({ a: LINES.join("\n") });

  expect((await machine.json("compare a")).stderr).toContain("Read 2000 lines of a.");
});
