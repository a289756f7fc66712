import type { Finding } from "../domain/finding.ts";
import { visible, withoutCommands } from "./escape.ts";
import type { Block, Rich, Tone } from "./page.ts";

export type Colour = "bold" | "dim" | "red" | "green" | "yellow" | "blue" | "magenta" | "cyan";
export type Paint = (colour: Colour, text: string) => string;

export const PLAIN: Paint = (_, text) => text;
const TONES: Record<Tone, Colour> = {
  note: "blue",
  tip: "green",
  important: "magenta",
  warning: "yellow",
  caution: "red",
};
const DIFF: Record<string, Colour> = { "+": "green", "-": "red" };

export function terminal(blocks: readonly Block[], paint: Paint = PLAIN): string {
  return withoutCommands(blocks.map((each) => `${block(each, paint).join("\n")}\n`).join("\n"));
}

function block(given: Block, paint: Paint): string[] {
  if ("heading" in given) return [paint("bold", inline(given.heading, PLAIN))];
  if ("paragraph" in given) return [inline(given.paragraph, paint)];
  if ("alert" in given) return given.lines.map((line) => `${paint(TONES[given.alert], "│")} ${inline(line, paint)}`);
  if ("list" in given) return given.list.map((item) => `- ${inline(item, paint)}`);
  if ("fold" in given) return [paint("dim", visible(given.fold))];
  if ("footnote" in given) return [paint("dim", inline(given.footnote, PLAIN))];
  if ("table" in given) return table(given, paint);
  return given.lines.map((line) => {
    const colour = given.fence === "diff" ? DIFF[line.charAt(0)] : given.fence === "sh" ? "cyan" : undefined;
    return `  ${colour === undefined ? visible(line) : paint(colour, visible(line))}`;
  });
}

function table({ table: header, rows }: { table: string[]; rows: Rich[][] }, paint: Paint): string[] {
  const all = header.every(Boolean) ? [header.map((name): Rich => [{ strong: [name] }]), ...rows] : rows;
  const lengths = all.map((cells) => cells.map((cell) => inline(cell, PLAIN).length));
  const widths = header.map((_, column) => lengths.reduce((widest, row) => Math.max(widest, row[column] ?? 0), 0));
  const padding = (row: number, column: number) =>
    column === header.length - 1 ? "" : " ".repeat((widths[column] ?? 0) - (lengths[row]?.[column] ?? 0) + 2);
  return all.map((cells, row) =>
    cells
      .map((cell, column) => inline(cell, paint) + padding(row, column))
      .join("")
      .trimEnd(),
  );
}

function inline(text: Rich, paint: Paint): string {
  const spans = text.map((span) => {
    if (typeof span === "string") return visible(span);
    if ("code" in span) return paint("cyan", visible(span.code));
    return "strong" in span
      ? paint("bold", inline(span.strong, PLAIN))
      : `${visible(span.text)} (${visible(span.link)})`;
  });
  return spans.join("");
}

/** In the form that editors and terminals turn into links. */
export function findingBlocks(findings: readonly Finding[]): Block[] {
  return findings.map(({ file, line, column, code, message, fix }) => ({
    fence: "text",
    lines: [`${file}:${line}:${column}  ${code}`, `  ${message}`, `  ${fix}`],
  }));
}
