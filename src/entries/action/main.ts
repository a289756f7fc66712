import * as core from "@actions/core";
import { context } from "@actions/github";
import { useProxyFromEnvironment } from "../proxy.ts";
import { runAction } from "./action.ts";

useProxyFromEnvironment();
await runAction(core, context, {
  cwd: process.env["GITHUB_WORKSPACE"] ?? process.cwd(),
  env: process.env,
  clock: Date.now,
});
