import { markdownCode, markdownFence, markdownText } from "./escape.ts";
import type { Block, Rich } from "./page.ts";

/** GitHub refuses a comment past 65,536 characters. */
export const MAX_COMMENT_LENGTH = 60_000;

export function markdown(blocks: readonly Block[]): string {
  return `${blocks.map(block).join("\n\n")}\n`;
}

function block(given: Block): string {
  if ("heading" in given) return `### ${inline(given.heading)}`;
  if ("paragraph" in given) return inline(given.paragraph);
  if ("alert" in given)
    return `> [!${given.alert.toUpperCase()}]\n${given.lines.map((line) => `> ${inline(line)}`).join("\n>\n")}`;
  if ("list" in given) return given.list.map((item) => `- ${inline(item)}`).join("\n");
  if ("fence" in given) return markdownFence(given.fence, given.lines);
  if ("fold" in given)
    return `<details><summary>${markdownText(given.fold)}</summary>\n\n${markdown(given.blocks)}\n</details>`;
  if ("footnote" in given) return `<sub>${inline(given.footnote)}</sub>`;
  const row = (cells: string[]) => `| ${cells.join(" | ")} |`;
  const cell = (text: Rich) => inline(text, { inTable: true });
  return [row(given.table), row(given.table.map(() => "---")), ...given.rows.map((cells) => row(cells.map(cell)))].join(
    "\n",
  );
}

function inline(text: Rich, { inTable } = { inTable: false }): string {
  // Neighbours are escaped as one, since an @ may end the first and a name begin the next.
  const merged = text.reduce<Rich>((spans, span) => {
    const last = spans.at(-1);
    if (typeof span === "string" && typeof last === "string") spans[spans.length - 1] = last + span;
    else spans.push(span);
    return spans;
  }, []);
  const spans = merged.map((span, index) => {
    if (typeof span === "string") return markdownText(index === 0 ? span.trimStart() : span);
    // In a table a pipe ends the cell even inside code, and a backslash before it cannot be escaped there.
    if ("code" in span) return inTable && span.code.includes("|") ? markdownText(span.code) : markdownCode(span.code);
    if ("strong" in span) return `**${inline(span.strong, { inTable })}**`;
    return `[${markdownText(span.text)}](${encodeURI(span.link).replace(/[()]/g, "\\$&")})`;
  });
  return spans.join("");
}

/** The first page that fits. The last one must always fit. */
export function markdownWithin(limit: number, pages: (() => Block[])[]): string {
  let text = "";
  for (const page of pages) if ((text = markdown(page())).length <= limit) break;
  return text;
}
