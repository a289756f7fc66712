import { isGuardedPath } from "./paths.ts";
import type { CodeUse } from "./policy/lifecycle.ts";
import { matchesGlob } from "./policy/policy.ts";
import type { PolicyFile } from "./policy/schema.ts";

export const MAX_CODE_FILE_BYTES = 2 * 1024 * 1024;

const CODE =
  /\.([cm]?[jt]sx?|vue|svelte|astro|py|rb|erb|go|rs|java|kts?|scala|groovy|clj[sc]?|cs|fs|vb|swift|mm?|[ch](c|pp)?|php|exs?|erl|hs|ml|dart|lua|pl|r|jl|zig|sh|ps1|sql|html?|j2|jinja2?|hbs|liquid|tf)$/i;
const VENDORED = /(^|\/)(node_modules|vendor)\//;
/** A whole quoted string, or a property as in `values.express_pay`. */
const MENTION = /["'`]([\w.-]{1,100})(?=["'`])|(?<=[\w)\]?])\.(\w{1,100})\b|(?<![\w:]):(\w{1,100})\b/g;

export function isCodePath(policy: PolicyFile, path: string): boolean {
  const ignored = policy.expiry?.ignore_code ?? [];
  return (
    CODE.test(path) && !VENDORED.test(path) && !isGuardedPath(path) && !ignored.some((glob) => matchesGlob(glob, path))
  );
}

/** Adds to `uses` each line of `text` that names one of its flags. */
export function findUses(uses: ReadonlyMap<string, CodeUse[]>, file: string, text: string): void {
  let line = 1;
  let counted = 0;
  for (const match of text.matchAll(MENTION)) {
    const found = uses.get(match[1] ?? match[2] ?? match[3] ?? "");
    if (found === undefined) continue;
    line += text.slice(counted, match.index).split("\n").length - 1;
    counted = match.index;
    if (found.at(-1)?.file !== file || found.at(-1)?.line !== line) found.push({ file, line });
  }
}
