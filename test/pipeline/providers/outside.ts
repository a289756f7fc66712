import { conversationTests } from "./conversations.ts";
import { credentialTests } from "./credentials.ts";
import { driftTests } from "./drift.ts";
import { importTests } from "./import.ts";
import { reachTests } from "./reach.ts";
import type { Open } from "./world.ts";
import { failureTests, raceTests } from "./writes.ts";

/** What the pipeline promises of every outside provider, beyond the contract. */
export function outsideTests(open: Open) {
  const suites = [raceTests, failureTests, reachTests, credentialTests, driftTests, importTests, conversationTests];
  for (const define of suites) define(open);
}
