#!/usr/bin/env node
// Starts the bundled program from V8's code cache. Without one, most of a short command's time is spent compiling.
// Node's own module.enableCompileCache starts it no sooner than no cache does.
import { existsSync, mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Script } from "node:vm";

// Beside the code, so that only whoever could change the code can change its cache.
const CACHE_FOLDER = join(__dirname, "cache");
const words = process.argv.slice(2);
// A cache holds the functions that ran, and those differ by command.
const command = words.includes("--help") ? "help" : (words.find((word) => /^[a-z]{1,12}$/.test(word)) ?? "help");
const chunks = new Map<string, { exports: unknown }>();
const uncached = new Map<string, Script>();

function load(name: string): unknown {
  if (!name.startsWith("./")) return require(name);
  const loaded = chunks.get(name);
  if (loaded !== undefined) return loaded.exports;
  const chunk = { exports: {} };
  chunks.set(name, chunk);
  const filename = join(__dirname, "program", name);
  // V8 compares only the source's length, so the name must tell one build from another.
  const cache = join(CACHE_FOLDER, `${name}.${statSync(filename).ctimeMs}.${process.versions.v8}.${command}`);
  const cachedData = existsSync(cache) ? readFileSync(cache) : undefined;
  const source = `(function (exports, require, module, __filename) {${readFileSync(filename, "utf8")}\n})`;
  const script = new Script(source, { filename, cachedData });
  if (script.cachedDataRejected !== false) uncached.set(cache, script);
  Reflect.apply(script.runInThisContext() as () => void, undefined, [chunk.exports, load, chunk, filename]);
  return chunk.exports;
}

function save(script: Script, cache: string): void {
  try {
    mkdirSync(CACHE_FOLDER, { recursive: true });
    writeFileSync(`${cache}.${process.pid}`, script.createCachedData(), { mode: 0o644 });
    renameSync(`${cache}.${process.pid}`, cache);
  } catch {
    // An installation that cannot be written to only starts more slowly.
  }
}

process.on("exit", (status) => status === 0 && uncached.forEach(save));
load("./main.js");
