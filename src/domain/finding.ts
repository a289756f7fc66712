/** Keys and indexes from the root of a document. */
export type Pointer = readonly (string | number)[];

/** Something wrong in a document, before it is given a line. */
export interface Problem {
  code: string;
  message: string;
  fix: string;
  at?: Pointer;
}

export interface Position {
  line: number;
  column: number;
}

/** One type feeds the terminal, annotations, the card, the ledger and MCP. `code` is stable. */
export interface Finding extends Position {
  code: string;
  message: string;
  fix: string;
  file: string;
}

export interface Source {
  file: string;
  /** The position of the nearest thing that exists on the way to `pointer`. */
  locate(pointer: Pointer): Position;
}

export const TOP: Position = { line: 1, column: 1 };

export function wholeFile(file: string): Source {
  return { file, locate: () => TOP };
}

export function place(source: Source, problems: readonly Problem[]): Finding[] {
  return problems.map(({ at, ...problem }) => ({
    ...problem,
    file: source.file,
    ...(at === undefined ? TOP : source.locate(at)),
  }));
}

/** A value from a user's file, short enough for a message. */
export function quoted(value: unknown): string {
  const text = JSON.stringify(value) ?? "nothing";
  return text.length > 80 ? `${Array.from(text.slice(0, 160)).slice(0, 77).join("")}…` : text;
}

export function listed(items: readonly string[], joiner: "and" | "or"): string {
  return items.length < 2 ? items.join("") : `${items.slice(0, -1).join(", ")} ${joiner} ${items.at(-1)}`;
}

/** For a list in a message. Past `limit`, the last item counts the rest. */
export function firstOf(items: readonly string[], limit: number): readonly string[] {
  return items.length > limit ? [...items.slice(0, limit), `${items.length - limit} more`] : items;
}

export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : plural}`;
}
