/** Controls, format characters such as right-to-left overrides, line separators, and letters that draw nothing. */
const UNSEEN = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Surrogate}\p{Default_Ignorable_Code_Point}]/gu;

/** One line in which every character shows. */
export function visible(text: string): string {
  return text.replace(UNSEEN, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);
}

export function visibleLines(text: string): string[] {
  return text.split(/\r?\n/).map((line) => visible(line.replaceAll("\t", "  ")));
}

/** A runner takes `::` at the start of a line, and `##[` anywhere in it, for a command. */
export function withoutCommands(text: string): string {
  return text.replaceAll("##[", "##\\u{5b}").replace(/^(\s*):(?=:)/gm, "$1\\u{3a}");
}

/** JSON with the same value, and nothing in it that a terminal or a runner acts on. */
export function jsonOutput(value: unknown, indent?: number): string {
  return JSON.stringify(value, undefined, indent)
    .replace(UNSEEN, (character) => (character === "\n" ? character : unicodeEscapes(character)))
    .replaceAll("##[", "##\\u005b");
}

export function unicodeEscapes(text: string): string {
  return text.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** Plain text in Markdown. GitHub links mentions, references and addresses even after a backslash, so those are split. */
export function markdownText(text: string): string {
  return visible(text)
    .replace(/[\\`*[\]|~$]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])|^[-+=#]|(?<=^\d+)[.)]/g, "\\$&")
    .replace(/[&<>]/g, (character) => ({ "&": "&amp;", "<": "&lt;", ">": "&gt;" })[character] ?? "")
    .replace(/@|#(?=\d)|:(?=\/\/|(?!\d\d:)[\w+-]+:)|www(?=\.)|GH(?=-\d)/gi, "$&&#8203;");
}

function backticksFor(text: string, atLeast: number): string {
  let longest = 0;
  for (const [run] of text.matchAll(/`+/g)) longest = Math.max(longest, run.length);
  return "`".repeat(Math.max(atLeast, longest + 1));
}

export function markdownCode(text: string): string {
  const shown = visible(text);
  const ticks = backticksFor(shown, 1);
  return ticks.length > 1 || shown === "" ? `${ticks} ${shown} ${ticks}` : `${ticks}${shown}${ticks}`;
}

export function markdownFence(language: string, lines: readonly string[]): string {
  const body = lines.map(visible).join("\n");
  const fence = backticksFor(body, 3);
  return `${fence}${language}\n${body}\n${fence}`;
}

export function shellWord(text: string): string {
  return /^[\w./:@=+-]+$/.test(text) ? text : `'${text.replaceAll("'", String.raw`'\''`)}'`;
}
