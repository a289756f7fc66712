#!/usr/bin/env node
import { fileURLToPath } from "node:url";
import { useProxyFromEnvironment } from "../proxy.ts";
import { runCli } from "./cli.ts";

const { env, stdout, stderr } = process;
if (Object.keys(env).some((name) => /^https?_proxy$/i.test(name))) useProxyFromEnvironment();
// A reader such as `head` may stop early.
stdout.on("error", () => process.exit());

process.exitCode = await runCli(process.argv.slice(2), {
  cwd: process.cwd(),
  env,
  clock: Date.now,
  out: (text) => stdout.write(text),
  err: (text) => stderr.write(text),
  colour: stdout.isTTY && stdout.hasColors(),
  packageRoot: fileURLToPath(new URL("../..", import.meta.url)),
});
