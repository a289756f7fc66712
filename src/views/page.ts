/** A run of text. Every renderer escapes all of it, so a user's words can go anywhere. */
export type Span = string | { code: string } | { strong: Rich } | { link: string; text: string };
export type Rich = Span[];

export type Tone = "note" | "tip" | "important" | "warning" | "caution";

/** A card, a comment or a report, before it is Markdown or terminal text. */
export type Block =
  | { heading: Rich }
  | { paragraph: Rich }
  | { alert: Tone; lines: Rich[] }
  | { list: Rich[] }
  | { fence: "diff" | "text" | "sh"; lines: string[] }
  | { table: string[]; rows: Rich[][] }
  | { fold: string; blocks: Block[] }
  | { footnote: Rich };

export function rich(parts: TemplateStringsArray, ...values: (Span | Rich | number)[]): Rich {
  return parts.flatMap((part, index) => {
    const value = values[index] ?? [];
    return [part, typeof value === "number" ? String(value) : value].flat();
  });
}

export function code(text: string): Span {
  return { code: text };
}

export function strong(text: string | Rich): Span {
  return { strong: typeof text === "string" ? [text] : text };
}

export function joined(items: readonly (Span | Rich)[], separator: string): Rich {
  return items.flatMap((item, index) => [index === 0 ? [] : separator, item].flat());
}
