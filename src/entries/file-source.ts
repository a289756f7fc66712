import { readFile } from "node:fs/promises";
import type { Source } from "../runtime/loader/source.ts";

/** Reads a published file from disk, in UTF-8 or in the UTF-16 that Windows PowerShell's `>` writes. */
export function fileSource(path: string | URL): Source {
  return async ({ validator, signal }) => {
    const bytes = await readFile(path, { signal });
    const text = bytes.toString(bytes[0] === 0xff && bytes[1] === 0xfe ? "utf16le" : "utf8");
    // Size and time would miss a rewrite within one tick of the file system's clock.
    return text === validator ? "unchanged" : { text, validator: text };
  };
}
