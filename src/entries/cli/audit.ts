import { setFlagsFromString } from "node:v8";
import type { EntryFilter } from "../../domain/ledger/search.ts";
import { explain } from "../../pipeline/audit/explain.ts";
import { logOf } from "../../pipeline/audit/log.ts";
import { auditView } from "../../pipeline/audit/tips.ts";
import { verifyLedger } from "../../pipeline/audit/verify.ts";
import type { Ports } from "../../pipeline/ports/index.ts";
import { logText, type LogFormat } from "../../views/audit-log.ts";
import { storyBlocks, storyJson } from "../../views/audit-story.ts";
import { verifyBlocks } from "../../views/audit-verify.ts";
import type { Paint } from "../../views/terminal.ts";
import type { Ending } from "../endings.ts";

export async function verifyEnding(ports: Ports, head: string | undefined): Promise<Ending> {
  // Over a long stream V8 grows its young generation, and the spent buffers that wait on it, by up to 90 MB.
  setFlagsFromString("--semi-space-growth-factor=1");
  const report = await verifyLedger(ports, { head }).finally(() => setFlagsFromString("--semi-space-growth-factor=2"));
  return { exit: report.ok ? 0 : 1, json: report, blocks: () => verifyBlocks(report) };
}

export async function logOutput(
  ports: Ports,
  { filter, last, format, paint }: { filter: EntryFilter; last?: number; format: LogFormat; paint: Paint },
): Promise<AsyncIterable<string>> {
  const { ledger } = await auditView(ports);
  return logText(logOf(ports, ledger, filter, last), format, paint);
}

export async function explainEnding(ports: Ports, id: string): Promise<Ending> {
  const story = await explain(ports, id);
  if (story !== undefined) return { exit: 0, json: storyJson(story), blocks: () => storyBlocks(story) };
  const error = `The ledger has no entry for ${id}. Find the id with flagwright audit log; flagwright status tells if it is still on its way.`;
  return { exit: 1, json: { ok: false, error }, blocks: () => [], errors: [error] };
}
