import { readFile } from "node:fs/promises";
import type { Source } from "../runtime/loader/source.ts";

/** Reads a published file from disk, as UTF-8. */
export function fileSource(path: string | URL): Source {
  return async ({ validator, signal }) => {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(await readFile(path, { signal }));
    // Size and time would miss a rewrite within one tick of the file system's clock.
    return text === validator ? "unchanged" : { text, validator: text };
  };
}
