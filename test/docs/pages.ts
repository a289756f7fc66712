import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { PACKAGE_ROOT } from "../support/machine.ts";

export const PAGES = [
  "README.md",
  ...readdirSync(join(PACKAGE_ROOT, "docs")).flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : [])),
];

export const textOf = (page: string) => readFileSync(join(PACKAGE_ROOT, page), "utf8");

/** A page's fenced blocks in one language, in order. */
export const blocksOf = (page: string, language: string) =>
  [...textOf(page).matchAll(/^```(\w*)\n(.*?)^```$/gms)].flatMap(([, own, body]) => (own === language ? body! : []));
