export const MAX_CODEOWNERS_BYTES = 3 * 1024 * 1024;

export interface OwnerLine {
  /** As written: `@login`, `@org/team` or an email address. Empty where the line clears ownership. */
  owners: string[];
  /** Takes a path's steps. */
  matches(path: string[]): boolean;
  /** Whether it can match anything inside this top-level folder. */
  mayCover(folder: string): boolean;
}

export interface Codeowners {
  file: string;
  lines: OwnerLine[];
  /** The lines that GitHub skips as invalid. */
  skipped: number[];
}

const OWNER = /^(@[\w-]+(\/[\w.-]+)?|[^\s@]+@[^\s@]+)$/;

/** Follows GitHub: gitignore patterns without `!`, `[ ]` or `\#`, where `docs/*` leaves nested files alone. */
export function parseCodeowners(file: string, text: string): Codeowners {
  const lines: OwnerLine[] = [];
  const skipped: number[] = [];
  for (const [index, raw] of text.split(/\r\n?|\n/).entries()) {
    const words = raw.match(/(?:\\.|[^\s\\])+/g) ?? [];
    const comment = words.findIndex((word) => word.startsWith("#"));
    const [pattern, ...owners] = comment < 0 ? words : words.slice(0, comment);
    if (pattern === undefined) continue;
    if (/^!|^\\#|\*\*\*|(?<!\\)[[\]]/.test(pattern) || !owners.every((owner) => OWNER.test(owner))) {
      skipped.push(index + 1);
    } else {
      const steps = stepsOf(pattern);
      lines.push({
        owners,
        matches: (path) => fits(steps, path, "**", fitsName),
        mayCover: (folder) => fitsName(steps[0] ?? "", folder),
      });
    }
  }
  return { file, lines, skipped };
}

/** The last line that matches wins. */
export function ownersOf(codeowners: Codeowners | undefined, path: string): string[] {
  const steps = path.split("/");
  return codeowners?.lines.findLast((line) => line.matches(steps))?.owners ?? [];
}

/** The pattern as whole path steps, where `**` is any number of them. */
function stepsOf(pattern: string): string[] {
  const steps = pattern.split("/").filter((step) => step !== "");
  const anchored = pattern.slice(0, -1).includes("/");
  const last = steps.at(-1);
  // A last `**` is at least one step, and a folder's files are at least one more.
  const atLeast = [last === "**", pattern.endsWith("/")].flatMap((needed) => (needed ? "*" : []));
  const deeper = anchored && pattern.endsWith("/*") ? [] : ["**"];
  return [...(anchored ? [] : ["**"]), ...steps, ...atLeast, ...deeper];
}

function fitsName(step: string, name: string): boolean {
  if (step === "*") return true;
  if (!/[*?\\]/.test(step)) return step === name;
  const letters = step.match(/\\.|./gsu) ?? [];
  return fits(letters, Array.from(name), "*", (letter, given) => letter === "?" || letter.replace(/^\\/, "") === given);
}

/** Wildcard matching that only ever returns to the last star, so no pattern takes exponential time. */
function fits(
  pattern: string[],
  items: string[],
  star: string,
  same: (wanted: string, item: string) => boolean,
): boolean {
  let at = 0;
  let retry: { at: number; index: number } | undefined;
  for (let index = 0; index < items.length;) {
    const wanted = pattern[at];
    if (wanted === star) {
      retry = { at: ++at, index };
    } else if (wanted !== undefined && same(wanted, items[index] ?? "")) {
      at++;
      index++;
    } else if (retry === undefined) {
      return false;
    } else {
      at = retry.at;
      index = ++retry.index;
    }
  }
  return pattern.slice(at).every((wanted) => wanted === star);
}
