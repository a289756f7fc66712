import * as fc from "fast-check";
import { micromark } from "micromark";
import { gfm, gfmHtml } from "micromark-extension-gfm";
import { expect, test } from "vitest";
import { jsonOutput, visible } from "../../src/views/escape.ts";
import { markdown } from "../../src/views/markdown.ts";
import type { Block } from "../../src/views/page.ts";
import { terminal } from "../../src/views/terminal.ts";
import { envelope } from "../support/envelopes.ts";
import { startWorld } from "../support/world.ts";

const PIECES = [
  ..."` ``` ~~~ * ** _ __ | \\ [ ]( ) ![ < > <b> </details> <!-- --> & &amp; $ # - + 1. = @ @maria #12 GH-3 :tada: www.example.com https://example.com a@example.com".split(
    " ",
  ),
  ..."\n|\r|\t| |x|::error::|##[error]|\u001b[2J|\u009b|\u202e|\u200b|\u2028|\u{e0041}|\u3164".split("|"),
];
const hostile = fc.array(fc.constantFrom(...PIECES), { minLength: 1, maxLength: 6 }).map((pieces) => pieces.join(""));
const SEEDED = { seed: 7, numRuns: 700 };
// oxlint-disable-next-line no-control-regex -- these are what must not get through
const UNSEEN = /[\u0000-\u0009\u000b-\u001f\u007f-\u009f\u202e\u2028\u3164\u{e0041}]/u;

const page = (text: string): Block[] => [
  { heading: ["A ", { code: text }, ` ${text} z`] },
  { paragraph: [`${text} z`] },
  { alert: "note", lines: [[`${text} z`, { strong: [`a ${text} z`] }, " z"]] },
  { list: [[`${text} z`]] },
  { fence: "text", lines: [text, "z"] },
  { table: ["One", "Two"], rows: [[[`${text} z`], ["a ", { code: `a${text}z` }]]] },
];
const html = (text: string) =>
  micromark(text, { allowDangerousHtml: true, extensions: [gfm()], htmlExtensions: [gfmHtml()] });
const tags = (text: string) => html(text).match(/<(?!\/?code)[^>]*>/g);

test("no text changes the structure of a Markdown page, links anything or mentions anyone", async () => {
  const structure = tags(markdown(page("plain")));
  await fc.assert(
    fc.property(hostile, (text) => {
      const written = markdown(page(text));
      const outsideCode = html(written).replace(/<code[^]*?<\/code>/g, "");
      expect(tags(written)).toEqual(structure);
      expect(outsideCode).not.toMatch(/@\w|#\d|GH-\d|:tada:/);
      expect(written).not.toMatch(UNSEEN);
    }),
    SEEDED,
  );
});

test("text reads the same once Markdown is rendered", async () => {
  const entities = { "&lt;": "<", "&gt;": ">", "&quot;": '"', "&amp;": "&" };
  await fc.assert(
    fc.property(hostile, (text) => {
      const rendered = html(markdown([{ paragraph: [`a ${text} z`] }]))
        .trim()
        .slice(3, -4);
      expect(rendered.replaceAll("\u200b", "").replace(/&\w+;/g, (entity) => entities[entity])).toBe(
        visible(`a ${text} z`),
      );
    }),
    SEEDED,
  );
});

test("no text reaches a terminal or a runner as a command, and JSON keeps its value", async () => {
  await fc.assert(
    fc.property(hostile, (text) => {
      for (const output of [terminal(page(text)), jsonOutput({ text }, 2)]) {
        expect(output).not.toMatch(UNSEEN);
        expect(output).not.toMatch(/^\s*::|##\[/m);
      }
      expect(JSON.parse(jsonOutput({ text }))).toEqual({ text });
    }),
    SEEDED,
  );
});

test("an envelope full of such text gets a card of the same shape as a plain one", async () => {
  await using world = await startWorld({ flags: { a: {} } });
  const cardWith = async (text: string) => {
    const rule = {
      id: "r",
      when: [{ attribute: text.slice(0, 200), op: "not_in", values: [text] }],
      percentage: 5,
      variant: text,
    };
    const claims = { reason: text, impact: text, rollback: { condition: text }, agent: { session: "s", task: text } };
    return world.card(
      await world.open(envelope("replace_targeting_rule", "a", { rule: null, revision: "1" }, { rule }, claims)),
    );
  };
  const card = await cardWith(PIECES.join("\n"));

  expect(tags(card)).toEqual(tags(await cardWith("plain")));
  expect(card).not.toMatch(UNSEEN);
});
